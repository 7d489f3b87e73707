#pragma once

// A layer computes a range of rows of one value from a few rows of others. Consecutive layers run
// as a chain, a few rows at a time, so what passes between them stays in the cache.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "stage/stage.h"

namespace darter::cpu {

struct RowRange {
  int32_t begin = 0;
  int32_t end = 0;

  // The part of [begin, end) that lies in an image of `height` rows.
  static RowRange Within(int64_t begin, int64_t end, int32_t height) {
    return {static_cast<int32_t>(std::clamp<int64_t>(begin, 0, height)),
            static_cast<int32_t>(std::clamp<int64_t>(end, 0, height))};
  }
  int32_t size() const { return end - begin; }
  bool empty() const { return end <= begin; }
  RowRange Hull(RowRange other) const {
    if (empty() || other.empty()) return empty() ? other : *this;
    return {std::min(begin, other.begin), std::max(end, other.end)};
  }
};

// How a layer cuts a value's bytes into rows.
struct RowLayout {
  int32_t batches = 1;
  int32_t height = 1;
  size_t row_bytes = 0;

  size_t image_bytes() const { return height * row_bytes; }
  bool operator==(const RowLayout&) const = default;
};

// Where the rows of one image are: all of them, or a ring that holds those still needed.
struct RowBuffer {
  std::byte* base = nullptr;
  size_t row_bytes = 0;
  int32_t origin = 0;  // A row that is at `base`.
  uint32_t capacity = 1;

  template <typename T = std::byte>
  T* row(int32_t y) const {
    return reinterpret_cast<T*>(base + slot(y) * row_bytes);
  }
  // How many rows from `y` on follow each other in memory.
  int32_t contiguous(int32_t y) const { return static_cast<int32_t>(capacity - slot(y)); }

 private:
  uint32_t slot(int32_t y) const {
    const auto offset = static_cast<uint32_t>(y - origin);
    return offset < capacity ? offset : offset % capacity;
  }
};

struct LayerCall {
  RowRange rows;
  // Compute this share of each row; `parts` is never above the layer's `max_parts`.
  int32_t part = 0;
  int32_t parts = 1;
  std::byte* scratch = nullptr;  // 64-byte aligned.

  const RowBuffer* buffers = nullptr;
  const int32_t* operands = nullptr;  // Indices into `buffers`: the output, then the inputs.

  const RowBuffer& output() const { return buffers[operands[0]]; }
  const RowBuffer& input(int i) const { return buffers[operands[i + 1]]; }

  // Calls `visit(y, count)` for runs of `rows` that are contiguous in the output and in the first
  // `inputs` inputs, which have the output's height.
  template <typename Visit>
  void ForEachRun(int inputs, const Visit& visit) const {
    for (int32_t y = rows.begin; y < rows.end;) {
      int32_t count = rows.end - y;
      for (int i = 0; i <= inputs; ++i) count = std::min(count, buffers[operands[i]].contiguous(y));
      visit(y, count);
      y += count;
    }
  }
  // This call's part of `count` things.
  RowRange PartOf(int32_t count) const {
    if (parts == 1) return {0, count};
    return RowRange::Within(int64_t{count} * part / parts, int64_t{count} * (part + 1) / parts,
                            count);
  }
};

class Layer {
 public:
  // An input with one batch serves every batch of the output.
  struct Operand {
    ValueId value = kOmitted;
    RowLayout layout{};
  };

  virtual ~Layer() = default;

  // The rows of an input that computing `rows` reads.
  virtual RowRange Needs(int /*input*/, RowRange rows) const { return rows; }
  virtual size_t ScratchBytes(int32_t /*most_rows*/) const { return 0; }
  // Writes no byte outside the rows asked for, and reads none outside those needed unless the
  // input went through Lowering::WithSlack. Threads call it at the same time.
  virtual void Run(const LayerCall& call) const = 0;

  std::vector<Operand> inputs;
  Operand output;

  // Estimates, from which chains and their threads are chosen.
  double cycles_per_row = 0;
  size_t weight_bytes = 0;  // Read by every call.
  int32_t good_rows = 1;    // With fewer rows, a call wastes more than its own overhead.
  int32_t max_parts = 1;

  // For profiles. Layers that only prepare operands have no label.
  std::string label;
  std::vector<int32_t> model_nodes;
  int64_t multiply_adds = 0;
  bool integer = false;
};

using LayerPtr = std::unique_ptr<Layer>;

}  // namespace darter::cpu
