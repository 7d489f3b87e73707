#pragma once

#include <cstdint>

namespace darter::cpu {

// What turns the sums of a tile into outputs.
struct Epilogue {
  enum class Kind : uint8_t {
    // Of float sums.
    kNone,
    kClampBelow,
    kClamp,
    kPRelu,
    kHardSwish,
    // Of integer sums, to bytes.
    kRescale,          // (MulHigh(sum << left, multiplier) + round + (sum < 0 ? tie : 0)) >> right
    kRescaleUnsigned,  // The same where the clamp hides negative sums, so with no `tie`.
    kRescaleAny,       // Rule D for any sum and multiplier, which is slower.
  };

  Kind kind = Kind::kNone;
  float low = 0;
  float high = 0;
  // Bytes are computed and clamped as int8, and `flip` then makes uint8 of them.
  int8_t zero_point = 0;
  int8_t low_byte = 0;
  int8_t high_byte = 0;
  int8_t flip = 0;
};

// Each vector of output channels has one vector of 32-bit words per field, in this order.
struct FloatField {
  enum : uint8_t { kBias, kSlope, kCount };
};
struct IntegerField {
  enum : uint8_t { kBias, kMultiplier, kLeft, kRight, kRound, kTie, kCount };
};

}  // namespace darter::cpu
