#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "cpu/differential.h"

namespace darter::test {

// From 1 to `most_axes` axes and up to a few thousand elements.
inline Shape AnyShape(Trial& t, int most_axes = 5) {
  Shape shape = Shape::Filled(t.Int(1, most_axes), 1);
  int32_t room = 6000;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    const int32_t most = t.OneOf({4, 24, axis == shape.rank() - 1 ? 300 : 40});
    shape[axis] = t.Int(1, std::min(most, room));
    room /= shape[axis];
  }
  return shape;
}

inline std::vector<int32_t> AnyOrder(Trial& t, int rank) {
  std::vector<int32_t> order(rank);
  std::iota(order.begin(), order.end(), 0);
  for (int i = 1; i < rank; ++i) std::swap(order[i], order[t.Int(0, i)]);
  return order;
}

}  // namespace darter::test
