#pragma once

// What the operators that suppress overlapping boxes share.

#include <algorithm>
#include <cstdint>

namespace darter::ops {

struct Box {
  float top;
  float left;
  float bottom;
  float right;

  static Box At(const float* corners) { return {corners[0], corners[1], corners[2], corners[3]}; }
  float area() const { return (bottom - top) * (right - left); }
};

// Intersection over union; zero if either box has no area.
inline float Overlap(const Box& a, const Box& b) {
  if (a.area() <= 0 || b.area() <= 0) return 0;
  const float height = std::min(a.bottom, b.bottom) - std::max(a.top, b.top);
  const float width = std::min(a.right, b.right) - std::max(a.left, b.left);
  const float shared = std::max(height, 0.0F) * std::max(width, 0.0F);
  return shared / (a.area() + b.area() - shared);
}

// A heap in the caller's memory. Few candidates are ever taken, so sorting all would be a waste.
// `a < b` says that `a` is taken after `b`.
template <typename Candidate>
class CandidateQueue {
 public:
  CandidateQueue(Candidate* first, Candidate* last) : first_(first), last_(last) {
    std::make_heap(first_, last_);
  }

  bool empty() const { return first_ == last_; }
  Candidate Take() {
    std::pop_heap(first_, last_);
    return *--last_;
  }
  // In the place of one that was taken.
  void PutBack(const Candidate& candidate) {
    *last_++ = candidate;
    std::push_heap(first_, last_);
  }

 private:
  Candidate* first_;
  Candidate* last_;
};

}  // namespace darter::ops
