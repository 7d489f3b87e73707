#pragma once

// The order in which a chain of nodes makes its rows. A row is made as late as possible, so tensors
// inside the chain need room for only a few. The planner and the executor walk the same schedule.

#include <cstdint>
#include <span>

#include "micro/frame.h"
#include "ops/window.h"

namespace darter::micro {

inline constexpr int kMaxChain = 12;

class RowSchedule {
 public:
  static constexpr int kMaxSources = 2;
  // What a stage reads, if not the output of an earlier one.
  static constexpr int kChainInput = -1;  // Input 0 of the first node.
  static constexpr int kOtherTensor = -2;
  static constexpr int kNothing = -3;

  RowSchedule(const Frame& frame, std::span<const NodeRecord> nodes);

  bool finished() const { return made(last_) == stages_[last_].window.output; }
  // The stage that makes the next row. Call Advance when it has.
  int Next() const;
  void Advance(int stage) { ++stages_[stage].made; }

  int32_t made(int stage) const { return stages_[stage].made; }
  int source(int stage, int input) const { return stages_[stage].sources[input]; }
  // The rows that the stage's next row reads, and how much padding is above them.
  ops::Interval Reads(int stage) const;
  int32_t PaddingAbove(int stage) const;
  // The first row of a stage's output, or of the chain's input, that is not done with.
  int32_t FirstNeeded(int source) const;

 private:
  struct Stage {
    ops::WindowAxis window;
    int32_t input_rows;
    int32_t made;
    int8_t sources[kMaxSources];
  };

  Stage stages_[kMaxChain];
  int last_;
};

}  // namespace darter::micro
