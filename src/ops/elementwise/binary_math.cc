// FLOOR_DIV, FLOOR_MOD, POW and ATAN2. Integers are taken as they are stored.

#include <cmath>

#include "ops/elementwise/binary.h"

namespace darter::ops {
namespace {

using Divisible = TypeList<float, Float16, BFloat16, int8_t, int16_t, int32_t, int64_t>;
using PowTypes = TypeList<float, Float16, BFloat16, int32_t>;
using Reals = TypeList<float, Float16, BFloat16, double>;

template <typename T>
bool RoundsPastFloor(T remainder, T divisor) {
  return remainder != 0 && (remainder < 0) != (divisor < 0);
}

// The lowest integer over -1 wraps instead of trapping.
constexpr auto kFloorQuotient = []<typename T>(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    if (b == -1) return kNegative(a);
    return static_cast<T>(a / b - (RoundsPastFloor<T>(a % b, b) ? 1 : 0));
  } else {
    return static_cast<T>(std::floor(double{a} / b));
  }
};

constexpr auto kFloorRemainder = []<typename T>(T a, T b) {
  T remainder = 0;
  if constexpr (std::is_integral_v<T>) {
    if (b != -1) remainder = static_cast<T>(a % b);
  } else {
    remainder = std::fmod(a, b);
  }
  return RoundsPastFloor(remainder, b) ? kPlus(remainder, b) : remainder;
};

template <auto kFunction>
Status EvalDivision(OpContext& node) {
  if (!kRealTypes.contains(node.input(0).type)) RETURN_IF_ERROR(RequireNonZeroDivisor(node, 0));
  return MapBinaryOf<Divisible>(node, kFunction);
}

Status EvalPow(OpContext& node) {
  if (node.input(1).type == DType::kInt32) {
    for (const int32_t exponent : node.input(1).flat<int32_t>()) {
      REQUIRE(exponent >= 0, "an integer cannot be raised to the negative power {}", exponent);
    }
  }
  return MapBinaryOf<PowTypes>(node, []<typename T>(T base, T exponent) {
    if constexpr (std::is_integral_v<T>) {
      T power = 1;
      for (; exponent != 0; exponent /= 2, base = kTimes(base, base)) {
        if (exponent % 2 != 0) power = kTimes(power, base);
      }
      return power;
    } else {
      return exponent == 2 ? base * base : std::pow(base, exponent);
    }
  });
}

constexpr auto kAngle = []<typename T>(T y, T x) { return std::atan2(y, x); };

}  // namespace

extern const Operator kFloorDiv =
    BinaryOperator(OpCode::kFloorDiv, Divisible::kSet, PrepareBinary, EvalDivision<kFloorQuotient>);
extern const Operator kFloorMod = BinaryOperator(OpCode::kFloorMod, Divisible::kSet, PrepareBinary,
                                                 EvalDivision<kFloorRemainder>);
extern const Operator kPow = BinaryOperator(OpCode::kPow, PowTypes::kSet, PrepareBinary, EvalPow);
extern const Operator kAtan2 = BinaryOperator<Reals, kAngle>(OpCode::kAtan2);

}  // namespace darter::ops
