// Formulas that converters spell out, and near misses, which must keep their own meaning.

#include <gtest/gtest.h>

#include <utility>
#include <vector>

#include "cpu/differential.h"
#include "cpu/pointwise_shapes.h"

namespace darter::test {
namespace {

using enum OpCode;
constexpr DType kFloat = DType::kFloat32;

int32_t Number(Trial& t, float value) { return t.graph.Constant<float>({}, {value}); }

int32_t Commuted(Trial& t, OpCode code, int32_t a, int32_t b) {
  if (t.Chance()) std::swap(a, b);
  return t.graph.Apply(code, {a, b});
}
int32_t Plus(Trial& t, int32_t a, int32_t b) { return Commuted(t, kAdd, a, b); }
int32_t Times(Trial& t, int32_t a, int32_t b) { return Commuted(t, kMul, a, b); }
int32_t Minus(Trial& t, int32_t a, int32_t b) {
  return t.Chance() ? t.graph.Apply(kSub, {a, b}) : Plus(t, a, t.graph.Apply(kNeg, {b}));
}
int32_t Squared(Trial& t, int32_t x) {
  if (t.Chance()) return t.graph.Apply(kSquare, {x});
  return t.Chance() ? Times(t, x, x) : t.graph.Apply(kPow, {x, Number(t, 2)});
}

// One trial in three strays from its formula, in one of `ways` ways, which count from 1.
int Miss(Trial& t, int ways) { return t.Int(0, 2) == 0 ? t.Int(1, ways) : 0; }

TEST(Patterns, Norms) {
  ForSeeds(150, [](Trial& t) {
    const int miss = Miss(t, 5);
    const int32_t channels = t.Int(4, t.OneOf({12, 300}));
    const Shape shape = miss == 1 ? Shape{channels, channels}
                                  : t.OneOf<Shape>({{t.Int(1, 20), channels}, {2, 3, 5, channels}});
    const int32_t x = Plus(t, t.Input(kFloat, shape), t.Input(kFloat, {channels}));
    const auto average = [&](int32_t values, int32_t axis) {
      return t.graph.Apply(kMean, {values, t.Ints({1}, {axis})}, ReducerOptions{.keep_dims = true});
    };
    const bool centred = miss != 0 || t.Chance();
    const int32_t mean = average(x, miss == 1 ? 0 : -1);
    const int32_t centre = centred ? t.graph.Apply(kSub, {x, mean}) : x;
    const int32_t squares = centred && t.Chance() ? Commuted(t, kSquaredDifference, x, mean)
                                                  : Squared(t, miss == 2 ? x : centre);
    const int32_t variance = Plus(t, average(squares, -1), Number(t, 1e-2F));

    const int32_t gain = miss == 3
                             ? t.Input(kFloat, shape)
                             : t.Constant(kFloat, t.OneOf<Shape>({{channels}, {channels}, {}}));
    const int32_t bias = t.Constant(kFloat, miss == 4 ? shape : Shape{channels});
    int32_t y = 0;
    if (centred && t.Chance()) {
      const int32_t root = t.graph.Apply(kRsqrt, {variance});
      const int32_t factor = Times(t, root, gain);
      y = Plus(t, Times(t, x, factor), Minus(t, bias, Times(t, mean, miss == 5 ? root : factor)));
    } else {
      y = t.Chance() ? Times(t, centre, t.graph.Apply(kRsqrt, {variance}))
                     : t.graph.Apply(kDiv, {centre, t.graph.Apply(kSqrt, {variance})});
      if (t.Chance()) y = Times(t, y, gain);
      if (t.Chance()) y = Plus(t, y, bias);
    }
    if (miss == 0) t.ExpectStep(centred ? "layer norm" : "RMS norm");
    if (t.Int(0, 5) == 0) t.graph.Output(variance);
    t.ExpectAgreement(y, kMean);
  });
}

TEST(Patterns, Gates) {
  ForSeeds(100, [](Trial& t) {
    const int miss = Miss(t, 4);
    const int32_t x = t.Input(kFloat, AnyShape(t), 6);
    int32_t inner = x;
    if (t.Chance()) {
      const int32_t cube =
          t.Chance() ? Times(t, Squared(t, x), x) : t.graph.Apply(kPow, {x, Number(t, 3)});
      inner = Plus(t, x, Times(t, miss == 1 ? Squared(t, x) : cube, Number(t, 0.044715F)));
    }
    if (t.Chance()) inner = Times(t, inner, Number(t, t.Real(-2, 2)));
    if (miss == 2) inner = Plus(t, inner, Number(t, 1));
    const int32_t gated = miss == 3 ? t.graph.Apply(kRelu, {x}) : x;
    int32_t y = 0;
    if (t.Chance()) {
      y = Times(t, gated, t.graph.Apply(kLogistic, {inner}));
    } else {
      const int32_t gate = Plus(t, t.graph.Apply(kTanh, {inner}), Number(t, miss == 4 ? 2 : 1));
      y = t.Chance() ? Times(t, Times(t, gated, Number(t, 0.5F)), gate)
                     : t.graph.Apply(kDiv, {Times(t, gated, gate), Number(t, 2)});
    }
    if (miss == 0) t.ExpectStep("gate");
    t.ExpectAgreement(y, kMul);
  });
}

TEST(Patterns, QuantizeGoesBeforeCopies) {
  ForSeeds(40, [](Trial& t) {
    const Shape shape = {t.Int(1, 2), t.Int(3, 9), t.Int(3, 9), t.Int(1, 9)};
    int32_t x = t.Apply(kDequantize, {t.Input(DType::kInt8, shape)}, t.Result(kFloat));
    if (t.Chance())
      x = t.graph.Apply(kResizeNearestNeighbor, {x, t.Ints({2}, {t.Int(9, 20), t.Int(9, 20)})});
    const bool watched = t.Int(0, 3) == 0;
    if (watched) t.graph.Output(x);
    x = t.graph.Apply(kMirrorPad, {x, t.Ints({4, 2}, {0, 0, 1, 2, 2, 1, 0, 0})});
    if (t.Chance()) x = t.graph.Apply(kTranspose, {x, t.Ints({4}, {0, 3, 1, 2})});
    if (!watched) t.ExpectStep("DEQUANTIZE+QUANTIZE");
    t.ExpectAgreement(t.Apply(kQuantize, {x}, t.Result(t.OneOf({DType::kInt8, DType::kUInt8}))),
                      kQuantize);
  });
}

}  // namespace
}  // namespace darter::test
