// LOGISTIC and TANH.

#include <algorithm>
#include <cmath>
#include <optional>

#include "ops/elementwise/fixed_math.h"
#include "ops/elementwise/unary.h"

namespace darter::ops {
namespace {

template <typename Libm>
float Logistic(float x) {
  return 1 / (1 + static_cast<float>(std::exp(Libm{-x})));
}

template <typename Libm>
float Tanh(float x) {
  return static_cast<float>(std::tanh(Libm{x}));
}

// The knots that define both functions for int16: 65536 * logistic(i / 24), some of them raised by
// up to one so that the chords straddle the curve.
constexpr uint16_t kKnots[256] = {
    32768, 33451, 34133, 34813, 35493, 36169, 36843, 37513, 38180, 38841, 39498, 40149, 40794,
    41432, 42064, 42688, 43304, 43912, 44511, 45102, 45683, 46255, 46817, 47369, 47911, 48443,
    48964, 49475, 49975, 50464, 50942, 51409, 51865, 52311, 52745, 53169, 53581, 53983, 54374,
    54755, 55125, 55485, 55834, 56174, 56503, 56823, 57133, 57433, 57724, 58007, 58280, 58544,
    58800, 59048, 59288, 59519, 59743, 59959, 60168, 60370, 60565, 60753, 60935, 61110, 61279,
    61441, 61599, 61750, 61896, 62036, 62172, 62302, 62428, 62549, 62666, 62778, 62886, 62990,
    63090, 63186, 63279, 63368, 63454, 63536, 63615, 63691, 63765, 63835, 63903, 63968, 64030,
    64090, 64148, 64204, 64257, 64308, 64357, 64405, 64450, 64494, 64536, 64576, 64614, 64652,
    64687, 64721, 64754, 64786, 64816, 64845, 64873, 64900, 64926, 64950, 64974, 64997, 65019,
    65039, 65060, 65079, 65097, 65115, 65132, 65149, 65164, 65179, 65194, 65208, 65221, 65234,
    65246, 65258, 65269, 65280, 65291, 65301, 65310, 65319, 65328, 65337, 65345, 65352, 65360,
    65367, 65374, 65381, 65387, 65393, 65399, 65404, 65410, 65415, 65420, 65425, 65429, 65433,
    65438, 65442, 65445, 65449, 65453, 65456, 65459, 65462, 65465, 65468, 65471, 65474, 65476,
    65479, 65481, 65483, 65485, 65488, 65489, 65491, 65493, 65495, 65497, 65498, 65500, 65501,
    65503, 65504, 65505, 65507, 65508, 65509, 65510, 65511, 65512, 65513, 65514, 65515, 65516,
    65517, 65517, 65518, 65519, 65520, 65520, 65521, 65522, 65522, 65523, 65523, 65524, 65524,
    65525, 65525, 65526, 65526, 65526, 65527, 65527, 65528, 65528, 65528, 65529, 65529, 65529,
    65529, 65530, 65530, 65530, 65530, 65531, 65531, 65531, 65531, 65531, 65532, 65532, 65532,
    65532, 65532, 65532, 65533, 65533, 65533, 65533, 65533, 65533, 65533, 65533, 65534, 65534,
    65534, 65534, 65534, 65534, 65534, 65534, 65534, 65534, 65535};

// The logistic function at position / 2^bits knots, with 16 + bits fraction bits.
int32_t Interpolate(int64_t position, int bits, int32_t past_the_end) {
  const int64_t knot = position >> bits;
  if (knot >= 255) return past_the_end << bits;
  const auto between = static_cast<int32_t>(position & ((1 << bits) - 1));
  return (kKnots[knot] << bits) + between * (kKnots[knot + 1] - kKnots[knot]);
}

// Takes an int16 input to 3 * 4096 steps to the unit, which is 512 to a knot.
struct InputScale {
  int64_t factor = 0;
  int shift = 0;

  // Scales from 2^-12 up to 2^coarsest_exact that are nearly powers of two count as such.
  static InputScale For(float scale, int coarsest_exact) {
    const std::optional<int> exponent = PowerOfTwoExponent(scale);
    if (exponent && *exponent >= -12 && *exponent <= coarsest_exact) {
      return {.factor = 3 << (*exponent + 12)};
    }
    double factor = std::min(scale * 12288.0, 0x1p31);
    int shift = 0;
    for (; factor <= 32767 / 2.0 && shift <= 30; ++shift) factor *= 2;
    return {static_cast<int64_t>(factor), shift};
  }

  int64_t Position(int32_t stored) const {
    return (stored * factor + (int64_t{1} << shift >> 1)) >> shift;
  }
};

struct Int16Logistic {
  static constexpr int kCoarsestExact = -12;
  InputScale scale;

  int32_t operator()(int32_t stored) const {
    const int64_t position = scale.Position(stored);
    const int32_t upper = (Interpolate(std::abs(position), 9, 0xFFFE) + 512) >> 10;
    return position >= 0 ? upper : 32768 - upper;
  }
};

// tanh x = 2 logistic(2x) - 1.
struct Int16Tanh {
  static constexpr int kCoarsestExact = -11;
  InputScale scale;

  int32_t operator()(int32_t stored) const {
    const int64_t position = scale.Position(stored);
    const int32_t magnitude = ((Interpolate(std::abs(position), 8, 0xFFFF) + 128) >> 8) - 32768;
    return position >= 0 ? magnitude : -magnitude;
  }
};

template <Curve kCurve, typename Int16Rule>
Status Prepare(OpContext& node) {
  if (node.input(0).type != DType::kInt16) return PrepareCurve(node, kCurve);
  RETURN_IF_ERROR(PrepareUnary(node));
  RETURN_IF_ERROR(RequireQuantizedOperands(node));
  RETURN_IF_ERROR(RequireSymmetricIfInt16(node.input(0), "the input"));
  RETURN_IF_ERROR(RequireOutputQuantization(node.output(0), 32768, 0));
  return node.SetParams(
      Int16Rule{InputScale::For(node.input(0).quantization.scale(), Int16Rule::kCoarsestExact)});
}

template <Curve kCurve, typename Int16Rule>
Status Eval(OpContext& node) {
  return IsReal(node) ? EvalCurve<kCurve>(node) : EvalRule<Int16Rule>(node);
}

}  // namespace

extern const Operator kLogistic =
    UnaryOperator(OpCode::kLogistic, kRealTypes | kQuantizedTypes,
                  Prepare<Logistic<double>, Int16Logistic>, Eval<Logistic<float>, Int16Logistic>);
extern const Operator kTanh =
    UnaryOperator(OpCode::kTanh, kRealTypes | kQuantizedTypes, Prepare<Tanh<double>, Int16Tanh>,
                  Eval<Tanh<float>, Int16Tanh>);

}  // namespace darter::ops
