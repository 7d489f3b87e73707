#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/schedule/layer.h"
#include "darter/tensor.h"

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

}  // namespace darter::cpu
