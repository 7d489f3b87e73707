#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <limits>
#include <string>
#include <vector>

#include "cpu/differential.h"
#include "cpu/pointwise_shapes.h"
#include "darter/interpreter.h"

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
  ForSeeds(40, [](Trial& t) {
    const OpCode code = t.OneOf({kAdd, kSub, kMul, kSquaredDifference});
    const DType type = code == kSquaredDifference || t.Chance() ? DType::kInt8 : DType::kUInt8;
    const bool simple = t.Int(0, 2) == 0;
    const auto quantize = [&](int32_t tensor) {
      const float scale = simple ? t.OneOf({0.125F, 0.25F, 0.5F, 0.75F}) : t.Real(0.02F, 0.2F);
      return t.graph.Quantize(tensor, scale, t.Int(0, 255) - (type == DType::kInt8 ? 128 : 0));
    };
    std::vector<std::byte> bytes(256);
    for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<std::byte>(i);
    const std::vector operands = {quantize(t.Input(type, {256, 1}, bytes)),
                                  quantize(t.Input(type, {256}, bytes))};
    const int32_t result = code == kSquaredDifference && t.Chance() ? t.Result(type, 200)
                                                                    : quantize(t.graph.Value(type));
    t.ExpectAgreement(t.Apply(code, operands, result), code);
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

// Large enough for the operators that leave small operands to their reference kernels.
Shape AmpleShape(Trial& t) {
  Shape shape = AnyShape(t, 4);
  if (shape.elements() < 300) shape.back() += 300;
  return shape;
}

template <typename T>
int32_t InputOf(Trial& t, const Shape& shape, const std::function<T()>& draw) {
  std::vector<T> values(shape.elements());
  for (T& value : values) value = draw();
  return t.Input(kDTypeOf<T>, shape, std::as_bytes(std::span(values)));
}

int32_t Bools(Trial& t, const Shape& shape) {
  std::vector<std::byte> values(shape.elements());
  for (std::byte& value : values) value = t.OneOf({std::byte{0}, std::byte{1}});
  return t.Input(DType::kBool, shape, values);
}

int32_t ExtremeFloats(Trial& t, const Shape& shape) {
  return InputOf<float>(t, shape, [&] {
    return t.OneOf({NAN, INFINITY, -INFINITY, 0.0F, -0.0F, 0x1p31F, -0x1p31F, 65520.0F,
                    std::ldexp(t.Real(-1, 1), t.Int(-30, 35)), t.Real(-300, 300)});
  });
}

int32_t ExtremeInts(Trial& t, const Shape& shape) {
  return InputOf<int32_t>(t, shape, [&] {
    return t.OneOf({INT32_MIN, INT32_MAX, -1, t.Int(1, 9), t.Int(-9, -1), t.Int(INT32_MIN, -1),
                    t.Int(1, INT32_MAX)});
  });
}

TEST(PlainMaps, Select) {
  ForSeeds(50, [](Trial& t) {
    using enum DType;
    const DType type = t.OneOf({kInt8, kInt16, kFloat32, kInt64});
    const Shape shape = AmpleShape(t);
    const OpCode code = t.OneOf({kSelect, kSelectV2, kSelectV2});
    const auto part = [&] { return code == kSelectV2 && t.Chance() ? PartOf(t, shape) : shape; };
    const std::vector operands = {Bools(t, part()), t.Input(type, shape), Operand(t, type, part())};
    t.ExpectAgreement(t.Apply(code, operands, t.Result(type)), code, 0);
  });
}

TEST(PlainMaps, Comparisons) {
  ForSeeds(60, [](Trial& t) {
    const OpCode code = t.OneOf({kLess, kLessEqual, kEqual, kNotEqual, kGreater, kGreaterEqual});
    const Shape shape = AmpleShape(t);
    const auto numbers = t.OneOf({ExtremeFloats, ExtremeInts});
    const std::vector operands =
        t.Int(0, 3) == 0 ? std::vector{t.Input(DType::kInt8, shape), t.Constant(DType::kInt8, {})}
                         : std::vector{numbers(t, shape), numbers(t, PartOf(t, shape))};
    t.ExpectAgreement(t.Apply(code, operands, t.Result(DType::kBool)), code);
  });
}

// Few values and scales in simple ratios give many ties.
TEST(PlainMaps, QuantizedComparisons) {
  ForSeeds(80, [](Trial& t) {
    const OpCode code = t.OneOf({kLess, kLessEqual, kEqual, kNotEqual, kGreater, kGreaterEqual});
    const DType type = t.OneOf({DType::kInt8, DType::kUInt8, DType::kInt16, DType::kInt16});
    const float step = t.OneOf({0.1F, 0.1F, 1e-37F, 1e35F});
    const auto operand = [&](const Shape& shape) {
      const int32_t x =
          type == DType::kInt16 && t.Chance()
              ? InputOf<int16_t>(t, shape, [&] { return static_cast<int16_t>(t.Int(-4, 4)); })
              : t.Input(type, shape);
      return t.graph.Quantize(x, step * t.OneOf({1.0F, 1.0F, 2.0F, 1.0000001F}),
                              t.OneOf({0, 0, 1}));
    };
    const Shape shape = AmpleShape(t);
    t.ExpectAgreement(
        t.Apply(code, {operand(shape), operand(PartOf(t, shape))}, t.Result(DType::kBool)), code);
  });
}

TEST(PlainMaps, Casts) {
  ForSeeds(30, [](Trial& t) {
    using enum DType;
    const Shape shape = AmpleShape(t);
    const auto cast = [&](int32_t x, DType to) { return t.Apply(kCast, {x}, t.graph.Value(to)); };
    const int32_t floats = ExtremeFloats(t, shape);
    const int32_t ints = ExtremeInts(t, shape);
    t.graph.Output(cast(floats, t.OneOf({kInt8, kUInt8, kInt16, kInt32})));
    t.graph.Output(cast(ints, t.OneOf({kFloat32, kInt64})));
    t.graph.Output(cast(t.Input(kInt64, shape), kInt32));
    t.graph.Output(cast(Bools(t, shape), kFloat32));
    t.ExpectAgreement(cast(cast(floats, kFloat16), kFloat32), kCast, 0);
  });
}

TEST(PlainMaps, ArithmeticOfInt32) {
  ForSeeds(48, [](Trial& t) {
    const OpCode code = t.OneOf({kAdd, kSub, kMul, kDiv, kFloorDiv, kFloorMod});
    const Shape shape = AmpleShape(t);
    t.ExpectAgreement(
        t.graph.Apply(code, {ExtremeInts(t, shape), ExtremeInts(t, PartOf(t, shape))}), code);
  });
}

TEST(PlainMaps, SumsOfMany) {
  ForSeeds(20, [](Trial& t) {
    const DType type = t.OneOf({DType::kFloat32, DType::kInt32});
    const Shape shape = AnyShape(t);
    std::vector terms = {t.Input(type, shape)};
    for (int i = t.Int(1, 5); i > 0; --i) terms.push_back(Operand(t, type, shape));
    t.ExpectAgreement(t.graph.Apply(kAddN, terms), kAddN, 0);
  });
}

TEST(Division, OfQuantizedIntegers) {
  ForSeeds(60, [](Trial& t) {
    const DType type = t.OneOf({DType::kInt8, DType::kUInt8, DType::kInt16});
    const Shape shape = AnyShape(t, 4);
    const Shape part = t.Chance() ? shape : PartOf(t, shape);
    // Odd numbers differ from an even zero point.
    std::vector<std::byte> bytes(part.elements() * BitsOf(type) / 8);
    for (std::byte& byte : bytes) byte = static_cast<std::byte>(t.Int(0, 255) | 1);
    const int32_t divisor = t.graph.Quantize(t.Input(type, part, bytes), t.Real(0.001F, 0.1F),
                                             type == DType::kInt16 ? 0 : 2 * t.Int(0, 60));
    const int32_t result = t.Result(type, t.OneOf({4.0F, 0.3F, 0.01F, 1e-4F, 1e-11F, 1e7F}));
    t.ExpectAgreement(t.Apply(kDiv, {t.Input(type, shape), divisor}, result, OptionsFor(t, kDiv)),
                      kDiv);
  });
}

TEST(Division, ByZeroIsAnError) {
  for (const OpCode code : {kDiv, kFloorDiv, kFloorMod}) {
    GraphBuilder builder;
    SubgraphBuilder graph = builder.main();
    const int32_t x = graph.Input(DType::kInt32, {100});
    graph.Output(graph.Apply(code, {x, graph.Apply(kSub, {x, x})}));
    Result<Interpreter> interpreter = Interpreter::Create(*Model::FromGraph(builder.Build()), {});
    ASSERT_TRUE(interpreter->main().Allocate().ok());
    const std::string message(interpreter->main().Invoke().message());
    EXPECT_NE(message.find("element 0 of the divisor is zero"), std::string::npos) << message;
  }
}

// As with the curves, the exact result is folded from constants.
TEST(Powers, AreWithinOneLastPlace) {
  ForSeeds(40, [](Trial& t) {
    const bool whole = t.Chance();
    const int most_bits = t.OneOf({0, 4, 12});
    const Shape shape = {501};
    const Shape part = whole || t.Chance() ? Shape{} : shape;
    std::vector<float> bases(shape.elements());
    std::vector<float> exponents(part.elements());
    for (float& base : bases) {
      base = std::ldexp(t.Real(0.5F, 2), t.Int(-most_bits, most_bits));
      if (whole && t.Chance()) base = -base;
    }
    for (float& exponent : exponents) {
      exponent = whole ? static_cast<float>(t.Int(-2, 9)) : t.Real(-9, 9);
    }
    const auto bytes = std::as_bytes(std::span(bases));
    const int32_t y = t.graph.Constant(DType::kFloat32, part, std::as_bytes(std::span(exponents)));
    const int32_t fast = t.graph.Apply(kPow, {t.Input(DType::kFloat32, shape, bytes), y});
    const int32_t exact = t.graph.Apply(kPow, {t.graph.Constant(DType::kFloat32, shape, bytes), y});
    t.ExpectAgreement(t.graph.Apply(kDiv, {fast, exact}), kPow, 0x1p-23F);
  });
}

// Each base fills whole vectors, so that no other sends it to the C library.
TEST(Powers, AtSpecialValues) {
  for (const float exponent :
       {0.0F, 1.0F, 3.0F, 16.0F, -1.0F, 0.01F, -0.5F, 1e30F, INFINITY, NAN}) {
    SCOPED_TRACE(exponent);
    Trial t(0);
    const auto apply = [&](float base) {
      return t.graph.Apply(kPow, {InputOf<float>(t, {16}, [&] { return base; }),
                                  t.graph.Constant<float>({}, {exponent})});
    };
    for (const float base : SpecialFloats()) t.graph.Output(apply(base));
    t.ExpectAgreement(apply(1), kPow, 0x1p-23F);
  }
}

TEST(Waves, AreWithinTwoLastPlacesForAnyAngle) {
  ForSeeds(24, [](Trial& t) {
    const int most_bits = t.OneOf({2, 8, 13, 24, 40});
    const int32_t x = t.Int(0, 5) == 0 ? ExtremeFloats(t, {100}) : InputOf<float>(t, {1001}, [&] {
      return std::ldexp(t.Real(-1, 1), t.Int(0, most_bits));
    });
    const OpCode code = t.OneOf({kSin, kCos});
    t.ExpectAgreement(t.graph.Apply(code, {x}), code, 0x1.1p-23F);
  });
}

}  // namespace
}  // namespace darter::test
