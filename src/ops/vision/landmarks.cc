// MediaPipe's operators on landmarks [1, count, 2 or 3], in their second versions.
// Landmarks2TransformMatrix finds the map from a crop around some landmarks to the image, and
// TransformLandmarks applies such a map.

#include <algorithm>
#include <cmath>

#include "base/flex.h"
#include "ops/param_span.h"
#include "ops/vision/affine.h"

namespace darter::ops {
namespace {

struct Crop {
  ParamSpan<const int32_t> enclosed;
  // The crop is turned so that the line between these two landmarks has the angle `target`.
  int32_t left;
  int32_t right;
  float target;
  Point margin;  // Factors on the size of the enclosing box.
  Point size;
};

Result<int32_t> LandmarkIndex(const FlexValue& value, int64_t count) {
  const int32_t index = value.Int32();
  REQUIRE(index >= 0 && index < count, "landmark {} is not one of the {} given", index, count);
  return index;
}

Status PrepareCrop(OpContext& node) {
  RETURN_IF_ERROR(RequireRank(node.input(0), 3, "the landmarks"));
  RETURN_IF_ERROR(RequireType(node.output(0), DType::kFloat32, "the output"));
  const int64_t count = node.input(0).elements() / 3;
  ASSIGN_OR_RETURN(const FlexValue options, FlexValue::Map(node.custom_options()));
  const FlexValue subset = options["subset_idxs"];
  REQUIRE(subset.size() > 0, "subset_idxs must name a landmark");
  ASSIGN_OR_RETURN(const std::span<int32_t> enclosed, node.NewArray<int32_t>(subset.size()));
  for (size_t i = 0; i < subset.size(); ++i) {
    ASSIGN_OR_RETURN(enclosed[i], LandmarkIndex(subset.at(i), count));
  }
  ASSIGN_OR_RETURN(const int32_t left, LandmarkIndex(options["left_rotation_idx"], count));
  ASSIGN_OR_RETURN(const int32_t right, LandmarkIndex(options["right_rotation_idx"], count));
  const Crop crop{.enclosed = enclosed,
                  .left = left,
                  .right = right,
                  .target = options["target_rotation_radians"].Float(),
                  .margin = {options["scale_x"].Float(), options["scale_y"].Float()},
                  .size = {options["output_width"].Float(), options["output_height"].Float()}};
  REQUIRE(crop.margin.x > 0 && crop.margin.y > 0 && crop.size.x > 0 && crop.size.y > 0,
          "scale_x {}, scale_y {}, output_width {} and output_height {} must be positive",
          crop.margin.x, crop.margin.y, crop.size.x, crop.size.y);
  RETURN_IF_ERROR(node.SetParams(crop));
  return node.SetShape(0, Affine::kShape);
}

Affine Rotation(float angle) {
  const float cosine = std::cos(angle);
  const float sine = std::sin(angle);
  return {.x_axis = {cosine, sine}, .y_axis = {-sine, cosine}, .origin = {0, 0}};
}

Status EvalCrop(OpContext& node) {
  const auto& crop = node.params<Crop>();
  const std::span<const float> coordinates = node.input(0).flat<float>();
  const auto landmark = [&](int64_t i) {
    return Point{coordinates[3 * i], coordinates[3 * i + 1]};
  };
  const Point left = landmark(crop.left);
  const Point right = landmark(crop.right);
  const float angle = crop.target - std::atan2(right.y - left.y, right.x - left.x);

  const Affine upright = Rotation(angle);
  Point low = upright(landmark(crop.enclosed[0]));
  Point high = low;
  for (const int32_t i : crop.enclosed) {
    const Point point = upright(landmark(i));
    low = {std::min(low.x, point.x), std::min(low.y, point.y)};
    high = {std::max(high.x, point.x), std::max(high.y, point.y)};
  }

  const Affine back = Rotation(-angle);
  Affine map{.x_axis = back({crop.margin.x * (high.x - low.x) / crop.size.x, 0}),
             .y_axis = back({0, crop.margin.y * (high.y - low.y) / crop.size.y}),
             .origin = back({(low.x + high.x) / 2, (low.y + high.y) / 2})};
  map.origin = map({-crop.size.x / 2, -crop.size.y / 2});
  map.Write(node.output(0));
  return {};
}

Status PrepareTransform(OpContext& node) {
  const Shape& shape = node.input(0).shape;
  REQUIRE(shape.rank() == 3 && (shape[2] == 2 || shape[2] == 3),
          "landmarks {} must have rank 3 and two or three coordinates", shape);
  RETURN_IF_ERROR(Affine::Require(node.input(1)));
  RETURN_IF_ERROR(RequireType(node.output(0), DType::kFloat32, "the output"));
  return node.SetShape(0, shape);
}

Status EvalTransform(OpContext& node) {
  const Affine map = Affine::Read(node.input(1));
  const std::span<float> output = node.output(0).flat<float>();
  CopyBytes(output.data(), node.input(0).data, output.size_bytes());
  for (size_t i = 0; i < output.size(); i += node.input(0).dim(2)) {
    const Point point = map({output[i], output[i + 1]});
    output[i] = point.x;
    output[i + 1] = point.y;
  }
  return {};
}

}  // namespace

extern const Operator kLandmarks2TransformMatrix = {.custom_name = "Landmarks2TransformMatrix",
                                                    .types = {DType::kFloat32},
                                                    .prepare = PrepareCrop,
                                                    .eval = EvalCrop};

extern const Operator kTransformLandmarks = {.custom_name = "TransformLandmarks",
                                             .inputs = {2},
                                             .types = {DType::kFloat32},
                                             .prepare = PrepareTransform,
                                             .eval = EvalTransform};

}  // namespace darter::ops
