#pragma once

// How a data-moving operator pairs the elements of its source with those of its target. Offsets and
// strides count elements; a stride may be zero or negative.

#include <cassert>
#include <cstdint>

#include "darter/shape.h"

namespace darter::ops {

// Where the elements of a box lie in a tensor.
struct Placement {
  int64_t offset = 0;
  int64_t strides[kMaxRank] = {};

  // The box starts at `corner` of a tensor of this shape. Missing coordinates are zero.
  static Placement In(const Shape& shape, const Index& corner = {});
};

// Nested loops over a source and a target, outermost first.
class Walk {
 public:
  struct Loop {
    int64_t count = 1;
    int64_t from = 0;
    int64_t to = 0;
  };

  Walk(int64_t from_offset, int64_t to_offset) : from_(from_offset), to_(to_offset) {}
  Walk(const Shape& box, const Placement& from, const Placement& to);

  // Nests a loop inside the others, or merges it with the last when that steps over it evenly.
  void Add(const Loop& loop);
  // Takes a loop out. The default Loop stands for one that is not there.
  Loop Remove(int position);
  Loop RemoveInnermost() { return Remove(depth_ - 1); }

  void MoveTo(int64_t from_offset, int64_t to_offset) {
    from_ = from_offset;
    to_ = to_offset;
  }
  // The walk that moves the same elements back.
  Walk Reversed() const;

  bool empty() const { return empty_; }
  int depth() const { return depth_; }
  const Loop& loop(int position) const { return loops_[position]; }
  Loop innermost() const { return depth_ > 0 ? loops_[depth_ - 1] : Loop{}; }

  // Calls visit(source offset, target offset) for each step.
  template <typename Visitor>
  void ForEach(Visitor&& visit) const {
    if (empty_) return;
    int64_t done[kMaxDepth];
    for (int i = 0; i < depth_; ++i) done[i] = 0;
    int64_t from = from_;
    int64_t to = to_;
    while (true) {
      visit(from, to);
      int i = depth_ - 1;
      for (; i >= 0 && ++done[i] == loops_[i].count; --i) {
        done[i] = 0;
        from -= (loops_[i].count - 1) * loops_[i].from;
        to -= (loops_[i].count - 1) * loops_[i].to;
      }
      if (i < 0) return;
      from += loops_[i].from;
      to += loops_[i].to;
    }
  }

 private:
  static constexpr int kMaxDepth = 2 * kMaxRank;  // Tiles and blocks split each axis in two.

  int64_t from_;
  int64_t to_;
  int depth_ = 0;
  bool empty_ = false;
  Loop loops_[kMaxDepth];
};

}  // namespace darter::ops
