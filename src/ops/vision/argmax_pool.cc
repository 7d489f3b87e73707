// Max pools that also say where each maximum was, and the unpooling that puts values back there.
// MediaPipe names a position by its tap in the window, as a float. TensorFlow names it by its
// offset in the image, as an int32. The first of equal maxima wins.

#include <algorithm>
#include <limits>

#include "base/flex.h"
#include "ops/operands.h"
#include "ops/raw_options.h"
#include "ops/vision/pool.h"

namespace darter::ops {
namespace {

Status PrepareWith(OpContext& node, const Pool2DOptions& options, DType position_type) {
  RETURN_IF_ERROR(RequireType(node.output(1), position_type, "the positions"));
  ASSIGN_OR_RETURN(const PoolParams params, PreparePool(node, options));
  RETURN_IF_ERROR(node.SetParams(params));
  return node.SetShape(1, node.output(0).shape);
}

Status PrepareByTap(OpContext& node) {
  ASSIGN_OR_RETURN(const Pool2DOptions options, RawPoolOptions(node.custom_options()));
  return PrepareWith(node, options, DType::kFloat32);
}

Status PrepareByOffset(OpContext& node) {
  ASSIGN_OR_RETURN(const PoolAttributes attributes, PoolAttributes::From(node.custom_options(), 4));
  ASSIGN_OR_RETURN(const FlexValue map, FlexValue::Map(node.custom_options()));
  if (map["include_batch_in_index"].Bool()) {
    return Unsupported("include_batch_in_index is not supported");
  }
  RETURN_IF_ERROR(PrepareWith(node, attributes.options, DType::kInt32));
  const Shape& input = node.input(0).shape;
  REQUIRE(input.elements(1, 4) <= std::numeric_limits<int32_t>::max(),
          "positions in input {} do not fit an int32", input);
  return {};
}

template <typename Position>
void PoolPixel(const PoolParams& params, const float* image, const Shape& shape, int32_t y,
               int32_t x, float* maxima, Position* positions) {
  const Window& window = params.window;
  const int64_t channels = shape[3];
  const Interval rows = window.y.TapsInside(y, shape[1]);
  const Interval columns = window.x.TapsInside(x, shape[2]);
  std::fill_n(maxima, channels, -std::numeric_limits<float>::infinity());
  for (int32_t row = rows.begin; row < rows.end; ++row) {
    for (int32_t column = columns.begin; column < columns.end; ++column) {
      const bool first = row == rows.begin && column == columns.begin;
      const int64_t pixel =
          (int64_t{window.y.Source(y, row)} * shape[2] + window.x.Source(x, column)) * channels;
      const float tap = static_cast<float>(int64_t{row} * window.x.size + column) + kTapMargin;
      for (int64_t i = 0; i < channels; ++i) {
        const Position position = std::is_same_v<Position, float>
                                      ? static_cast<Position>(tap)
                                      : static_cast<Position>(pixel + i);
        const float value = image[pixel + i];
        positions[i] = first || value > maxima[i] ? position : positions[i];
        maxima[i] = std::max(maxima[i], value);
      }
    }
  }
  for (int64_t i = 0; i < channels; ++i) maxima[i] = params.float_bounds.Clamp(maxima[i]);
}

template <typename Position>
Status EvalPool(OpContext& node) {
  const TensorView<const float> input = node.input(0).view<float>();
  const TensorView<float> output = node.output(0).view<float>();
  if (output.size() == 0) return {};
  float* maxima = output.data();
  Position* positions = node.output(1).flat<Position>().data();
  for (int32_t batch = 0; batch < output.dim(0); ++batch) {
    const float* image = input.slice({batch}).data();
    for (int32_t y = 0; y < output.dim(1); ++y) {
      for (int32_t x = 0; x < output.dim(2); ++x) {
        PoolPixel(node.params<PoolParams>(), image, input.shape(), y, x, maxima, positions);
        maxima += output.dim(3);
        positions += output.dim(3);
      }
    }
  }
  return {};
}

Result<int32_t> UnpooledExtent(int64_t pooled, int32_t size, int32_t stride, Padding padding,
                               bool by_tap) {
  if (by_tap) return CheckedExtent(pooled * size);
  return CheckedExtent(padding == Padding::kSame ? pooled * stride : (pooled - 1) * stride + size);
}

// Gives the extent of the output, over which the window of `axis` slides.
Result<int32_t> UnpoolAxis(int32_t pooled, int32_t size, int32_t stride, Padding padding,
                           bool by_tap, WindowAxis& axis) {
  ASSIGN_OR_RETURN(const int32_t extent, UnpooledExtent(pooled, size, stride, padding, by_tap));
  ASSIGN_OR_RETURN(axis, WindowAxis::For(extent, size, stride, 1, Padding::kSame));
  ASSIGN_OR_RETURN(const int32_t reach,
                   CheckedExtent(std::max<int64_t>((int64_t{pooled} - 1) * stride + size, 0)));
  axis.pad_before = std::max(reach - extent, 0) / 2;
  axis.output = pooled;
  return extent;
}

Status PrepareUnpool(OpContext& node) {
  const Tensor& input = node.input(0);
  const Tensor& positions = node.input(1);
  RETURN_IF_ERROR(RequireRank(input, 4, "the input"));
  RETURN_IF_ERROR(RequireShape(positions, input.shape, "the positions"));
  RETURN_IF_ERROR(RequireType(node.output(0), DType::kFloat32, "the output"));
  const bool by_tap = positions.type == DType::kFloat32;
  REQUIRE(by_tap || positions.type == DType::kInt32,
          "the positions must be float32 or int32, not {}", positions.type);
  ASSIGN_OR_RETURN(const Pool2DOptions options, RawPoolOptions(node.custom_options()));
  PoolParams params;
  Shape shape = input.shape;
  ASSIGN_OR_RETURN(shape[1], UnpoolAxis(input.dim(1), options.filter_h, options.stride_h,
                                        options.padding, by_tap, params.window.y));
  ASSIGN_OR_RETURN(shape[2], UnpoolAxis(input.dim(2), options.filter_w, options.stride_w,
                                        options.padding, by_tap, params.window.x));
  RETURN_IF_ERROR(node.SetParams(params));
  return node.SetShape(0, shape);
}

Status UnpoolByTap(const Window& window, TensorView<const float> values, const float* taps,
                   TensorView<float> image) {
  const float tap_count = static_cast<float>(window.y.size) * static_cast<float>(window.x.size);
  const float* value = values.data();
  for (int32_t y = 0; y < values.dim(0); ++y) {
    for (int32_t x = 0; x < values.dim(1); ++x) {
      for (int32_t channel = 0; channel < values.dim(2); ++channel, ++taps, ++value) {
        REQUIRE(*taps >= 0 && *taps < tap_count, "position {} is outside the window", *taps);
        const auto tap = static_cast<int64_t>(*taps);
        const int64_t row = window.y.Source(y, 0) + tap / window.x.size;
        const int64_t column = window.x.Source(x, 0) + tap % window.x.size;
        REQUIRE(row >= 0 && row < image.dim(0) && column >= 0 && column < image.dim(1),
                "position {} of the window at ({}, {}) is outside the output", tap, y, x);
        image(row, column, channel) = *value;
      }
    }
  }
  return {};
}

Status UnpoolByOffset(std::span<const float> values, const int32_t* offsets,
                      std::span<float> image) {
  for (const float value : values) {
    const int32_t offset = *offsets++;
    REQUIRE(offset >= 0 && offset < std::ssize(image),
            "position {} is outside an output image of {} elements", offset, image.size());
    image[offset] = value;
  }
  return {};
}

Status EvalUnpool(OpContext& node) {
  const TensorView<const float> input = node.input(0).view<float>();
  const Tensor& positions = node.input(1);
  const TensorView<float> output = node.output(0).view<float>();
  std::fill(output.begin(), output.end(), 0.0F);
  if (input.size() == 0) return {};
  for (int32_t batch = 0; batch < input.dim(0); ++batch) {
    if (positions.type == DType::kFloat32) {
      RETURN_IF_ERROR(UnpoolByTap(node.params<PoolParams>().window, input.slice({batch}),
                                  positions.view<float>().slice({batch}).data(),
                                  output.slice({batch})));
    } else {
      RETURN_IF_ERROR(UnpoolByOffset(input.slice({batch}).flat(),
                                     positions.view<int32_t>().slice({batch}).data(),
                                     output.slice({batch}).flat()));
    }
  }
  return {};
}

}  // namespace

extern const Operator kMaxPoolingWithArgmax2D = {.custom_name = "MaxPoolingWithArgmax2D",
                                                 .outputs = {2},
                                                 .types = {DType::kFloat32},
                                                 .prepare = PrepareByTap,
                                                 .eval = EvalPool<float>};

extern const Operator kMaxPoolWithArgmax = {.custom_name = "MaxPoolWithArgmax",
                                            .outputs = {2},
                                            .types = {DType::kFloat32},
                                            .prepare = PrepareByOffset,
                                            .eval = EvalPool<int32_t>};

extern const Operator kMaxUnpooling2D = {.custom_name = "MaxUnpooling2D",
                                         .inputs = {2},
                                         .types = {DType::kFloat32},
                                         .prepare = PrepareUnpool,
                                         .eval = EvalUnpool};

}  // namespace darter::ops
