#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/schedule/layer.h"
#include "darter/tensor.h"
#include "ops/window.h"

namespace darter::cpu {

// A value seen as NHWC images.
struct Image {
  ValueId value = kOmitted;
  int32_t batches = 1;
  int32_t height = 1;
  int32_t width = 1;
  int32_t channels = 1;
  int32_t element_bytes = 1;

  size_t pixel_bytes() const { return static_cast<size_t>(channels) * element_bytes; }
  size_t row_elements() const { return static_cast<size_t>(width) * channels; }
  size_t row_bytes() const { return width * pixel_bytes(); }
  int64_t pixels() const { return int64_t{batches} * height * width; }
  Layer::Operand operand() const { return {value, {batches, height, row_bytes()}}; }
};

// The rows of an image of `height` that the windows of the output's `rows` lie on.
inline RowRange RowsUnder(const ops::WindowAxis& y, RowRange rows, int32_t height) {
  return RowRange::Within(y.Source(rows.begin, 0), y.Source(rows.end - 1, y.size - 1) + 1, height);
}

}  // namespace darter::cpu
