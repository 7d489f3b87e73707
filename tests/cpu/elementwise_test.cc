#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <string>
#include <vector>

#include "cpu/differential.h"
#include "cpu/pointwise_shapes.h"

namespace darter::test {
namespace {

using enum OpCode;

Options OptionsFor(Trial& t, OpCode code) {
  switch (code) {
    case kAdd:
      return AddOptions{.activation = t.AnyActivation()};
    case kSub:
      return SubOptions{.activation = t.AnyActivation()};
    case kMul:
      return MulOptions{.activation = t.AnyActivation()};
    case kDiv:
      return DivOptions{.activation = t.AnyActivation()};
    case kLeakyRelu:
      return LeakyReluOptions{.alpha = t.Real(-1, 2)};
    case kGelu:
      return GeluOptions{.approximate = t.Chance()};
    default:
      return {};
  }
}

// Stretched along some axes, and without some of the first.
Shape PartOf(Trial& t, Shape shape) {
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (t.Chance()) shape[axis] = 1;
  }
  return shape.slice(t.Chance() ? 0 : t.Int(0, shape.rank()), shape.rank());
}

int32_t Operand(Trial& t, DType type, const Shape& shape) {
  const float range = t.OneOf({2.0F, 2.0F, 0.1F, 9.0F});
  return t.Chance() ? t.Constant(type, shape, range) : t.Input(type, shape, range);
}

class Elementwise : public testing::TestWithParam<DType> {};
INSTANTIATE_TEST_SUITE_P(Cpu, Elementwise,
                         testing::Values(DType::kFloat32, DType::kInt8, DType::kUInt8,
                                         DType::kInt16),
                         [](const auto& info) { return std::string(Name(info.param)); });

TEST_P(Elementwise, BinaryOperatorsBroadcast) {
  ForSeeds(150, [](Trial& t) {
    const DType type = GetParam();
    OpCode code = t.OneOf({kAdd, kAdd, kSub, kMul, kMul, kMaximum, kMinimum, kPrelu});
    if (t.Int(0, 7) == 0 && (type == DType::kFloat32 || type == DType::kInt8))
      code = kSquaredDifference;
    if (t.Int(0, 7) == 0 && type == DType::kFloat32) code = kDiv;
    const Shape shape = AnyShape(t, 4);
    std::vector operands = {t.Input(type, t.Int(0, 3) == 0 ? PartOf(t, shape) : shape),
                            Operand(t, type, t.Int(0, 3) == 0 ? shape : PartOf(t, shape))};
    if (t.Chance()) std::swap(operands[0], operands[1]);
    const int32_t result = t.Result(type, t.OneOf({4.0F, 4.0F, 0.3F, 1e-3F, 1e-11F, 1e7F}));
    t.ExpectAgreement(t.Apply(code, operands, result, OptionsFor(t, code)), code, 0);
  });
}

TEST_P(Elementwise, LongRowsAreSharedBetweenThreads) {
  ForSeeds(6, [](Trial& t) {
    const int32_t channels = t.OneOf({3, 16, 700});
    const Shape shape = {1, 1, 60000 / channels, channels};
    const int32_t other = t.Input(GetParam(), t.OneOf<Shape>({shape, {channels}, {1}}));
    t.ExpectAgreement(t.Apply(kMul, {t.Input(GetParam(), shape), other}, t.Result(GetParam())),
                      kMul, 0);
  });
}

TEST_P(Elementwise, Conversions) {
  ForSeeds(40, [](Trial& t) {
    const DType to = GetParam();
    const bool real = to == DType::kFloat32;
    const DType from = real || t.Chance() ? t.OneOf({DType::kInt8, DType::kUInt8, DType::kInt16})
                                          : DType::kFloat32;
    const OpCode code = real ? t.OneOf({kDequantize, kCast}) : kQuantize;
    t.ExpectAgreement(
        t.Apply(code, {t.Input(from, AnyShape(t))}, t.Result(to, t.OneOf({2.0F, 0.5F, 50.0F}))),
        code, 0);
  });
}

// Scales in simple ratios put many results on a rounding boundary, and others put a few near one.
TEST(ByteArithmetic, IsExactForEveryPairOfBytes) {
  ForSeeds(24, [](Trial& t) {
    const DType type = t.OneOf({DType::kInt8, DType::kUInt8});
    const bool simple = t.Int(0, 2) == 0;
    const auto quantize = [&](int32_t tensor) {
      const float scale = simple ? t.OneOf({0.125F, 0.25F, 0.5F, 0.75F}) : t.Real(0.02F, 0.2F);
      return t.graph.Quantize(tensor, scale, t.Int(0, 255) - (type == DType::kInt8 ? 128 : 0));
    };
    std::vector<std::byte> bytes(256);
    for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<std::byte>(i);
    const OpCode code = t.OneOf({kAdd, kSub, kMul});
    const std::vector operands = {quantize(t.Input(type, {256, 1}, bytes)),
                                  quantize(t.Input(type, {256}, bytes))};
    t.ExpectAgreement(t.Apply(code, operands, quantize(t.graph.Value(type))), code);
  });
}

// Each boundary between two steps, and the floats on either side of it.
TEST(ByteArithmetic, QuantizeIsExactAroundEveryBoundary) {
  ForSeeds(12, [](Trial& t) {
    const DType type = t.OneOf({DType::kInt8, DType::kUInt8});
    const float scale = t.Real(1, 2) * t.OneOf({1e-36F, 1e-2F, 1e-2F, 1.0F, 1e33F});
    const int32_t zero = t.Int(0, 255);
    // Alone among safe values, so that no neighbour sends a vector to the exact kernel.
    constexpr int32_t kApart = 64;
    std::vector<float> values(size_t{258} * kApart);
    for (int32_t step = 0; step < 258; ++step) {
      const float off = t.Real(-1, 1) * t.OneOf({0.0F, 3e-5F, 4e-4F});
      values[step * kApart + t.Int(0, kApart - 1)] =
          (static_cast<float>(step - zero) - 1.5F + off) * scale;
    }
    const int32_t x = t.Input(DType::kFloat32, {258, kApart}, std::as_bytes(std::span(values)));
    const int32_t result =
        t.graph.Quantize(t.graph.Value(type), scale, zero - (type == DType::kInt8 ? 128 : 0));
    t.ExpectAgreement(t.Apply(kQuantize, {x}, result), kQuantize);
  });
}

int32_t UnaryStep(Trial& t, int32_t x, DType type) {
  const OpCode code =
      t.OneOf({kRelu, kRelu6, kLeakyRelu, kHardSwish, kGelu, kQuantize, kAdd, kMul});
  std::vector operands = {x};
  if (code == kAdd || code == kMul) operands.push_back(t.Constant(type, {}));
  return t.Apply(code, operands, t.Result(type), OptionsFor(t, code));
}

TEST(Tables, StandForChainsAndBranches) {
  ForSeeds(60, [](Trial& t) {
    const DType type = t.OneOf({DType::kInt8, DType::kUInt8});
    const int32_t input = t.Input(type, AnyShape(t));
    int32_t x = input;
    for (int steps = t.Int(0, 3); steps > 0; --steps) x = UnaryStep(t, x, type);
    if (t.Int(0, 3) == 0) t.graph.Output(x = UnaryStep(t, x, type));
    if (t.Chance()) x = t.Apply(kMul, {x, input}, t.Result(type));
    const int32_t real = t.Apply(kDequantize, {x}, t.Result(DType::kFloat32));
    const DType to = t.OneOf({DType::kInt8, DType::kUInt8});
    t.ExpectAgreement(t.Apply(kQuantize, {t.graph.Apply(kSin, {real})}, t.Result(to, 1)), kSin);
  });
}

TEST(Tables, ThatOnlyShiftAndClamp) {
  ForSeeds(40, [](Trial& t) {
    const auto quantize = [&](int32_t tensor) {
      const bool is_signed = t.graph.info(tensor).tensor.type == DType::kInt8;
      return t.graph.Quantize(tensor, 0.125F,
                              t.OneOf({0, 128, t.Int(0, 255)}) - (is_signed ? 128 : 0));
    };
    int32_t x = quantize(t.Input(t.OneOf({DType::kInt8, DType::kUInt8}), AnyShape(t)));
    if (t.Chance()) x = t.graph.Apply(kRelu6, {x});
    const int32_t result = quantize(t.graph.Value(t.OneOf({DType::kInt8, DType::kUInt8})));
    t.ExpectAgreement(t.Apply(kQuantize, {x}, result), kQuantize);
  });
}

TEST(Tables, OfSixteenBits) {
  ForSeeds(3, [](Trial& t) {
    const int32_t x = UnaryStep(t, t.Input(DType::kInt16, {130, 257}), DType::kInt16);
    t.ExpectAgreement(t.Apply(kGelu, {x}, t.Result(DType::kInt16)), kGelu);
  });
}

constexpr OpCode kFloatUnary[] = {kAbs,      kNeg,   kSquare,   kSqrt,      kRsqrt,
                                  kFloor,    kCeil,  kRound,    kExp,       kLog,
                                  kLogistic, kTanh,  kElu,      kGelu,      kHardSwish,
                                  kRelu,     kRelu6, kRelu0To1, kReluN1To1, kLeakyRelu};

TEST(FloatMaps, UnaryOperators) {
  for (const OpCode code : kFloatUnary) {
    SCOPED_TRACE(Name(code));
    ForSeeds(8, [&](Trial& t) {
      const int32_t x = t.Input(DType::kFloat32, AnyShape(t), t.OneOf({1.0F, 8.0F}));
      t.ExpectAgreement(t.graph.Apply(code, {x}, OptionsFor(t, code)), code, 3e-7F);
    });
  }
}

std::vector<float> SpecialFloats() {
  using Limits = std::numeric_limits<float>;
  std::vector<float> values = {Limits::quiet_NaN()};
  for (const float value :
       {0.0F, 1e-42F, 1e-20F, 0.5F, 2.5F, 15.0F, 87.0F, 88.5F, 200.0F, 1e30F, Limits::infinity()}) {
    values.insert(values.end(), {value, -value});
  }
  return values;
}

// Each value is an output of its own, so that it is judged by its own magnitude.
TEST(FloatMaps, UnaryOperatorsAtSpecialValues) {
  for (const OpCode code : kFloatUnary) {
    SCOPED_TRACE(Name(code));
    ForSeeds(code == kGelu ? 4 : 1, [&](Trial& t) {
      const Options options = OptionsFor(t, code);
      const auto apply = [&](float value) {
        return t.graph.Apply(
            code, {t.Input(DType::kFloat32, {}, std::as_bytes(std::span(&value, 1)))}, options);
      };
      for (const float value : SpecialFloats()) t.graph.Output(apply(value));
      t.ExpectAgreement(apply(1), code, 3e-7F);
    });
  }
}

// Dividing by the exact result, which the backend folds with reference kernels, leaves ones.
TEST(FloatMaps, CurvesKeepTheirRelativeAccuracy) {
  std::vector<float> values;
  values.reserve(1000);
  for (int i = 0; i < 1000; ++i) values.push_back(80 * std::pow(0.98F, static_cast<float>(i)));
  for (const OpCode code : {kExp, kLog, kLogistic, kTanh, kElu}) {
    SCOPED_TRACE(Name(code));
    for (int side = 0; side < 2; ++side) {
      for (float& value : values) value = -value;
      Trial t(0);
      const auto bytes = std::as_bytes(std::span(values));
      const int32_t fast = t.graph.Apply(code, {t.Input(DType::kFloat32, {1000}, bytes)});
      const int32_t exact = t.graph.Apply(code, {t.graph.Constant(DType::kFloat32, {1000}, bytes)});
      t.ExpectAgreement(t.graph.Apply(kDiv, {fast, exact}), code, 4e-7F);
    }
  }
}

TEST(FloatMaps, BinaryOperatorsAndQuantizeAtSpecialValues) {
  const std::vector<float> values = SpecialFloats();
  const auto count = static_cast<int32_t>(values.size());
  for (const OpCode code :
       {kAdd, kSub, kMul, kDiv, kSquaredDifference, kMaximum, kMinimum, kPrelu}) {
    SCOPED_TRACE(Name(code));
    ForSeeds(3, [&](Trial& t) {
      const auto bytes = std::as_bytes(std::span(values));
      const std::vector operands = {t.Input(DType::kFloat32, {count, 1}, bytes),
                                    t.Input(DType::kFloat32, {count}, bytes)};
      const int32_t result = t.graph.Apply(code, operands, OptionsFor(t, code));
      t.graph.Output(
          t.Apply(kQuantize, {result}, t.graph.Quantize(t.graph.Value(DType::kInt8), 1, 3)));
      t.ExpectAgreement(result, code, 0);
    });
  }
}

TEST(FloatMaps, ProductsAndRectifiersJoinSums) {
  ForSeeds(60, [](Trial& t) {
    const Shape shape = AnyShape(t, 5);
    const auto part = [&] { return Operand(t, DType::kFloat32, PartOf(t, shape)); };
    const Shape small = shape.rank() > 4 ? shape.slice(1, 5) : shape;
    const int32_t product = t.graph.Apply(
        kMul, {t.Input(DType::kFloat32, shape), Operand(t, DType::kFloat32, PartOf(t, small))},
        OptionsFor(t, kMul));
    if (t.Int(0, 4) == 0) t.graph.Output(product);
    const int32_t sum = t.graph.Apply(kAdd, {part(), product}, OptionsFor(t, kAdd));
    t.ExpectAgreement(t.graph.Apply(t.OneOf({kRelu, kReluN1To1}), {sum}), kRelu, 0);
  });
}

TEST(ReferenceMaps, RunByRows) {
  ForSeeds(20, [](Trial& t) {
    const Shape shape = {t.Int(1, 2), t.Int(10, 20), t.Int(15, 20), t.Int(15, 20)};
    const int32_t x = t.graph.Apply(kCos, {t.Input(DType::kFloat32, shape)});
    const int32_t other = t.Input(DType::kFloat32, PartOf(t, shape));
    const int32_t less = t.Apply(kLess, {x, other}, t.Result(DType::kBool));
    t.ExpectAgreement(t.Apply(kCast, {less}, t.Result(DType::kFloat64)),
                      t.OneOf({kCos, kLess, kCast}));
  });
}

}  // namespace
}  // namespace darter::test
