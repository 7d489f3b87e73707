#include "base/fixed_point.h"

#include <cmath>

namespace darter {

Multiplier Multiplier::From(double real) {
  if (real == 0 || !std::isfinite(real)) return {};
  int exponent = 0;
  int64_t mantissa = std::llround(std::frexp(real, &exponent) * 0x1p31);
  if (mantissa == int64_t{1} << 31) {
    mantissa /= 2;
    ++exponent;
  }
  if (exponent < -31) return {};
  return {.mantissa = static_cast<int32_t>(mantissa), .exponent = exponent};
}

}  // namespace darter
