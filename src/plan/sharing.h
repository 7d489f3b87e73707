#pragma once

// Which values of a run of steps share a buffer, and when each buffer is live.

#include <cstddef>
#include <cstdint>
#include <span>

namespace darter::plan {

inline constexpr int32_t kNone = -1;

// Values are named by index.
struct StepAccess {
  std::span<const int32_t> reads{};
  std::span<const int32_t> writes{};
  std::span<const int32_t> in_place{};  // Those of `reads` that writes[0] may overwrite.
  bool is_view = false;                 // writes[0] is a copy of reads[0].
};

struct ValueUse {
  enum class Kind : uint8_t {
    kInternal,
    kInput,    // In memory that someone else provides, and there before the first step.
    kOutput,   // In memory that someone else provides, and read after the last step.
    kMutable,  // An input that steps change. It shares with nothing.
  };

  size_t bytes = 0;
  Kind kind = Kind::kInternal;
  bool needs_arena = false;  // It relies on the alignment of the arena, or on what follows it.

  // Results. The value whose buffer holds this one, or kNone if no step touches it.
  int32_t owner = kNone;
  // The next three are set for owners.
  int32_t first = kNone;
  int32_t last = kNone;
  // An input whose memory this buffer may be, if the provider of both can spare that input.
  int32_t donor = kNone;
};

void ShareBuffers(std::span<const StepAccess> steps, std::span<ValueUse> values);

}  // namespace darter::plan
