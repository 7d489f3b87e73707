#include "ops/vision/resize.h"

#include <algorithm>
#include <cmath>

#include "ops/operands.h"

namespace darter::ops {
namespace {

using BilinearTypes = TypeList<float, int8_t, uint8_t, int16_t>;

Status PrepareWith(OpContext& node, bool align_corners, bool half_pixel_centers) {
  const Tensor& input = node.input(0);
  RETURN_IF_ERROR(RequireRank(input, 4, "the input"));
  RETURN_IF_ERROR(RequireType(node.output(0), input.type, "the output"));
  ASSIGN_OR_RETURN(const Ints extents, Ints::Of(node.input(1), "the size"));
  ASSIGN_OR_RETURN(const Shape size, extents.ToShape());
  REQUIRE(size.rank() == 2 && size[0] > 0 && size[1] > 0,
          "size {} must be a positive height and width", size);
  REQUIRE(input.dim(1) > 0 && input.dim(2) > 0, "input {} has no pixels to resize", input.shape);
  RETURN_IF_ERROR(node.SetParams(
      ResizeParams{.y = {input.dim(1), size[0], align_corners, half_pixel_centers},
                   .x = {input.dim(2), size[1], align_corners, half_pixel_centers}}));
  return node.SetShape(0, {input.dim(0), size[0], size[1], input.dim(3)});
}

Status PrepareBilinear(OpContext& node) {
  const auto options = node.options<ResizeBilinearOptions>();
  REQUIRE(!options.align_corners || !options.half_pixel_centers,
          "align_corners and half_pixel_centers exclude each other; export with only one of them");
  return PrepareWith(node, options.align_corners, options.half_pixel_centers);
}

Status PrepareNearest(OpContext& node) {
  const auto options = node.options<ResizeNearestNeighborOptions>();
  return PrepareWith(node, options.align_corners, options.half_pixel_centers);
}

// The order of the operations decides uint8 results.
template <typename T>
T Interpolate(T top_left, T top_right, T bottom_left, T bottom_right, float down, float right) {
  const auto term = [](T value, float a, float b) { return static_cast<float>(value) * a * b; };
  const float sum = term(top_left, 1 - down, 1 - right) + term(bottom_left, down, 1 - right) +
                    term(top_right, 1 - down, right) + term(bottom_right, down, right);
  return static_cast<T>(std::is_integral_v<T> ? sum + 0.5F : sum);
}

template <typename T>
T Interpolate(T top_left, T top_right, T bottom_left, T bottom_right, int32_t down, int32_t right) {
  constexpr int64_t kOne = ResizeAxis::kFixedOne;
  const int64_t top = top_left * (kOne - right) + int64_t{top_right} * right;
  const int64_t bottom = bottom_left * (kOne - right) + int64_t{bottom_right} * right;
  const int64_t sum = top * (kOne - down) + bottom * down;
  return static_cast<T>((sum + (sum > 0 ? kOne : -kOne) * kOne / 2) / (kOne * kOne));
}

template <typename T, auto Locate>
void BlendImages(const ResizeParams& params, TensorView<const T> input, TensorView<T> output) {
  const int64_t channels = input.dim(3);
  for (int32_t batch = 0; batch < input.dim(0); ++batch) {
    for (int32_t y = 0; y < output.dim(1); ++y) {
      const auto row = (params.y.*Locate)(y);
      const T* top = &input(batch, row.low, 0, 0);
      const T* bottom = &input(batch, row.high, 0, 0);
      T* result = &output(batch, y, 0, 0);
      for (int32_t x = 0; x < output.dim(2); ++x) {
        const auto column = (params.x.*Locate)(x);
        const int64_t left = column.low * channels;
        const int64_t right = column.high * channels;
        for (int64_t i = 0; i < channels; ++i) {
          *result++ = Interpolate(top[left + i], top[right + i], bottom[left + i],
                                  bottom[right + i], row.weight, column.weight);
        }
      }
    }
  }
}

Status EvalBilinear(OpContext& node) {
  const auto& params = node.params<ResizeParams>();
  const Tensor& input = node.input(0);
  Tensor& output = node.output(0);
  if (output.elements() == 0) return {};
  return BilinearTypes::Visit(input.type, [&]<typename T>(T /*type*/) {
    if constexpr (std::is_integral_v<T> && std::is_signed_v<T>) {
      BlendImages<T, &ResizeAxis::FixedLinear>(params, input.view<T>(), output.view<T>());
    } else {
      BlendImages<T, &ResizeAxis::Linear>(params, input.view<T>(), output.view<T>());
    }
  });
}

Status EvalNearest(OpContext& node) {
  const auto& params = node.params<ResizeParams>();
  const Tensor& input = node.input(0);
  Tensor& output = node.output(0);
  if (output.elements() == 0) return {};
  const size_t pixel = input.dim(3) * ElementBytes(input);
  const size_t input_row = input.dim(2) * pixel;
  const size_t output_row = output.dim(2) * pixel;
  for (int64_t batch = 0; batch < input.dim(0); ++batch) {
    const std::byte* previous = nullptr;
    for (int32_t y = 0; y < output.dim(1); ++y) {
      const std::byte* source =
          input.raw().data() + (batch * input.dim(1) + params.y.Nearest(y)) * input_row;
      std::byte* target = output.raw().data() + (batch * output.dim(1) + y) * output_row;
      if (std::exchange(previous, source) == source) {
        CopyBytes(target, target - output_row, output_row);
        continue;
      }
      for (int32_t x = 0; x < output.dim(2); ++x) {
        CopyBytes(target + x * pixel, source + params.x.Nearest(x) * pixel, pixel);
      }
    }
  }
  return {};
}

}  // namespace

ResizeAxis::ResizeAxis(int32_t input, int32_t output, bool align_corners, bool half_pixel_centers)
    : input_(input), align_corners_(align_corners), half_pixel_centers_(half_pixel_centers) {
  if (align_corners && output > 1) {
    --input;
    --output;
  }
  scale_ = static_cast<float>(input) / static_cast<float>(output);
  fixed_scale_ = (int64_t{input} * kFixedOne + output / 2) / output;
}

int32_t ResizeAxis::Bounded(int64_t position) const {
  return static_cast<int32_t>(std::clamp<int64_t>(position, 0, input_ - 1));
}

int32_t ResizeAxis::Nearest(int32_t at) const {
  const float position = (static_cast<float>(at) + (half_pixel_centers_ ? 0.5F : 0.0F)) * scale_;
  return Bounded(static_cast<int64_t>(align_corners_ ? std::round(position) : position));
}

Blend<float> ResizeAxis::Linear(int32_t at) const {
  const float half = half_pixel_centers_ ? 0.5F : 0.0F;
  const float position = (static_cast<float>(at) + half) * scale_ - half;
  const auto low = static_cast<int64_t>(position);
  const float weight = position - static_cast<float>(low);
  return {.low = Bounded(low), .high = Bounded(weight > 0 ? low + 1 : low), .weight = weight};
}

Blend<int32_t> ResizeAxis::FixedLinear(int32_t at) const {
  const int64_t position =
      at * fixed_scale_ + (half_pixel_centers_ ? fixed_scale_ / 2 - kFixedOne / 2 : 0);
  const int64_t low = position / kFixedOne;
  const auto weight = static_cast<int32_t>(position % kFixedOne);
  return {.low = Bounded(low), .high = Bounded(weight > 0 ? low + 1 : low), .weight = weight};
}

extern const Operator kResizeBilinear = {.code = OpCode::kResizeBilinear,
                                         .inputs = {2},
                                         .types = BilinearTypes::kSet,
                                         .value_inputs = {1},
                                         .prepare = PrepareBilinear,
                                         .eval = EvalBilinear};

extern const Operator kResizeNearestNeighbor = {.code = OpCode::kResizeNearestNeighbor,
                                                .inputs = {2},
                                                .types = kWholeByteTypes,
                                                .value_inputs = {1},
                                                .prepare = PrepareNearest,
                                                .eval = EvalNearest};

}  // namespace darter::ops
