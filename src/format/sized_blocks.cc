#include "format/sized_blocks.h"

#include "base/check.h"

namespace darter {

Result<BlockQuantization> SizedBlocks(const Shape& shape, int32_t size, const Tensor& scales,
                                      const Tensor& zero_points) {
  REQUIRE(size > 0 && shape.rank() > 0 && shape.back() % size == 0,
          "block size {} must divide the last axis of shape {}", size, shape);
  BlockQuantization blocks{Shape::Filled(shape.rank(), 1), scales, zero_points, true};
  blocks.shape.back() = size;
  Shape counts = shape;
  counts.back() /= size;
  REQUIRE(scales.elements() == counts.elements() &&
              (!blocks.has_zero_points() || zero_points.elements() == counts.elements()),
          "its {} blocks need as many scales, and as many zero points or none", counts.elements());
  blocks.scales.shape = blocks.zero_points.shape = counts;
  return blocks;
}

}  // namespace darter
