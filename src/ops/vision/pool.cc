// The average, maximum and L2 pools, over two axes or three.

#include "ops/vision/pool.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "base/flex.h"
#include "ops/operands.h"

namespace darter::ops {
namespace {

enum class PoolKind : uint8_t { kAverage, kMax, kL2 };

constexpr TypeSet kPoolTypes = {DType::kFloat32, DType::kFloat16, DType::kInt8, DType::kUInt8,
                                DType::kInt16};

// The type that elements are read as.
template <typename T>
using Number = std::conditional_t<std::is_integral_v<T>, T, float>;

template <typename T>
struct Maximum {
  using Total = T;
  static constexpr T kStart = std::numeric_limits<T>::has_infinity
                                  ? -std::numeric_limits<T>::infinity()
                                  : std::numeric_limits<T>::min();
  static T Add(T total, T value) { return std::max(total, value); }
  static T Finish(T total, int64_t /*count*/) { return total; }
};

template <typename T>
struct Average {
  // A float32 sum of a whole image loses enough to show in real models.
  using Total = std::conditional_t<std::is_integral_v<T>, int64_t, double>;
  static constexpr Total kStart = 0;
  static Total Add(Total total, T value) { return total + value; }
  static Total Finish(Total total, int64_t count) {
    if constexpr (std::is_integral_v<T>) {
      total += total > 0 ? count / 2 : -(count / 2);
      // Small processors have an instruction only for this division.
      if (count <= INT16_MAX) return static_cast<int32_t>(total) / static_cast<int32_t>(count);
    }
    return total / static_cast<Total>(count);
  }
};

struct RootMeanSquare {
  using Total = float;
  static constexpr float kStart = 0;
  static float Add(float total, float value) { return total + value * value; }
  static float Finish(float total, int64_t count) {
    return std::sqrt(total / static_cast<float>(count));
  }
};

// The input as [batch, depth, height, width, channels].
Shape AsVolumes(const Shape& shape) {
  return shape.rank() == 5 ? shape : Shape{shape[0], 1, shape[1], shape[2], shape[3]};
}

// The input positions under a window; never none, since padding is smaller than the window.
Interval Covered(const WindowAxis& axis, int32_t at, int32_t extent) {
  const Interval taps = axis.TapsInside(at, extent);
  return {axis.Source(at, taps.begin), axis.Source(at, taps.end - 1) + 1};
}

// Flattened for firmware, which is optimized for size.
template <typename Rule, typename T, typename Limit>
[[gnu::flatten]] void PoolBox(const T* volume, const Shape& shape, const Interval (&box)[3],
                              Bounds<Limit> bounds, T* output) {
  using Total = Rule::Total;
  constexpr size_t kBlock = 64;
  const size_t channels = shape[4];
  const int64_t count = int64_t{box[0].size()} * box[1].size() * box[2].size();
  for (size_t first = 0; first < channels; first += kBlock) {
    Total block[kBlock];
    const std::span<Total> totals(block, std::min(kBlock, channels - first));
    std::ranges::fill(totals, Rule::kStart);
    for (int32_t z = box[0].begin; z < box[0].end; ++z) {
      for (int32_t y = box[1].begin; y < box[1].end; ++y) {
        const T* row = volume + (static_cast<size_t>(z) * shape[2] + y) * shape[3] * channels;
        for (int32_t x = box[2].begin; x < box[2].end; ++x) {
          const T* value = row + x * channels + first;
          for (Total& total : totals) total = Rule::Add(total, static_cast<Number<T>>(*value++));
        }
      }
    }
    for (const Total total : totals) {
      *output++ = static_cast<T>(bounds.Clamp(Rule::Finish(total, count)));
    }
  }
}

template <typename Rule, typename T, typename Limit>
void PoolVolumes(const PoolParams& params, const Tensor& input, T* pixel, Bounds<Limit> bounds) {
  const Shape shape = AsVolumes(input.shape);
  const Window& window = params.window;
  for (int64_t batch = 0; batch < shape[0]; ++batch) {
    const T* volume = input.flat<T>().data() + batch * shape.elements(1, 5);
    for (int32_t z = 0; z < params.z.output; ++z) {
      Interval box[3] = {Covered(params.z, z, shape[1])};
      for (int32_t y = 0; y < window.y.output; ++y) {
        box[1] = Covered(window.y, y, shape[2]);
        for (int32_t x = 0; x < window.x.output; ++x, pixel += shape[4]) {
          box[2] = Covered(window.x, x, shape[3]);
          PoolBox<Rule>(volume, shape, box, bounds, pixel);
        }
      }
    }
  }
}

template <typename T, typename Limit>
void PoolAs(PoolKind kind, const PoolParams& params, const Tensor& input, Tensor& output,
            Bounds<Limit> bounds) {
  T* results = output.flat<T>().data();
  if (kind == PoolKind::kMax) {
    PoolVolumes<Maximum<Number<T>>>(params, input, results, bounds);
  } else if (kind == PoolKind::kAverage) {
    PoolVolumes<Average<Number<T>>>(params, input, results, bounds);
  } else if constexpr (std::is_same_v<T, float>) {
    PoolVolumes<RootMeanSquare>(params, input, results, bounds);
  }
}

Result<PoolParams> PrepareVolumes(OpContext& node, const PoolAttributes& attributes, int rank) {
  const Tensor& input = node.input(0);
  const Tensor& output = node.output(0);
  RETURN_IF_ERROR(RequireRank(input, rank, "the input"));
  RETURN_IF_ERROR(RequireType(output, input.type, "the output"));
  const Shape volumes = AsVolumes(input.shape);
  const Pool2DOptions& options = attributes.options;
  PoolParams params{.bounds = StoredRange(output.type)};
  ASSIGN_OR_RETURN(params.z, WindowAxis::For(volumes[1], attributes.filter_d, attributes.stride_d,
                                             1, options.padding));
  ASSIGN_OR_RETURN(params.window.y, WindowAxis::For(volumes[2], options.filter_h, options.stride_h,
                                                    1, options.padding));
  ASSIGN_OR_RETURN(params.window.x, WindowAxis::For(volumes[3], options.filter_w, options.stride_w,
                                                    1, options.padding));
  ASSIGN_OR_RETURN(params.float_bounds, FloatBounds(options.activation));
  if (output.type != DType::kFloat32 && output.type != DType::kFloat16 &&
      options.activation != Activation::kNone) {
    ASSIGN_OR_RETURN(params.bounds, QuantizedBounds(options.activation, output));
  }
  Shape shape = input.shape;
  if (rank == 5) shape[1] = params.z.output;
  shape[rank - 3] = params.window.y.output;
  shape[rank - 2] = params.window.x.output;
  RETURN_IF_ERROR(node.SetShape(0, shape));
  return params;
}

Status Prepare2D(OpContext& node) {
  ASSIGN_OR_RETURN(const PoolParams params, PreparePool(node, node.options<Pool2DOptions>()));
  return node.SetParams(params);
}

Status Prepare3D(OpContext& node) {
  ASSIGN_OR_RETURN(const PoolAttributes attributes, PoolAttributes::From(node.custom_options(), 5));
  ASSIGN_OR_RETURN(const PoolParams params, PrepareVolumes(node, attributes, 5));
  return node.SetParams(params);
}

Status Pool(OpContext& node, PoolKind kind) {
  const auto& params = node.params<PoolParams>();
  const Tensor& input = node.input(0);
  Tensor& output = node.output(0);
  if (output.elements() == 0) return {};
  switch (input.type) {
    case DType::kFloat32:
      PoolAs<float>(kind, params, input, output, params.float_bounds);
      break;
    case DType::kFloat16:
      PoolAs<Float16>(kind, params, input, output, params.float_bounds);
      break;
    case DType::kInt8:
      PoolAs<int8_t>(kind, params, input, output, params.bounds);
      break;
    case DType::kUInt8:
      PoolAs<uint8_t>(kind, params, input, output, params.bounds);
      break;
    default:
      PoolAs<int16_t>(kind, params, input, output, params.bounds);
  }
  return {};
}

template <PoolKind Kind>
Status Eval(OpContext& node) {
  return Pool(node, Kind);
}

}  // namespace

Result<PoolParams> PreparePool(OpContext& node, const Pool2DOptions& options) {
  return PrepareVolumes(node, {.options = options}, 4);
}

Result<PoolAttributes> PoolAttributes::From(std::span<const uint8_t> custom_options, int rank) {
  ASSIGN_OR_RETURN(const FlexValue map, FlexValue::Map(custom_options));
  const std::string_view format = map["data_format"].String("NDHWC");
  if (rank == 5 && format != "NDHWC") return Unsupported("data format {} is not NDHWC", format);
  const std::string_view padding = map["padding"].String();
  REQUIRE(padding == "SAME" || padding == "VALID", "padding '{}' is neither SAME nor VALID",
          padding);
  for (const char* key : {"ksize", "strides"}) {
    const FlexValue list = map[key];
    REQUIRE(list.size() == static_cast<size_t>(rank) && list.at(0).Int32() == 1 &&
                list.at(rank - 1).Int32() == 1,
            "{} must be {} numbers, the first and last of them 1", key, rank);
  }
  const FlexValue sizes = map["ksize"];
  const FlexValue strides = map["strides"];
  return PoolAttributes{.options = {.padding = padding == "SAME" ? Padding::kSame : Padding::kValid,
                                    .stride_w = strides.at(rank - 2).Int32(),
                                    .stride_h = strides.at(rank - 3).Int32(),
                                    .filter_w = sizes.at(rank - 2).Int32(),
                                    .filter_h = sizes.at(rank - 3).Int32()},
                        .filter_d = sizes.at(rank - 4).Int32(),
                        .stride_d = strides.at(rank - 4).Int32()};
}

extern const Operator kAveragePool2D = {.code = OpCode::kAveragePool2D,
                                        .types = kPoolTypes,
                                        .prepare = Prepare2D,
                                        .eval = Eval<PoolKind::kAverage>};

extern const Operator kMaxPool2D = {.code = OpCode::kMaxPool2D,
                                    .types = kPoolTypes,
                                    .prepare = Prepare2D,
                                    .eval = Eval<PoolKind::kMax>};

extern const Operator kL2Pool2D = {.code = OpCode::kL2Pool2D,
                                   .types = {DType::kFloat32},
                                   .prepare = Prepare2D,
                                   .eval = Eval<PoolKind::kL2>};

extern const Operator kAvgPool3D = {.custom_name = "AvgPool3D",
                                    .types = {DType::kFloat32, DType::kInt8, DType::kInt16},
                                    .prepare = Prepare3D,
                                    .eval = Eval<PoolKind::kAverage>};

extern const Operator kMaxPool3D = {.custom_name = "MaxPool3D",
                                    .types = {DType::kFloat32, DType::kInt8, DType::kInt16},
                                    .prepare = Prepare3D,
                                    .eval = Eval<PoolKind::kMax>};

}  // namespace darter::ops
