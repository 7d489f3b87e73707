#pragma once

#include <cstdint>
#include <initializer_list>

#include "darter/shape.h"
#include "darter/status.h"

namespace darter::ops {

// NumPy's rule: axes are matched from the last, and an extent of 1 stretches.
Result<Shape> BroadcastShape(const Shape& a, const Shape& b);

// Walks a shape in row-major order beside up to three parts that broadcast to it, in the longest
// runs along which each part is either contiguous or one repeated element.
//
//   for (BroadcastRuns run(whole, {part}); !run.done(); run.Next()) {
//     for (int64_t i = 0; i < run.length(); ++i) {
//       Use(whole_data[run.start() + i], part_data[run.offset(0) + i * run.step(0)]);
class BroadcastRuns {
 public:
  BroadcastRuns(const Shape& whole, std::initializer_list<Shape> parts);

  bool done() const { return start_ == end_; }
  void Next();

  int64_t start() const { return start_; }
  int64_t length() const { return axes_[0].extent; }
  int64_t offset(int part) const { return offsets_[part]; }
  // 0 or 1, and the same in every run.
  int64_t step(int part) const { return axes_[0].strides[part]; }

 private:
  static constexpr int kMaxParts = 3;

  struct Axis {
    int64_t extent = 1;
    int64_t position = 0;
    int64_t strides[kMaxParts] = {};
  };

  Axis axes_[kMaxRank];  // Innermost first, with neighbours that broadcast alike merged.
  int rank_ = 0;
  int64_t offsets_[kMaxParts] = {};
  int64_t start_ = 0;
  int64_t end_;
};

}  // namespace darter::ops
