#pragma once

// MediaPipe passes a map of the plane from node to node as a row-major 4 x 4 matrix.

#include <span>

#include "ops/operands.h"

namespace darter::ops {

struct Point {
  float x;
  float y;
};

// p -> p.x * x_axis + p.y * y_axis + origin
struct Affine {
  static constexpr Shape kShape = {1, 4, 4};

  Point x_axis;
  Point y_axis;
  Point origin;

  static Status Require(const Tensor& matrix) {
    RETURN_IF_ERROR(RequireType(matrix, DType::kFloat32, "the transform"));
    REQUIRE(matrix.elements() == kShape.elements(), "the transform must be 4 by 4, not {}",
            matrix.shape);
    return {};
  }
  static Affine Read(const Tensor& matrix) {
    const std::span<const float> m = matrix.flat<float>();
    return {.x_axis = {m[0], m[4]}, .y_axis = {m[1], m[5]}, .origin = {m[3], m[7]}};
  }
  void Write(Tensor& matrix) const {
    const float rows[4][4] = {{x_axis.x, y_axis.x, 0, origin.x},
                              {x_axis.y, y_axis.y, 0, origin.y},
                              {0, 0, 1, 0},
                              {0, 0, 0, 1}};
    CopyBytes(matrix.data, rows, sizeof(rows));
  }

  Point operator()(Point p) const {
    return {p.x * x_axis.x + p.y * y_axis.x + origin.x, p.x * x_axis.y + p.y * y_axis.y + origin.y};
  }
};

}  // namespace darter::ops
