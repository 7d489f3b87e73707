// A windowed kernel that is asked for some rows writes those, and no others.

#include <gtest/gtest.h>

#include <functional>
#include <numeric>
#include <vector>

#include "ops/linear/conv.h"
#include "ops/vision/pool.h"
#include "ops/vision/resize.h"

namespace darter::ops {
namespace {

constexpr Shape kImages = {2, 5, 4, 3};

struct Floats {
  explicit Floats(const Shape& shape) : values(shape.elements()) {
    tensor = {.shape = shape, .data = values.data(), .bytes = values.size() * sizeof(float)};
  }

  std::vector<float> values;
  Tensor tensor;
};

class RowRanges : public testing::Test {
 protected:
  RowRanges() {
    std::iota(input_.values.begin(), input_.values.end(), 1.0F);
    std::iota(filter_.values.begin(), filter_.values.end(), 1.0F);
  }

  static void Check(const std::function<void(Tensor& output, Interval rows)>& kernel) {
    Floats whole(kImages);
    kernel(whole.tensor, {0, kImages[1]});
    Floats part(kImages);
    kernel(part.tensor, {2, 4});
    for (const Index& at : Indices(kImages)) {
      const float expected = whole.tensor.view<float>()[at];
      ASSERT_GT(expected, 0);
      EXPECT_EQ(part.tensor.view<float>()[at], at[1] == 2 || at[1] == 3 ? expected : 0);
    }
  }

  Floats input_{kImages};
  Floats filter_{{3, 3, 3, 3}};
  Window window_{.y = *WindowAxis::For(kImages[1], 3, 1, 1, Padding::kSame),
                 .x = *WindowAxis::For(kImages[2], 3, 1, 1, Padding::kSame)};
  Bounds<float> unbounded_ = *FloatBounds(Activation::kNone);
};

TEST_F(RowRanges, Convolutions) {
  for (const auto kernel : {Conv2D, TransposeConv2D, DepthwiseConv2D}) {
    const bool depthwise = kernel == DepthwiseConv2D;
    const ConvParams params{
        .window = window_, .groups = depthwise ? 3 : 1, .arithmetic = {.float_bounds = unbounded_}};
    filter_.tensor.shape[0] = depthwise ? 1 : 3;
    Check([&](Tensor& output, Interval rows) {
      kernel(params, {input_.tensor, filter_.tensor, nullptr, output}, rows, nullptr);
    });
  }
}

TEST_F(RowRanges, Pools) {
  for (const PoolKind kind : {PoolKind::kAverage, PoolKind::kMax, PoolKind::kL2}) {
    Check([&](Tensor& output, Interval rows) {
      Pool(kind, {.window = window_, .float_bounds = unbounded_}, input_.tensor, output, rows);
    });
  }
}

TEST_F(RowRanges, Resizes) {
  input_.tensor.shape = {2, 2, 3, 3};
  const ResizeParams params{.y = {2, kImages[1], false, false}, .x = {3, kImages[2], false, false}};
  for (const auto kernel : {ResizeBilinear, ResizeNearest}) {
    Check([&](Tensor& output, Interval rows) { kernel(params, input_.tensor, output, rows); });
  }
}

}  // namespace
}  // namespace darter::ops
