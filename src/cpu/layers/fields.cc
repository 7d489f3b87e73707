#include "cpu/layers/fields.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <optional>

#include "base/check.h"
#include "cpu/integer_math.h"

namespace darter::cpu {
namespace {

using Kind = Epilogue::Kind;

int FieldCount(const Convolution& convolution) {
  return convolution.integer() ? int{IntegerField::kCount} : int{FloatField::kCount};
}

// The fields of Kind::kRescale.
struct QuickRescale {
  int32_t multiplier = 0;
  int32_t left = 0;
  int32_t right = 0;
  int32_t round = 0;
  int32_t tie = 0;
};

// With two more bits below the sum, the high half of one product holds all that both roundings of
// Rescale look at. That needs room for those bits in every sum from `low` to `high`.
std::optional<QuickRescale> FitQuickRescale(Multiplier multiplier, int64_t low, int64_t high,
                                            const Epilogue& epilogue) {
  if (low < INT32_MIN || high > INT32_MAX || multiplier.mantissa < 0) return {};
  const int32_t left = std::max(multiplier.exponent, 0) + 2;
  const int32_t shift = std::max(-multiplier.exponent, 0);
  if (left < 31 && shift <= 21 && std::max(-low, high) < (int64_t{1} << (31 - left))) {
    const int32_t halves = shift > 0 ? 1 + (1 << shift) : 1;
    return QuickRescale{.multiplier = multiplier.mantissa,
                        .left = left,
                        .right = shift + 1,
                        .round = halves + epilogue.zero_point * (2 << shift),
                        .tie = shift > 0 ? -2 : 0};
  }
  // Dead channels have huge biases or tiny scales, and one result.
  const auto result = [&](int64_t sum) {
    return std::clamp<int64_t>(
        int64_t{Rescale(static_cast<int32_t>(sum), multiplier)} + epilogue.zero_point,
        epilogue.low_byte, epilogue.high_byte);
  };
  if (result(low) != result(high)) return {};
  return QuickRescale{.round = static_cast<int32_t>(result(low))};
}

}  // namespace

Result<EndingWriter> EndingWriter::Create(Stage& stage, const Convolution& convolution,
                                          int32_t lanes, int64_t vectors,
                                          int32_t operand_zero_point) {
  ASSIGN_OR_RETURN(void* memory, stage.Allocate(vectors * lanes * FieldCount(convolution) * 4));
  return EndingWriter(convolution, lanes, operand_zero_point, static_cast<int32_t*>(memory));
}

Ending EndingWriter::Write(int32_t first_column, int32_t columns,
                           std::span<const WeightSums> sums) {
  const Ending ending{convolution_->integer()
                          ? WriteIntegers(first_column, sums.subspan(first_column, columns))
                          : WriteFloats(first_column, columns),
                      next_};
  next_ += RoundUp(columns, lanes_) * FieldCount(*convolution_);
  return ending;
}

int32_t& EndingWriter::Field(int32_t column, int field) const {
  const int32_t lane = column & (lanes_ - 1);
  return next_[int64_t{column - lane} * FieldCount(*convolution_) + field * lanes_ + lane];
}

Epilogue EndingWriter::WriteFloats(int32_t first_column, int32_t columns) const {
  const Convolution& convolution = *convolution_;
  const auto word = [](const Tensor* tensor, int32_t channel) {
    if (tensor == nullptr) return 0;
    return std::bit_cast<int32_t>(tensor->flat<float>()[tensor->bytes > 4 ? channel : 0]);
  };
  for (int32_t i = 0; i < columns; ++i) {
    const int32_t channel = (first_column + i) % convolution.output.channels;
    Field(i, FloatField::kBias) = word(convolution.bias, channel);
    Field(i, FloatField::kSlope) = word(convolution.slopes, channel);
  }
  const auto [low, high] = convolution.arithmetic.float_bounds;
  Kind kind = convolution.activation;
  if (kind == Kind::kClamp && high >= std::numeric_limits<float>::max()) {
    kind = low <= std::numeric_limits<float>::lowest() ? Kind::kNone : Kind::kClampBelow;
  }
  return {.kind = kind, .low = low, .high = high};
}

Epilogue EndingWriter::WriteIntegers(int32_t first_column, std::span<const WeightSums> sums) const {
  const Convolution& convolution = *convolution_;
  const ops::Arithmetic& arithmetic = convolution.arithmetic;
  const int32_t offset = convolution.output_type == DType::kUInt8 ? 128 : 0;
  Epilogue epilogue{.kind = arithmetic.bounds.low >= arithmetic.output_zero_point
                                ? Kind::kRescaleUnsigned
                                : Kind::kRescale,
                    .zero_point = static_cast<int8_t>(arithmetic.output_zero_point - offset),
                    .low_byte = static_cast<int8_t>(arithmetic.bounds.low - offset),
                    .high_byte = static_cast<int8_t>(arithmetic.bounds.high - offset),
                    .flip = static_cast<int8_t>(offset)};
  const ops::Bounds<int32_t> stored = ops::StoredRange(convolution.type);
  const int64_t lowest = stored.low - arithmetic.input_zero_point;
  const int64_t highest = stored.high - arithmetic.input_zero_point;
  const auto channel = [&](int32_t i) { return (first_column + i) % convolution.output.channels; };

  for (int32_t i = 0; i < std::ssize(sums); ++i) {
    const int64_t bias = convolution.bias ? convolution.bias->flat<int32_t>()[channel(i)] : 0;
    Field(i, IntegerField::kBias) =
        static_cast<int32_t>(bias - operand_zero_point_ * sums[i].plain);

    const int64_t positive = (sums[i].absolute + sums[i].plain) / 2;
    const int64_t negative = sums[i].plain - positive;
    const std::optional<QuickRescale> quick = FitQuickRescale(
        arithmetic.multiplier(channel(i)), bias + positive * lowest + negative * highest,
        bias + positive * highest + negative * lowest, epilogue);
    if (!quick) {
      epilogue.kind = Kind::kRescaleAny;
      continue;
    }
    Field(i, IntegerField::kMultiplier) = quick->multiplier;
    Field(i, IntegerField::kLeft) = quick->left;
    Field(i, IntegerField::kRight) = quick->right;
    Field(i, IntegerField::kRound) = quick->round;
    Field(i, IntegerField::kTie) = quick->tie;
  }
  if (epilogue.kind != Kind::kRescaleAny) return epilogue;

  for (int32_t i = 0; i < std::ssize(sums); ++i) {
    const Multiplier multiplier = arithmetic.multiplier(channel(i));
    Field(i, IntegerField::kMultiplier) = multiplier.mantissa;
    Field(i, IntegerField::kLeft) = std::clamp(multiplier.exponent, 0, 31);
    Field(i, IntegerField::kRight) = std::clamp(-multiplier.exponent, 0, 31);
  }
  return epilogue;
}

}  // namespace darter::cpu
