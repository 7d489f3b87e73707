#pragma once

#include <cstddef>
#include <cstdint>

namespace darter::cpu {

// What turns the sums of a tile into outputs.
struct Epilogue {
  enum class Kind : uint8_t {
    kNone,
    // Of float sums.
    kClampBelow,
    kClamp,
    kPRelu,
    kHardSwish,
    // Of integer sums, to bytes.
    kRescale,          // (MulHigh(sum << left, multiplier) + round + (sum < 0 ? tie : 0)) >> right
    kRescaleUnsigned,  // The same where the clamp hides negative sums, so with no `tie`.
    // Of integer sums, and slower.
    kRescaleAny,   // Rescale, for any sum and multiplier.
    kRescaleWide,  // floor(sum * scale + offset), in doubles.
    kDequantize,   // (sum - zero point of the sample * weight sum) * both scales + bias
    kWords,        // As kNone, with nothing written past the last channel.
  };

  Kind kind = Kind::kNone;
  uint8_t output_bytes = 4;
  // Bytes are computed and clamped as int8, and `flip` then makes uint8 of them.
  int8_t low_byte = 0;
  int8_t high_byte = 0;
  int8_t flip = 0;
  int16_t zero_point = 0;
  float low = 0;
  float high = 0;
};

// Each vector of output channels has one vector of 32-bit words per field, in this order. Sums
// start at the first.
struct FloatField {
  enum : uint8_t { kBias, kSlope, kCount };
};
struct IntegerField {
  enum : uint8_t { kBias, kMultiplier, kLeft, kRight, kRound, kTie, kCount };
};
// These two have as many as IntegerField. Doubles take two vectors.
struct WideField {
  enum : uint8_t { kScale = 1, kOffset = 3 };
};
struct DequantizeField {
  enum : uint8_t { kScale = 1, kWeightSum, kBias };
};

// How an image or a row of a matrix was quantized as the model ran.
struct Sample {
  float scale;
  int32_t zero_point;
  float inverse_scale;
};

// The sample of each pixel, for kDequantize.
struct Samples {
  const Sample* first = nullptr;
  ptrdiff_t step = 0;
};

}  // namespace darter::cpu
