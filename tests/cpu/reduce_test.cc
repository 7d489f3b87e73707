#include <gtest/gtest.h>

#include <cmath>
#include <string>
#include <vector>

#include "cpu/differential.h"
#include "cpu/pointwise_shapes.h"

namespace darter::test {
namespace {

using enum OpCode;

void ExpectReduction(Trial& t, int32_t x, DType type, std::span<const int32_t> axes) {
  const OpCode code = t.OneOf({kMean, kMean, kSum, kReduceMax, kReduceMin});
  const std::vector operands = {x, t.graph.Constant({static_cast<int32_t>(axes.size())}, axes)};
  const ReducerOptions options{.keep_dims = t.Chance()};
  const int32_t result =
      code == kMean || code == kSum
          ? t.Apply(code, operands, t.Result(type, code == kSum ? 60 : 2), options)
          : t.graph.Apply(code, operands, options);
  t.ExpectAgreement(result, code);
}

class Reductions : public testing::TestWithParam<DType> {};
INSTANTIATE_TEST_SUITE_P(Cpu, Reductions,
                         testing::Values(DType::kFloat32, DType::kInt8, DType::kUInt8,
                                         DType::kInt16),
                         [](const auto& info) { return std::string(Name(info.param)); });

TEST_P(Reductions, OverAnyAxes) {
  ForSeeds(100, [](Trial& t) {
    const Shape shape = AnyShape(t);
    std::vector<int32_t> axes = {t.Int(0, shape.rank() - 1)};
    for (int more = t.Int(0, 2); more > 0; --more) axes.push_back(t.Int(0, shape.rank() - 1));
    ExpectReduction(t, t.Input(GetParam(), shape), GetParam(), axes);
  });
}

TEST_P(Reductions, OverImages) {
  ForSeeds(12, [](Trial& t) {
    const Shape shape =
        t.OneOf<Shape>({{1, 7, 7, 2100}, {2, 9, 130, t.Int(1, 20)}, {1, 40, 40, 33}});
    const int32_t axes[] = {1, 2};
    ExpectReduction(t, t.Input(GetParam(), shape), GetParam(), axes);
  });
}

// Sums of bytes are kept in 16 bits for a while.
TEST(ByteReductions, SumManyExtremes) {
  ForSeeds(12, [](Trial& t) {
    const DType type = t.OneOf({DType::kInt8, DType::kUInt8});
    const Shape shape = {t.Int(257, 600), t.OneOf({1, 3, 70, 300})};
    const std::vector bytes(shape.elements(), static_cast<std::byte>(t.OneOf({0x7F, 0x80, 0xFF})));
    const int32_t x = t.graph.Quantize(t.Input(type, shape, bytes), 0.01F, 5);
    t.ExpectAgreement(t.Apply(kMean, {x, t.Ints({1}, {0})}, t.Result(type, 4)), kMean);
  });
}

TEST(FloatReductions, ProductsKeepTheirOrder) {
  ForSeeds(40, [](Trial& t) {
    const Shape shape = AnyShape(t);
    const int32_t x = t.Input(DType::kFloat32, shape, t.OneOf({2.7F, 2.7F, 100.0F}));
    const int32_t axis = t.Ints({1}, {t.Int(0, shape.rank() - 1)});
    t.ExpectAgreement(t.graph.Apply(kReduceProd, {x, axis}), kReduceProd, 0);
  });
}

TEST_P(Reductions, PositionsOfExtremes) {
  ForSeeds(80, [](Trial& t) {
    const Shape shape = AnyShape(t);
    const int32_t axis = t.Chance() ? shape.rank() - 1 : t.Int(0, shape.rank() - 1);
    int32_t x = t.Input(GetParam(), shape);
    if (t.Chance()) x = t.graph.Apply(kRelu0To1, {x});  // For ties.
    const OpCode code = t.OneOf({kArgMax, kArgMin});
    const DType type = t.OneOf({DType::kInt32, DType::kInt64});
    t.ExpectAgreement(t.Apply(code, {x, t.Ints({}, {axis})}, t.Result(type)), code);
  });
}

TEST_P(Reductions, Softmax) {
  ForSeeds(50, [](Trial& t) {
    const DType type = GetParam();
    const Shape shape = t.Int(0, 9) == 0 ? Shape{3, t.Int(700, 5000)} : AnyShape(t);
    const int32_t x = t.Input(type, shape, t.OneOf({1.0F, 8.0F, 100.0F}));
    int32_t result = 0;
    if (type == DType::kFloat32) {
      result = t.Result(type);
    } else if (type == DType::kInt16) {
      result = t.graph.Quantize(t.graph.Value(type), 0x1p-15F);
    } else if (t.Chance()) {
      result = t.graph.Quantize(t.graph.Value(DType::kInt16), 0x1p-16F, INT16_MIN);
    } else {
      result = t.graph.Quantize(t.graph.Value(type), 0x1p-8F, type == DType::kInt8 ? INT8_MIN : 0);
    }
    const OpCode code = type == DType::kFloat32 && t.Chance() ? kLogSoftmax : kSoftmax;
    const Options options =
        code == kSoftmax ? SoftmaxOptions{.beta = t.OneOf({1.0F, 0.3F})} : Options();
    t.ExpectAgreement(t.Apply(code, {x}, result, options), code);
  });
}

TEST(ByteReductions, LogSoftmax) {
  ForSeeds(60, [](Trial& t) {
    const DType type = t.OneOf({DType::kInt8, DType::kUInt8});
    const Shape shape = t.Int(0, 9) == 0 ? Shape{3, t.Int(700, 9000)} : AnyShape(t);
    const int32_t x = t.Input(type, shape, t.OneOf({1e-9F, 0.01F, 1.0F, 8.0F, 100.0F, 1e5F}));
    const int32_t result =
        t.graph.Quantize(t.graph.Value(type), 0x1p-4F, type == DType::kInt8 ? 127 : 255);
    t.ExpectAgreement(t.Apply(kLogSoftmax, {x}, result), kLogSoftmax);
  });
}

TEST_P(Reductions, TopK) {
  ForSeeds(30, [](Trial& t) {
    const Shape shape = {t.Int(1, 5), t.OneOf({t.Int(64, 200), t.Int(64, 5000)})};
    std::vector<float> values(shape.elements());
    for (float& value : values) {
      value = t.OneOf({NAN, -INFINITY, 0.0F, -0.0F, t.Real(-2, 0), t.Real(-2, 0.1F)});
    }
    const int32_t x = GetParam() == DType::kFloat32 && t.Chance()
                          ? t.Input(GetParam(), shape, std::as_bytes(std::span(values)))
                          : t.Input(GetParam(), shape);
    const int32_t k = t.OneOf({1, t.Int(1, 64), t.Int(1, shape[1]), shape[1]});
    const std::vector outputs = {t.Result(GetParam()), t.Result(DType::kInt32)};
    t.graph.AddNode(kTopkV2, {x, t.Ints({}, {k})}, outputs);
    t.graph.Output(outputs[1]);
    t.ExpectAgreement(outputs[0], kTopkV2, 0);
  });
}

TEST(FloatReductions, WithNanAndInfinities) {
  ForSeeds(80, [](Trial& t) {
    const Shape shape = {t.Int(1, 20), t.Int(1, 20)};
    const int rarity = t.OneOf({1, 20});
    std::vector<float> values(shape.elements());
    for (float& value : values) {
      value = t.Int(1, rarity) == 1 ? t.OneOf({NAN, NAN, INFINITY, -INFINITY}) : t.Real(-2, 2);
    }
    const int32_t x = t.Input(DType::kFloat32, shape, std::as_bytes(std::span(values)));
    const int32_t axes[] = {t.Int(0, 1)};
    for (const OpCode code : {kArgMax, kArgMin}) {
      t.graph.Output(t.Apply(code, {x, t.Ints({}, {axes[0]})}, t.Result(DType::kInt32)));
    }
    t.graph.Output(t.graph.Apply(kSoftmax, {x}, SoftmaxOptions{.beta = 1}));
    t.graph.Output(t.graph.Apply(kLogSoftmax, {x}));
    t.graph.Output(t.graph.Apply(kL2Normalization, {x}));
    ExpectReduction(t, x, DType::kFloat32, axes);
  });
}

TEST(FloatReductions, L2Normalization) {
  ForSeeds(30, [](Trial& t) {
    const int32_t x = t.Input(DType::kFloat32, AnyShape(t), t.OneOf({2.0F, 1e-7F}));
    t.ExpectAgreement(t.graph.Apply(kL2Normalization, {x}), kL2Normalization);
  });
}

}  // namespace
}  // namespace darter::test
