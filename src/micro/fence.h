#pragma once

// AddressSanitizer sees no overrun inside an arena, unless it is told where the bounds are.

#include "darter/operator.h"
#include "micro/frame.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace darter::micro {

#ifdef __SANITIZE_ADDRESS__

// What a plan leaves between neighbours in a frame.
inline constexpr size_t kFenceBytes = kAlignment;

// While it lives, only the node's operands and scratch may be touched in the frame.
class Fence {
 public:
  Fence(const Frame& frame, const OpContext& node, const std::byte* scratch)
      : frame_(frame.At(List<std::byte>{{Space::kFrame, 0}, frame.subgraph().frame_bytes})) {
    __asan_poison_memory_region(frame_.data(), frame_.size());
    // A plan does not say where scratch ends, but no operand lies inside it.
    const std::byte* scratch_end = frame_.data() + frame_.size();
    const auto open = [&](const Tensor* tensor) {
      if (tensor == nullptr || tensor->bytes == 0) return;
      const std::byte* data = tensor->raw().data();
      if (data < frame_.data() || data >= frame_.data() + frame_.size()) return;
      __asan_unpoison_memory_region(data, tensor->bytes);
      if (data > scratch && data < scratch_end) scratch_end = data;
    };
    for (int i = 0; i < node.num_inputs(); ++i) open(node.optional_input(i));
    for (int i = 0; i < node.num_outputs(); ++i) open(&node.output(i));
    if (scratch != nullptr) __asan_unpoison_memory_region(scratch, scratch_end - scratch);
  }
  Fence(const Fence&) = delete;
  Fence& operator=(const Fence&) = delete;
  ~Fence() { __asan_unpoison_memory_region(frame_.data(), frame_.size()); }

 private:
  std::span<std::byte> frame_;
};

#else

inline constexpr size_t kFenceBytes = 0;

class [[maybe_unused]] Fence {
 public:
  Fence(const Frame& /*frame*/, const OpContext& /*node*/, const std::byte* /*scratch*/) {}
};

#endif

}  // namespace darter::micro
