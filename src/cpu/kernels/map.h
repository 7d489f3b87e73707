#pragma once

// A map turns `count` consecutive units of each input into as many of its output. A unit is an
// element, or a run of them that belong together. The output overlaps no input.

#include <cstddef>

#include "darter/dtype.h"

namespace darter::cpu {

inline constexpr int kMostMapInputs = 3;
inline constexpr size_t kWidestVector = 64;  // In bytes, of any level.

struct MapCall {
  const void* inputs[kMostMapInputs] = {};
  void* output = nullptr;
  size_t count = 0;
  void* scratch = nullptr;  // 64-byte aligned.
};

template <typename Params>
struct Map {
  void (*run)(const Params& params, const MapCall& call) = nullptr;
  float cycles = 0;  // For each element of the first input.
};

// The forms of a kernel by element type. One that does not exist is null.
template <typename Kernel>
struct ByType {
  Kernel int8{};
  Kernel uint8{};
  Kernel int16{};
  Kernel int32{};
  Kernel float32{};

  Kernel operator[](DType type) const {
    switch (type) {
      case DType::kInt8:
        return int8;
      case DType::kUInt8:
        return uint8;
      case DType::kInt16:
        return int16;
      case DType::kInt32:
        return int32;
      case DType::kFloat32:
        return float32;
      default:
        return {};
    }
  }
};

}  // namespace darter::cpu
