// Operators that sample an image between its pixels. MediaPipe's TransformTensorBilinear follows an
// affine map and gives zeros outside the image. DenseImageWarp follows a field of (y, x)
// displacements backwards, and repeats the edges.

#include <algorithm>

#include "base/flex.h"
#include "ops/vision/affine.h"

namespace darter::ops {
namespace {

// The nearest point of the image, [height, width, channels]. NaN goes to the first row or column.
Point Inside(const TensorView<const float>& image, Point point) {
  const auto clamp = [](float at, int32_t extent) {
    return at > 0 ? std::min(at, static_cast<float>(extent - 1)) : 0;
  };
  return {clamp(point.x, image.dim(1)), clamp(point.y, image.dim(0))};
}

// Writes one pixel, for a point inside the image.
void Sample(const TensorView<const float>& image, Point point, float* pixel) {
  const auto x = static_cast<int64_t>(point.x);
  const auto y = static_cast<int64_t>(point.y);
  const auto at = [&](int64_t row, int64_t column) {
    return &image(std::min<int64_t>(row, image.dim(0) - 1),
                  std::min<int64_t>(column, image.dim(1) - 1), 0);
  };
  const float* corners[] = {at(y, x), at(y, x + 1), at(y + 1, x), at(y + 1, x + 1)};
  const float right = point.x - static_cast<float>(x);
  const float down = point.y - static_cast<float>(y);
  for (int32_t i = 0; i < image.dim(2); ++i) {
    const float top = corners[0][i] + right * (corners[1][i] - corners[0][i]);
    const float bottom = corners[2][i] + right * (corners[3][i] - corners[2][i]);
    pixel[i] = top + down * (bottom - top);
  }
}

Status RequireImages(const OpContext& node) {
  RETURN_IF_ERROR(RequireRank(node.input(0), 4, "the input"));
  return RequireType(node.output(0), DType::kFloat32, "the output");
}

Status PrepareAffine(OpContext& node) {
  RETURN_IF_ERROR(RequireImages(node));
  RETURN_IF_ERROR(Affine::Require(node.input(1)));
  ASSIGN_OR_RETURN(const FlexValue options, FlexValue::Map(node.custom_options()));
  const Shape& input = node.input(0).shape;
  const Shape size = {options["output_height"].Int32(), options["output_width"].Int32()};
  REQUIRE(size[0] > 0 && size[1] > 0, "output_height and output_width, {}, must be positive", size);
  REQUIRE(input[1] > 0 && input[2] > 0, "input {} has no pixels to sample", input);
  return node.SetShape(0, {input[0], size[0], size[1], input[3]});
}

Status EvalAffine(OpContext& node) {
  const TensorView<float> output = node.output(0).view<float>();
  if (output.size() == 0) return {};
  // The map is between pixel corners, and samples are at pixel centres.
  Affine map = Affine::Read(node.input(1));
  map.origin = map({0.5F, 0.5F});
  map.origin = {map.origin.x - 0.5F, map.origin.y - 0.5F};
  float* pixel = output.data();
  for (int32_t batch = 0; batch < output.dim(0); ++batch) {
    const TensorView<const float> image = node.input(0).view<float>().slice({batch});
    for (int32_t y = 0; y < output.dim(1); ++y) {
      for (int32_t x = 0; x < output.dim(2); ++x, pixel += output.dim(3)) {
        const Point point = map({static_cast<float>(x), static_cast<float>(y)});
        const Point inside = Inside(image, point);
        if (inside.x == point.x && inside.y == point.y) {
          Sample(image, point, pixel);
        } else {
          std::fill_n(pixel, output.dim(3), 0.0F);
        }
      }
    }
  }
  return {};
}

Status PrepareFlow(OpContext& node) {
  RETURN_IF_ERROR(RequireImages(node));
  const Shape& input = node.input(0).shape;
  RETURN_IF_ERROR(RequireType(node.input(1), DType::kFloat32, "the flow"));
  RETURN_IF_ERROR(RequireShape(node.input(1), {input[0], input[1], input[2], 2}, "the flow"));
  return node.SetShape(0, input);
}

Status EvalFlow(OpContext& node) {
  const TensorView<float> output = node.output(0).view<float>();
  if (output.size() == 0) return {};
  const float* flow = node.input(1).flat<float>().data();
  float* pixel = output.data();
  for (int32_t batch = 0; batch < output.dim(0); ++batch) {
    const TensorView<const float> image = node.input(0).view<float>().slice({batch});
    for (int32_t y = 0; y < output.dim(1); ++y) {
      for (int32_t x = 0; x < output.dim(2); ++x, flow += 2, pixel += output.dim(3)) {
        const Point point = {static_cast<float>(x) - flow[1], static_cast<float>(y) - flow[0]};
        Sample(image, Inside(image, point), pixel);
      }
    }
  }
  return {};
}

}  // namespace

extern const Operator kTransformTensorBilinear = {.custom_name = "TransformTensorBilinear",
                                                  .inputs = {2},
                                                  .types = {DType::kFloat32},
                                                  .prepare = PrepareAffine,
                                                  .eval = EvalAffine};

extern const Operator kDenseImageWarp = {.custom_name = "DenseImageWarp",
                                         .inputs = {2},
                                         .types = {DType::kFloat32},
                                         .prepare = PrepareFlow,
                                         .eval = EvalFlow};

}  // namespace darter::ops
