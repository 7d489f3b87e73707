#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "cpu/differential.h"

namespace darter::test {
namespace {

struct Weights {
  int32_t filter;
  int32_t bias;
};

struct Scheme {
  const char* name;
  DType activations;
  DType weights;
};

// As trained weights are, with a few at the ends of the type's range.
int32_t MostlySmallWeights(Trial& t, DType type, const Shape& shape, float range) {
  const int32_t zero_point =
      type == DType::kUInt8 ? t.OneOf({0, 255, t.Int(60, 200), t.Int(60, 200)}) : 0;
  const int32_t lowest = type == DType::kUInt8 ? 0 : -128;
  std::vector<std::byte> weights(shape.elements());
  for (size_t i = 0; i < weights.size(); ++i) {
    const bool outlier = t.Int(0, 1500) == 0;
    const int32_t weight = outlier ? lowest + t.OneOf({0, 255}) : zero_point + t.Int(-60, 60);
    weights[i] = static_cast<std::byte>(std::clamp(weight, lowest, lowest + 255));
    if (outlier && i > 0 && t.Chance()) weights[i - 1] = weights[i];
  }
  return t.graph.Quantize(t.graph.Constant(type, shape, weights), range / 128, zero_point);
}

// Weights that keep sums of `depth` products near the range of the input. Integer ones sometimes
// have the huge biases and extreme scales that dead channels have in real models.
Weights AddWeights(Trial& t, const Scheme& scheme, int32_t input, const Shape& shape, int axis,
                   int32_t depth) {
  const int32_t outputs = shape[axis];
  const float range = 1.5F / std::sqrt(static_cast<float>(depth));
  if (scheme.weights == DType::kFloat32) {
    int32_t filter = t.Constant(t.OneOf({DType::kFloat32, DType::kFloat16}), shape, range);
    if (t.graph.info(filter).tensor.type == DType::kFloat16) {
      filter = t.Apply(OpCode::kDequantize, {filter}, t.Result(DType::kFloat32));
    }
    return {filter, t.Constant(DType::kFloat32, {outputs})};
  }

  const int32_t filter = BitsOf(scheme.weights) == 8 && t.Chance()
                             ? MostlySmallWeights(t, scheme.weights, shape, range)
                             : t.Constant(scheme.weights, shape, range);
  const bool per_channel = scheme.weights != DType::kUInt8;
  const bool extreme = scheme.activations == DType::kInt8 && t.Int(0, 3) == 0;
  std::vector<float> scales = {t.graph.info(filter).tensor.quantization.scale()};
  std::vector<int32_t> biases;
  for (int32_t i = 0; i < outputs; ++i) {
    const int32_t bits = extreme && t.Chance() ? t.Int(-12, 24) : 0;
    const int32_t limit = 1 << std::clamp(5 + BitsOf(scheme.weights) + bits, 4, 30);
    biases.push_back(t.Int(-limit, limit));
    if (!per_channel) continue;
    scales.resize(outputs);
    scales[i] = std::ldexp(range * t.Real(0.5F, 1.5F), 1 - BitsOf(scheme.weights) - bits);
  }
  const std::vector<int64_t> zeros(scales.size());
  if (per_channel) t.graph.Quantize(filter, {scales, zeros, axis});
  if (scheme.activations == DType::kFloat32)
    return {filter, t.Constant(DType::kFloat32, {outputs})};

  const std::vector<int64_t> wide(biases.begin(), biases.end());
  const int32_t bias = scheme.activations == DType::kInt16
                           ? t.graph.Constant<int64_t>({outputs}, wide)
                           : t.graph.Constant<int32_t>({outputs}, biases);
  for (float& scale : scales) scale *= t.graph.info(input).tensor.quantization.scale();
  return {filter, t.graph.Quantize(bias, {scales, zeros})};
}

int32_t Channels(Trial& t) { return t.Chance() ? t.Int(1, 9) : t.Int(1, 72); }

// Some rows are long enough for several pixels to share a vector.
Shape ImageShape(Trial& t, int32_t channels, int32_t least = 1) {
  const int32_t width = channels < 10 && t.Chance() ? t.Int(60, 140) : t.Int(1, 18);
  return {t.OneOf({1, 1, 1, 3}), t.Int(least, least + 9), std::max(width, least), channels};
}

int32_t Conv(Trial& t, const Scheme& scheme, int32_t input, int32_t channels, int32_t outputs,
             int32_t size, Activation activation, int32_t stride = 1) {
  const auto [filter, bias] =
      AddWeights(t, scheme, input, {outputs, size, size, channels}, 0, size * size * channels);
  return t.Apply(OpCode::kConv2D, {input, filter, bias}, t.Result(t.graph.info(input).tensor.type),
                 Conv2DOptions{.stride_w = stride, .stride_h = stride, .activation = activation});
}

int32_t Depthwise(Trial& t, const Scheme& scheme, int32_t input, int32_t channels, int32_t size,
                  int32_t stride) {
  const auto [filter, bias] =
      AddWeights(t, scheme, input, {1, size, size, channels}, 3, size * size);
  return t.Apply(OpCode::kDepthwiseConv2D, {input, filter, bias},
                 t.Result(t.graph.info(input).tensor.type),
                 DepthwiseConv2DOptions{.stride_w = stride,
                                        .stride_h = stride,
                                        .depth_multiplier = 1,
                                        .activation = t.AnyActivation()});
}

constexpr Scheme kFloat = {"float32", DType::kFloat32, DType::kFloat32};

class Convolutions : public testing::TestWithParam<Scheme> {};
INSTANTIATE_TEST_SUITE_P(Cpu, Convolutions,
                         testing::Values(kFloat, Scheme{"int8", DType::kInt8, DType::kInt8},
                                         Scheme{"uint8", DType::kUInt8, DType::kUInt8},
                                         Scheme{"int4", DType::kInt8, DType::kInt4},
                                         Scheme{"int16", DType::kInt16, DType::kInt8},
                                         Scheme{"dynamic", DType::kFloat32, DType::kInt8}),
                         [](const auto& info) { return std::string(info.param.name); });

TEST_P(Convolutions, Pointwise) {
  ForSeeds(60, [](Trial& t) {
    const int32_t channels = Channels(t);
    const int32_t input = t.Input(GetParam().activations, ImageShape(t, channels));
    t.ExpectAgreement(Conv(t, GetParam(), input, channels, t.Int(1, 140), 1, t.AnyActivation()),
                      OpCode::kConv2D);
  });
}

TEST_P(Convolutions, AnyWindow) {
  ForSeeds(80, [](Trial& t) {
    const Conv2DOptions options{.padding = t.OneOf({Padding::kSame, Padding::kValid}),
                                .stride_w = t.Int(1, 3),
                                .stride_h = t.Int(1, 3),
                                .activation = t.AnyActivation(),
                                .dilation_w = t.OneOf({1, 1, 2}),
                                .dilation_h = t.OneOf({1, 1, 2})};
    const int32_t groups = GetParam().activations == DType::kUInt8 ? 1 : t.OneOf({1, 1, 1, 2, 3});
    const Shape shape = {groups * Channels(t), t.Int(1, 4), t.Int(1, 5), t.Int(1, 12)};
    const int32_t least = options.padding == Padding::kValid ? 9 : 1;
    const int32_t input = t.Input(GetParam().activations, ImageShape(t, groups * shape[3], least));
    const auto [filter, bias] =
        AddWeights(t, GetParam(), input, shape, 0, shape[1] * shape[2] * shape[3]);
    t.ExpectAgreement(
        t.Apply(OpCode::kConv2D, {input, filter, bias}, t.Result(GetParam().activations), options),
        OpCode::kConv2D);
  });
}

TEST_P(Convolutions, ThreeByThree) {
  ForSeeds(20, [](Trial& t) {
    const int32_t channels = t.Int(12, 40);
    const int32_t input =
        t.Input(GetParam().activations, {t.Int(1, 2), t.Int(1, 21), t.Int(1, 21), channels});
    t.ExpectAgreement(Conv(t, GetParam(), input, channels, t.Int(12, 56), 3, t.AnyActivation()),
                      OpCode::kConv2D);
  });
}

TEST_P(Convolutions, Depthwise) {
  ForSeeds(150, [](Trial& t) {
    const DepthwiseConv2DOptions options{
        .padding = t.OneOf({Padding::kSame, Padding::kSame, Padding::kValid}),
        .stride_w = t.OneOf({1, 1, 2, 2, 3}),
        .stride_h = t.OneOf({1, 1, 2, 2, 3}),
        .depth_multiplier = t.OneOf({1, 1, 1, 1, 3}),
        .activation = t.AnyActivation(),
        .dilation_w = t.OneOf({1, 1, 2, 3}),
        .dilation_h = t.OneOf({1, 1, 2, 3})};
    const int32_t channels = Channels(t);
    const Shape shape = {1, t.Int(1, 7), t.OneOf({1, 2, 3, 3, 3, 5, 5, 7}),
                         channels * options.depth_multiplier};
    const int32_t least = options.padding == Padding::kValid ? 19 : 1;
    const int32_t input = t.Input(GetParam().activations, ImageShape(t, channels, least));
    const auto [filter, bias] = AddWeights(t, GetParam(), input, shape, 3, shape[1] * shape[2]);
    t.ExpectAgreement(t.Apply(OpCode::kDepthwiseConv2D, {input, filter, bias},
                              t.Result(GetParam().activations), options),
                      OpCode::kDepthwiseConv2D);
  });
}

TEST_P(Convolutions, Transposed) {
  ForSeeds(60, [](Trial& t) {
    const TransposeConvOptions options{.padding = t.OneOf({Padding::kSame, Padding::kValid}),
                                       .stride_w = t.Int(1, 4),
                                       .stride_h = t.Int(1, 4),
                                       .activation = t.AnyActivation()};
    const Shape shape = {Channels(t), t.Int(1, 5), t.Int(1, 5), t.Int(1, 20)};
    const Shape image = {t.Int(1, 2), t.Int(1, 8), t.OneOf({t.Int(1, 10), t.Int(30, 70)}),
                         shape[3]};
    const auto extent = [&](int axis, int32_t stride) {
      const int32_t last = options.padding == Padding::kSame ? 1 : shape[axis];
      return (image[axis] - 1) * stride + last + t.Int(0, stride - 1);
    };
    const int32_t size =
        t.Ints({4}, {image[0], extent(1, options.stride_h), extent(2, options.stride_w), shape[0]});
    const int32_t input = t.Input(GetParam().activations, image);
    const auto [filter, bias] = AddWeights(t, GetParam(), input, shape, 0, shape[3] * 4);
    t.ExpectAgreement(t.Apply(OpCode::kTransposeConv, {size, filter, input, bias},
                              t.Result(GetParam().activations), options),
                      OpCode::kTransposeConv);
  });
}

TEST_P(Convolutions, AlongAColumn) {
  ForSeeds(30, [](Trial& t) {
    const int32_t channels = Channels(t);
    const int32_t input = t.Input(GetParam().activations, {t.Int(1, 2), t.Int(1, 90), 1, channels});
    const int32_t taps = t.Int(1, 9);
    const bool dense = t.Chance();
    const Shape shape = {dense ? Channels(t) : 1, taps, 1, channels};
    const auto [filter, bias] =
        AddWeights(t, GetParam(), input, shape, dense ? 0 : 3, dense ? taps * channels : taps);
    const int32_t stride = t.Int(1, 2);
    const int32_t dilation = t.Int(1, 3);
    const Options options = dense ? Options(Conv2DOptions{.stride_w = stride,
                                                          .stride_h = stride,
                                                          .dilation_w = dilation,
                                                          .dilation_h = dilation})
                                  : DepthwiseConv2DOptions{.stride_w = stride,
                                                           .stride_h = stride,
                                                           .depth_multiplier = 1,
                                                           .dilation_h = dilation};
    const OpCode code = dense ? OpCode::kConv2D : OpCode::kDepthwiseConv2D;
    t.ExpectAgreement(
        t.Apply(code, {input, filter, bias}, t.Result(GetParam().activations), options), code);
  });
}

TEST_P(Convolutions, FullyConnected) {
  ForSeeds(40, [](Trial& t) {
    const int32_t depth = t.Int(1, 300);
    const int32_t input =
        t.Input(GetParam().activations, {t.OneOf({1, 1, 2, 17}), t.Int(1, 2), depth});
    const auto [filter, bias] = AddWeights(t, GetParam(), input, {t.Int(1, 200), depth}, 0, depth);
    const FullyConnectedOptions options{.activation = t.AnyActivation(),
                                        .keep_num_dims = t.Chance()};
    t.ExpectAgreement(t.Apply(OpCode::kFullyConnected, {input, filter, bias},
                              t.Result(GetParam().activations), options),
                      OpCode::kFullyConnected);
  });
}

TEST_P(Convolutions, AbsorbPadding) {
  ForSeeds(40, [](Trial& t) {
    const int32_t channels = Channels(t);
    const int32_t input = t.Input(GetParam().activations, ImageShape(t, channels));
    const int32_t margins =
        t.Ints({4, 2}, {0, 0, t.Int(0, 3), t.Int(0, 3), t.Int(0, 3), t.Int(0, 3), 0, 0});
    const int32_t padded = t.graph.Apply(OpCode::kPad, {input, margins});
    const int32_t stride = t.Int(1, 2);
    t.ExpectAgreement(t.Chance() ? Depthwise(t, GetParam(), padded, channels, 3, stride)
                                 : Conv(t, GetParam(), padded, channels, t.Int(1, 20), t.Int(1, 3),
                                        Activation::kNone, stride),
                      OpCode::kPad);
  });
}

// Large enough for rings to wrap around and for threads to take bands.
TEST_P(Convolutions, Chains) {
  ForSeeds(12, [](Trial& t) {
    int32_t channels = t.Int(3, 12);
    int32_t x = t.Input(GetParam().activations,
                        {t.OneOf({1, 1, 3}), t.Int(20, 45), t.Int(20, 70), channels});
    for (int block = 0; block < 3; ++block) {
      const int32_t wide = t.Int(8, 40);
      x = Conv(t, GetParam(), x, channels, wide, t.OneOf({1, 1, 3}), Activation::kRelu6);
      x = Depthwise(t, GetParam(), x, wide, t.OneOf({3, 5}), t.OneOf({1, 1, 2}));
      if (t.Int(0, 4) == 0) t.graph.Output(x);
      channels = t.Int(3, 24);
      x = Conv(t, GetParam(), x, wide, channels, 1, Activation::kNone);
    }
    t.ExpectAgreement(x, OpCode::kConv2D);
  });
}

TEST(CpuEpilogue, AddsAResidualAndActivates) {
  ForSeeds(80, [](Trial& t) {
    const int32_t channels = Channels(t);
    const int32_t outputs = channels + t.OneOf({0, 0, 1, 4, 30});
    const int32_t input = t.Input(DType::kFloat32, ImageShape(t, channels));
    const int32_t margins = t.Ints({4, 2}, {0, 0, 0, 0, 0, 0, 0, outputs - channels});
    const int32_t residual = t.graph.Apply(OpCode::kPad, {input, margins});
    const int32_t filtered =
        Conv(t, kFloat, input, channels, outputs, t.OneOf({1, 1, 3}), Activation::kNone);
    const int32_t sum = t.graph.Apply(OpCode::kAdd, {residual, filtered});
    const OpCode code = t.OneOf(
        {OpCode::kRelu, OpCode::kRelu6, OpCode::kHardSwish, OpCode::kPrelu, OpCode::kLeakyRelu});
    std::vector<int32_t> operands = {sum};
    if (code == OpCode::kPrelu)
      operands.push_back(t.Constant(DType::kFloat32, {1, 1, t.OneOf({1, outputs})}));
    const Options options =
        code == OpCode::kLeakyRelu ? LeakyReluOptions{t.Real(-2, 2)} : Options();
    t.ExpectAgreement(t.graph.Apply(code, operands, options), OpCode::kAdd);
  });
}

TEST(CpuTransposed, TakesAStrideFarLargerThanItsOutput) {
  ForSeeds(6, [](Trial& t) {
    const int32_t stride = t.Int(60, 120);
    const int32_t outputs = Channels(t);
    const int32_t size = t.Ints({4}, {1, t.Int(1, 5), t.Int(1, 5), outputs});
    const int32_t input = t.Input(DType::kFloat32, {1, 1, 1, 8});
    const auto [filter, bias] = AddWeights(t, kFloat, input, {outputs, 3, 3, 8}, 0, 8);
    t.ExpectAgreement(
        t.Apply(OpCode::kTransposeConv, {size, filter, input, bias}, t.Result(DType::kFloat32),
                TransposeConvOptions{
                    .padding = Padding::kSame, .stride_w = stride, .stride_h = stride}),
        OpCode::kTransposeConv);
  });
}

// Large enough for AVX2 to multiply bytes in rounds, with few or many activations that are too
// large.
TEST(CpuRounds, AreExactForAnyActivations) {
  ForSeeds(40, [](Trial& t) {
    const DType type = t.OneOf({DType::kInt8, DType::kUInt8});
    const int32_t lowest = type == DType::kInt8 ? -128 : 0;
    const int32_t zero_point = lowest + t.OneOf({0, 0, 20, 128, 110});
    const int32_t size = t.OneOf({1, 1, 2, 3});
    const int32_t channels = 8 * t.Int(16 / size / size + 1, 20 / size);
    const Shape shape = {t.Int(1, 2), t.Int(1, 5), t.Int(2, 11), channels};
    const int32_t rarity = t.OneOf({0, 3, 30});
    std::vector<std::byte> values(shape.elements());
    for (std::byte& value : values) {
      const int32_t spread = t.Int(0, rarity) == 0 ? 255 : 30;
      value = static_cast<std::byte>(
          std::clamp(zero_point + t.Int(-spread, spread), lowest, lowest + 255));
    }
    const int32_t input = t.graph.Quantize(t.Input(type, shape, values), 0.01F, zero_point);
    const Scheme scheme = {"", type, type};
    const int32_t outputs = t.Int(128, 150);
    if (t.Int(0, 3) > 0) {
      return t.ExpectAgreement(
          Conv(t, scheme, input, channels, outputs, size, t.AnyActivation(), t.Int(1, 2)),
          OpCode::kConv2D);
    }
    const auto [filter, bias] =
        AddWeights(t, scheme, input, {outputs, size, size, channels}, 0, channels);
    const int32_t result = t.Ints({4}, {shape[0], 2 * shape[1], 2 * shape[2], outputs});
    t.ExpectAgreement(t.Apply(OpCode::kTransposeConv, {result, filter, input, bias}, t.Result(type),
                              TransposeConvOptions{.stride_w = 2, .stride_h = 2}),
                      OpCode::kTransposeConv);
  });
}

// With small inputs, the sign of a channel is that of its bias.
TEST(CpuZeros, SkipsChannelsThatAReluLeftEmpty) {
  ForSeeds(30, [](Trial& t) {
    const int32_t channels = t.Int(64, 150);
    const int32_t input = t.Input(DType::kFloat32, ImageShape(t, 1), t.OneOf({0.01F, 1.0F, 20.0F}));
    const int32_t sparse = Conv(t, kFloat, input, 1, channels, 1, Activation::kRelu);
    t.ExpectAgreement(
        Conv(t, kFloat, sparse, channels, t.Int(24, 90), 1, t.AnyActivation(), t.OneOf({1, 1, 2})),
        OpCode::kConv2D);
  });
}

TEST(CpuChain, LeavesTheCallersDenormalsAlone) {
  ForSeeds(1, [](Trial& t) {
    const int32_t input = t.Input(DType::kFloat32, {1, 4, 4, 8});
    t.ExpectAgreement(Conv(t, kFloat, input, 8, 8, 1, Activation::kNone), OpCode::kConv2D);
    volatile float tiny = 1e-40F;
    EXPECT_GT(tiny * 2, 0);
  });
}

TEST(CpuWinograd, AddsAResidual) {
  ForSeeds(10, [](Trial& t) {
    const int32_t channels = t.Int(30, 50);
    const int32_t input = t.Input(DType::kFloat32, {1, t.Int(9, 24), t.Int(9, 24), channels});
    const int32_t filtered = Conv(t, kFloat, input, channels, channels, 3, Activation::kNone);
    t.ExpectAgreement(t.graph.Apply(OpCode::kAdd, {filtered, input}, AddOptions{t.AnyActivation()}),
                      OpCode::kAdd);
  });
}

TEST(CpuRewrite, MultipliesPooledChannelsOnce) {
  ForSeeds(20, [](Trial& t) {
    const int32_t channels = t.OneOf({Channels(t), 80});
    const Shape shape = ImageShape(t, channels, 2);
    const int32_t image = t.graph.Apply(OpCode::kRelu, {t.Input(DType::kFloat32, shape)});
    const int32_t pooled_channels = t.OneOf({channels, Channels(t)});
    const int32_t pooled =
        t.graph.Apply(t.OneOf({OpCode::kResizeBilinear, OpCode::kResizeNearestNeighbor}),
                      {t.Input(DType::kFloat32, {shape[0], 1, 1, pooled_channels}),
                       t.Ints({2}, {shape[1], shape[2]})});
    const int32_t joined =
        t.graph.Apply(OpCode::kConcatenation,
                      t.Chance() ? std::vector{image, pooled} : std::vector{pooled, image},
                      ConcatenationOptions{.axis = 3});
    t.ExpectStep("CONCATENATION+CONV_2D");
    t.ExpectAgreement(
        Conv(t, kFloat, joined, channels + pooled_channels, Channels(t), 1, t.AnyActivation()),
        OpCode::kConv2D);
  });
}

TEST(CpuRewrite, ConvolvesBeforeResizing) {
  ForSeeds(20, [](Trial& t) {
    const int32_t channels = Channels(t);
    const int32_t input =
        t.Input(DType::kFloat32, {t.Int(1, 2), t.Int(1, 6), t.Int(1, 6), channels});
    const int32_t resized =
        t.graph.Apply(OpCode::kResizeBilinear, {input, t.Ints({2}, {t.Int(3, 16), t.Int(3, 16)})},
                      ResizeBilinearOptions{.half_pixel_centers = t.Chance()});
    if (t.Int(0, 4) == 0) t.graph.Output(resized);
    t.ExpectAgreement(Conv(t, kFloat, resized, channels, Channels(t), 1, t.AnyActivation()),
                      OpCode::kConv2D);
  });
}

TEST_P(Convolutions, DepthwiseOverTheFewFramesOfAStream) {
  ForSeeds(20, [](Trial& t) {
    const DepthwiseConv2DOptions options{.padding = t.OneOf({Padding::kSame, Padding::kValid}),
                                         .stride_w = 1,
                                         .stride_h = t.Int(1, 2),
                                         .depth_multiplier = 1,
                                         .activation = t.AnyActivation(),
                                         .dilation_h = t.Int(1, 3)};
    const Shape shape = {1, t.Int(1, 21), 1, t.Int(16, 100)};
    const int32_t past =
        options.padding == Padding::kValid ? (shape[1] - 1) * options.dilation_h : 0;
    const int32_t input =
        t.Input(GetParam().activations, {t.Int(1, 2), past + t.Int(1, 4), 1, shape[3]});
    const auto [filter, bias] = AddWeights(t, GetParam(), input, shape, 3, shape[1]);
    t.ExpectAgreement(t.Apply(OpCode::kDepthwiseConv2D, {input, filter, bias},
                              t.Result(GetParam().activations), options),
                      OpCode::kDepthwiseConv2D);
  });
}

TEST_P(Convolutions, BetweenSpaceAndBatchesAreDilated) {
  if (GetParam().activations == DType::kFloat32 && GetParam().weights != DType::kFloat32) {
    GTEST_SKIP() << "each image of the batch has its own range";
  }
  ForSeeds(10, [](Trial& t) {
    const Shape block = {t.Int(1, 4), t.Int(1, 4)};
    const Shape image = {t.Int(1, 2), t.Int(1, 12), t.Int(1, 12), Channels(t)};
    const auto extra = [&](int i) { return (block[i] - image[i + 1] % block[i]) % block[i]; };
    const int32_t blocks = t.Ints({2}, {block[0], block[1]});
    const int32_t input = t.Input(GetParam().activations, image);
    const int32_t batches = t.graph.Apply(
        OpCode::kSpaceToBatchNd,
        {input, blocks,
         t.Ints({2, 2}, {block[0], block[0] + extra(0), block[1], block[1] + extra(1)})});
    const bool dense = t.Chance();
    const auto [filter, bias] = AddWeights(t, GetParam(), input, {dense ? 7 : 1, 3, 3, image[3]},
                                           dense ? 0 : 3, dense ? 9 * image[3] : 9);
    const int32_t filtered =
        t.Apply(dense ? OpCode::kConv2D : OpCode::kDepthwiseConv2D, {batches, filter, bias},
                t.Result(GetParam().activations),
                dense ? Options(Conv2DOptions{Padding::kValid, 1, 1, t.AnyActivation()})
                      : DepthwiseConv2DOptions{Padding::kValid, 1, 1, 1, t.AnyActivation()});
    t.ExpectAgreement(t.graph.Apply(OpCode::kBatchToSpaceNd,
                                    {filtered, blocks, t.Ints({2, 2}, {0, extra(0), 0, extra(1)})}),
                      OpCode::kCustom);
  });
}

TEST(CpuConvolution, TallImagesOfAFewColumns) {
  ForSeeds(40, [](Trial& t) {
    const Shape image = {t.Int(1, 2), t.Int(40, 70), t.Int(3, 5), t.Int(1, 2)};
    const bool dense = t.Chance();
    const int32_t outputs = image[3] * t.Int(1, 4);
    const Shape shape = {dense ? outputs : 1, t.Int(1, 4), t.Int(2, 3),
                         dense ? t.OneOf({1, image[3]}) : outputs};
    const Padding padding = t.OneOf({Padding::kSame, Padding::kValid});
    const Options options =
        dense ? Options(Conv2DOptions{padding, t.Int(1, 2), t.Int(1, 2), t.AnyActivation(), 1, 2})
              : DepthwiseConv2DOptions{padding, t.Int(1, 2), t.Int(1, 2), outputs / image[3],
                                       t.AnyActivation()};
    const OpCode code = dense ? OpCode::kConv2D : OpCode::kDepthwiseConv2D;
    t.ExpectAgreement(
        t.graph.Apply(code,
                      {t.Input(DType::kFloat32, image), t.Constant(DType::kFloat32, shape),
                       t.Constant(DType::kFloat32, {outputs})},
                      options),
        code);
  });
}

TEST(CpuConvolution, SumsOfInt16Beyond32Bits) {
  ForSeeds(16, [](Trial& t) {
    const int32_t size = t.Int(1, 3);
    const Shape shape = {t.Int(1, 20), size, size, t.Int(1200, 2500) / size};
    const Shape image = {t.Int(1, 2), t.Int(1, 4), t.Int(1, 4), shape[3]};
    // Operands near their limits give sums that really wrap.
    std::vector<int16_t> values(image.elements());
    for (int16_t& value : values) value = static_cast<int16_t>(t.Int(INT16_MIN, -20000));
    std::vector<int8_t> weights(shape.elements());
    for (size_t i = 0; i < weights.size(); ++i) {
      weights[i] =
          static_cast<int8_t>(t.Int(80, 127) * (i * shape[0] / weights.size() % 2 ? 1 : -1));
    }
    const int32_t input =
        t.graph.Quantize(t.Input(DType::kInt16, image, std::as_bytes(std::span(values))), 1e-4F);
    const int32_t filter = t.graph.Quantize(t.graph.Constant<int8_t>(shape, weights), 1e-6F);
    const int32_t bias = t.graph.Quantize(t.Constant(DType::kInt64, {shape[0]}), 1e-10F);
    t.ExpectAgreement(t.Apply(OpCode::kConv2D, {input, filter, bias}, t.Result(DType::kInt16, 3),
                              Conv2DOptions{.stride_w = 1, .stride_h = 1}),
                      OpCode::kConv2D);
  });
}

TEST(CpuConvolution, WeightsThatChange) {
  ForSeeds(80, [](Trial& t) {
    using enum OpCode;
    const OpCode code = t.OneOf({kConv2D, kDepthwiseConv2D, kConv3D, kFullyConnected});
    const Padding padding = t.OneOf({Padding::kSame, Padding::kValid});
    const Activation activation = t.AnyActivation();
    const auto step = [&] { return t.Int(1, 2); };
    const auto taps = [&] { return t.Int(1, 3); };
    const int32_t channels = code == kDepthwiseConv2D ? t.Int(16, 70) : t.Int(1, 30);
    const int32_t outputs = code == kDepthwiseConv2D ? channels : Channels(t);
    Shape image = {t.Int(1, 2), t.Int(5, 12), t.Int(5, 12), channels};
    Shape shape = {outputs, taps(), taps(), channels};
    Options options = Conv2DOptions{padding, step(), step(), activation, step(), step()};
    if (code == kDepthwiseConv2D) {
      shape[0] = 1;
      options = DepthwiseConv2DOptions{padding, step(), step(), 1, activation, step(), step()};
    } else if (code == kConv3D) {
      image = {image[0], t.Int(5, 6), t.Int(5, 7), t.Int(5, 7), channels};
      shape = {taps(), taps(), taps(), channels, outputs};
      options = Conv3DOptions{padding, step(), step(), step(), activation, step(), step(), step()};
    } else if (code == kFullyConnected) {
      image = {t.OneOf({1, 3, 50}), channels};
      shape = {outputs, channels};
      options = FullyConnectedOptions{.activation = activation};
    }
    const std::vector inputs = {
        t.Input(DType::kFloat32, image), t.Input(DType::kFloat32, shape),
        t.Chance() ? t.Input(DType::kFloat32, {outputs}) : t.Constant(DType::kFloat32, {outputs})};
    t.ExpectAgreement(t.graph.Apply(code, inputs, options), code);
  });
}

}  // namespace
}  // namespace darter::test
