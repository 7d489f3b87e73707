#include "ops/elementwise/float8.h"

#include <algorithm>
#include <cmath>

namespace darter::ops {
namespace {

struct Format {
  int fraction_bits;
  int lowest_exponent;  // Of a normal number.
  int overflow;         // The code after that of the largest finite number.
  int nan;
};

Format FormatOf(DType type) {
  return type == DType::kFloat8E4M3 ? Format{3, -6, 0x7F, 0x7F} : Format{2, -14, 0x7C, 0x7E};
}

}  // namespace

float DecodeFloat8(uint8_t bits, DType type) {
  const Format format = FormatOf(type);
  const int code = bits & 0x7F;
  const int octave = std::max((code >> format.fraction_bits) - 1, 0);
  float magnitude = std::ldexp(static_cast<float>(code - (octave << format.fraction_bits)),
                               octave + format.lowest_exponent - format.fraction_bits);
  if (code >= format.overflow) {
    magnitude = code == format.overflow && code != format.nan ? INFINITY : NAN;
  }
  return bits == code ? magnitude : -magnitude;
}

uint8_t EncodeFloat8(float value, DType type) {
  const Format format = FormatOf(type);
  int code = std::isnan(value) ? format.nan : format.overflow;
  if (std::isfinite(value)) {
    const int exponent = std::max(std::ilogb(value), format.lowest_exponent);
    const float steps =
        std::nearbyint(std::ldexp(std::abs(value), format.fraction_bits - exponent));
    const int octave = exponent - format.lowest_exponent;
    code = std::min((octave << format.fraction_bits) + static_cast<int>(steps), format.overflow);
  }
  return static_cast<uint8_t>(std::signbit(value) ? code | 0x80 : code);
}

}  // namespace darter::ops
