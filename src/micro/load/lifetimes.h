#pragma once

#include <cstdint>
#include <span>

#include "micro/frame.h"

namespace darter::micro {

// Memory in the frame that is needed from step `first` to step `last`. Inputs of the subgraph are
// there from step -1, and its outputs until the step after the last node.
struct Buffer {
  int32_t owner;  // The tensor whose Buffer stands for this one's, or -1 if it is not in the frame.
  int32_t first;
  int32_t last;
  uint32_t bytes : 30;
  // A chain may work in memory of its own. Its input is then free from the start of step `last`,
  // and its output is needed only from the end of step `first`.
  bool moves_out : 1 = false;
  bool moves_in : 1 = false;
};

// Which tensors of a subgraph share memory, and when it is needed.
class Lifetimes {
 public:
  // Takes one Buffer per tensor. A view shares with its input, and its node is skipped.
  Lifetimes(const Frame& frame, std::span<Buffer> buffers);

  bool InFrame(int32_t tensor) const { return tensor >= 0 && buffers_[tensor].owner >= 0; }
  int32_t OwnerOf(int32_t tensor) const;
  Buffer& BufferOf(int32_t tensor) const { return buffers_[OwnerOf(tensor)]; }
  // Gives a node's output the memory of `tensor`, which has its size.
  void Share(int32_t output, int32_t tensor);

  // Whether `tensor` is not needed after these nodes, which read it under no other name.
  bool EndsIn(int32_t tensor, std::span<const NodeRecord> nodes) const;
  // An input that the node's output may overwrite, or -1.
  int32_t InPlaceInput(const NodeRecord& node) const;

  int32_t StepOf(const NodeRecord& node) const {
    return static_cast<int32_t>(&node - frame_.nodes().data());
  }

 private:
  void Touch(std::span<const int32_t> tensors, int32_t step);

  const Frame& frame_;
  std::span<Buffer> buffers_;
};

}  // namespace darter::micro
