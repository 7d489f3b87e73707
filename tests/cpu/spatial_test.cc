#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "cpu/differential.h"

namespace darter::test {
namespace {

Shape ImageShape(Trial& t, int32_t least = 1) {
  return {t.OneOf({1, 1, 2}), t.Int(least, 20), t.Int(least, 20),
          t.Chance() ? t.Int(1, 5) : t.Int(1, 70)};
}

class Spatial : public testing::TestWithParam<DType> {};
INSTANTIATE_TEST_SUITE_P(Cpu, Spatial,
                         testing::Values(DType::kFloat32, DType::kInt8, DType::kUInt8),
                         [](const auto& info) { return std::string(Name(info.param)); });

TEST_P(Spatial, Pools) {
  ForSeeds(80, [](Trial& t) {
    const Shape shape = ImageShape(t);
    const bool global = t.Int(0, 3) == 0;
    const Pool2DOptions options{.padding = t.OneOf({Padding::kSame, Padding::kValid}),
                                .stride_w = t.Int(1, 3),
                                .stride_h = t.Int(1, 3),
                                .filter_w = global ? shape[2] : t.Int(1, std::min(shape[2], 5)),
                                .filter_h = global ? shape[1] : t.Int(1, std::min(shape[1], 5)),
                                .activation = t.AnyActivation()};
    const OpCode code = t.OneOf({OpCode::kMaxPool2D, OpCode::kAveragePool2D});
    const bool fits_int16 =
        code == OpCode::kMaxPool2D || options.filter_w * options.filter_h <= 256;
    const DType type = fits_int16 && t.Int(0, 3) == 0 ? DType::kInt16 : GetParam();
    t.ExpectAgreement(t.graph.Apply(code, {t.Input(type, shape)}, options), code);
  });
}

TEST_P(Spatial, Resizes) {
  ForSeeds(100, [](Trial& t) {
    const Shape shape = ImageShape(t);
    const int32_t width = t.Chance() ? shape[2] * t.Int(1, 4) : t.Int(1, 50);
    const DType type = t.Int(0, 3) == 0 ? DType::kInt16 : GetParam();
    const std::vector operands = {t.Input(type, shape), t.Ints({2}, {t.Int(1, 50), width})};
    const int mode = t.Int(0, 2);
    const OpCode code = t.OneOf({OpCode::kResizeBilinear, OpCode::kResizeNearestNeighbor});
    const Options options = code == OpCode::kResizeBilinear
                                ? Options(ResizeBilinearOptions{.align_corners = mode == 1,
                                                                .half_pixel_centers = mode == 2})
                                : ResizeNearestNeighborOptions{.align_corners = mode == 1,
                                                               .half_pixel_centers = mode == 2};
    t.ExpectAgreement(t.graph.Apply(code, operands, options), code);
  });
}

TEST(CpuUnpool, PutsMaximaBack) {
  ForSeeds(30, [](Trial& t) {
    const int32_t height = t.Int(1, 3);
    const int32_t width = t.Int(1, 3);
    const Shape pooled = ImageShape(t);
    const int32_t input =
        t.Input(DType::kFloat32, {pooled[0], pooled[1] * height, pooled[2] * width, pooled[3]});
    const std::vector outputs = {t.Result(DType::kFloat32), t.Result(DType::kFloat32)};
    const std::vector result = {t.Result(DType::kFloat32)};
    const int32_t fields[10] = {1, width, height, width, height};  // TfLitePoolParams, with SAME.
    const std::span options(reinterpret_cast<const uint8_t*>(fields), sizeof(fields));
    t.graph.AddNode({.custom_name = "MaxPoolingWithArgmax2D",
                     .inputs = std::span(&input, 1),
                     .outputs = outputs,
                     .custom_options = options});
    t.graph.AddNode({.custom_name = "MaxUnpooling2D",
                     .inputs = outputs,
                     .outputs = result,
                     .custom_options = options});
    if (t.Chance()) t.graph.Output(outputs[1]);
    t.ExpectAgreement(result[0], OpCode::kCustom, 0);
  });
}

TEST_P(Spatial, Pads) {
  ForSeeds(60, [](Trial& t) {
    const OpCode code = t.OneOf({OpCode::kPad, OpCode::kMirrorPad});
    const auto margin = [&] { return t.Int(0, 3); };
    const int32_t deep = code == OpCode::kPad ? t.Int(0, 9) : 0;
    const int32_t margins =
        t.Ints({4, 2}, {0, 0, margin(), margin(), margin(), margin(), deep / 4, deep});
    const MirrorPadOptions options{t.OneOf({MirrorPadMode::kReflect, MirrorPadMode::kSymmetric})};
    const int32_t input = t.Input(GetParam(), ImageShape(t, 4));
    t.ExpectAgreement(
        t.graph.Apply(code, {input, margins}, code == OpCode::kPad ? Options() : options), code);
  });
}

TEST_P(Spatial, Slices) {
  ForSeeds(60, [](Trial& t) {
    const Shape shape = t.Chance() ? ImageShape(t, 4) : Shape{2, 20, 20, t.Int(300, 400)};
    const int32_t begin = t.Ints({4}, {0, t.Int(0, 2), t.Int(0, 2), t.Int(0, shape[3] - 1)});
    const int32_t end = t.Ints({4}, {shape[0], t.Int(3, 20), t.Int(3, 20), shape[3]});
    const int32_t steps = t.Ints({4}, {1, t.Int(1, 3), t.Int(1, 3), 1});
    t.ExpectAgreement(
        t.graph.Apply(OpCode::kStridedSlice, {t.Input(GetParam(), shape), begin, end, steps}),
        OpCode::kStridedSlice);
  });
}

TEST_P(Spatial, MovesBlocksToAndFromChannels) {
  ForSeeds(30, [](Trial& t) {
    const int32_t block = t.Int(1, 4);
    const Shape shape{t.Int(1, 2), block * t.Int(1, 9), block * t.Int(1, 9), t.Int(16, 40)};
    const int32_t deep = t.graph.Apply(OpCode::kSpaceToDepth, {t.Input(GetParam(), shape)},
                                       SpaceToDepthOptions{block});
    if (t.Chance()) return t.ExpectAgreement(deep, OpCode::kSpaceToDepth);
    t.ExpectAgreement(t.graph.Apply(OpCode::kDepthToSpace, {deep}, DepthToSpaceOptions{block}),
                      OpCode::kDepthToSpace);
  });
}

TEST_P(Spatial, JoinsChannels) {
  ForSeeds(40, [](Trial& t) {
    Shape shape = ImageShape(t, t.OneOf({1, 20}));
    std::vector<int32_t> inputs = {t.Input(GetParam(), shape)};
    for (int i = t.Int(1, 3); i > 0; --i) {
      shape[3] = t.Int(1, 40);
      inputs.push_back(t.Input(GetParam(), shape));
      t.graph.info(inputs.back()).tensor.quantization = t.graph.info(inputs[0]).tensor.quantization;
    }
    t.ExpectAgreement(
        t.graph.Apply(OpCode::kConcatenation, inputs, ConcatenationOptions{.axis = 3}),
        OpCode::kConcatenation);
  });
}

}  // namespace
}  // namespace darter::test
