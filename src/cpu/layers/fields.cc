#include "cpu/layers/fields.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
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

// A bias of any type, or none.
class Bias {
 public:
  explicit Bias(const Tensor* tensor)
      : data_(tensor != nullptr ? tensor->data : nullptr),
        wide_(tensor != nullptr && tensor->type == DType::kInt64) {}

  // An integer, or the bits of a float.
  int64_t operator[](int32_t channel) const {
    if (data_ == nullptr) return 0;
    if (wide_) return static_cast<const int64_t*>(data_)[channel];
    int32_t word = 0;
    std::memcpy(&word, static_cast<const int32_t*>(data_) + channel, sizeof(word));
    return word;
  }

 private:
  const void* data_;
  bool wide_;
};

Epilogue IntegerEpilogue(const Convolution& convolution, Kind kind) {
  const ops::Arithmetic& arithmetic = convolution.arithmetic;
  const int32_t offset = convolution.output_type == DType::kUInt8 ? 128 : 0;
  return {.kind = kind,
          .output_bytes = static_cast<uint8_t>(convolution.output.element_bytes),
          .low_byte = static_cast<int8_t>(arithmetic.bounds.low - offset),
          .high_byte = static_cast<int8_t>(arithmetic.bounds.high - offset),
          .flip = static_cast<int8_t>(offset),
          .zero_point = static_cast<int16_t>(arithmetic.output_zero_point - offset),
          .low = static_cast<float>(arithmetic.bounds.low - offset),
          .high = static_cast<float>(arithmetic.bounds.high - offset)};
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

bool SumsAreExact(const Convolution& convolution, std::span<const WeightSums> sums) {
  if (convolution.type != DType::kInt16) return true;
  const ops::Arithmetic& arithmetic = convolution.arithmetic;
  if (arithmetic.input_zero_point != 0) return false;
  const bool wide = arithmetic.scheme == ops::Scheme::kWideInteger;
  for (int32_t i = 0; i < std::ssize(sums); ++i) {
    const int32_t channel = i % convolution.output.channels;
    const int64_t room = INT32_MAX - sums[i].absolute * 32768;
    const int64_t limit = wide ? int64_t{1} << 35 : room;
    const int64_t bias = Bias(convolution.bias)[channel];
    if (room < 0 || bias > limit || bias < -limit ||
        (wide && WideMultiplier(arithmetic.multiplier(channel)).shift > 52)) {
      return false;
    }
  }
  return true;
}

Result<EndingWriter> EndingWriter::Create(Stage& stage, const Convolution& convolution,
                                          int32_t lanes, int64_t vectors,
                                          int32_t operand_zero_point) {
  ASSIGN_OR_RETURN(void* memory, stage.Allocate(vectors * lanes * FieldCount(convolution) * 4));
  return EndingWriter(convolution, lanes, operand_zero_point, static_cast<int32_t*>(memory));
}

Ending EndingWriter::Write(int32_t first_column, int32_t columns,
                           std::span<const WeightSums> sums) {
  const Ending ending{WriteAny(first_column, columns, sums), next_};
  next_ += RoundUp(columns, lanes_) * FieldCount(*convolution_);
  return ending;
}

// Held by value, as is all that the loops below read: their stores could alias any other integer.
struct EndingWriter::Columns {
  int32_t& field(int32_t column, int field) const {
    const int32_t lane = column & (lanes - 1);
    return fields[int64_t{column - lane} * field_count + field * lanes + lane];
  }
  int32_t channel(int32_t column) const {
    return first + column < channels ? first + column : (first + column) % channels;
  }

  int32_t* fields;
  int32_t lanes;
  int32_t field_count;
  int32_t first;
  int32_t channels;
};

EndingWriter::Columns EndingWriter::ColumnsFrom(int32_t first_column) const {
  return {next_, lanes_, FieldCount(*convolution_), first_column, convolution_->output.channels};
}

Epilogue EndingWriter::WriteFloats(int32_t first_column, int32_t count) const {
  const Convolution& convolution = *convolution_;
  const Columns columns = ColumnsFrom(first_column);
  const Bias bias(convolution.bias);
  const std::span<const float> slopes = convolution.slopes;
  for (int32_t i = 0; i < count; ++i) {
    columns.field(i, FloatField::kBias) = static_cast<int32_t>(bias[columns.channel(i)]);
    if (slopes.empty()) continue;
    columns.field(i, FloatField::kSlope) =
        std::bit_cast<int32_t>(slopes[slopes.size() > 1 ? columns.channel(i) : 0]);
  }
  const auto [low, high] = convolution.arithmetic.float_bounds;
  Kind kind = convolution.activation;
  if (kind == Kind::kClamp && high >= std::numeric_limits<float>::max()) {
    kind = low <= std::numeric_limits<float>::lowest() ? Kind::kNone : Kind::kClampBelow;
  }
  return {.kind = kind, .low = low, .high = high};
}

Epilogue EndingWriter::WriteAny(int32_t first_column, int32_t count,
                                std::span<const WeightSums> sums) const {
  const ops::Scheme scheme = convolution_->arithmetic.scheme;
  if (scheme == ops::Scheme::kFloat) return WriteFloats(first_column, count);
  if (scheme == ops::Scheme::kRawInteger) return {.kind = convolution_->activation};
  sums = sums.subspan(first_column, count);
  const Columns columns = ColumnsFrom(first_column);
  const Bias bias(scheme == ops::Scheme::kInteger ? convolution_->bias : nullptr);
  const int64_t zero_point = operand_zero_point_;
  for (int32_t i = 0; i < count; ++i) {
    columns.field(i, IntegerField::kBias) =
        static_cast<int32_t>(bias[columns.channel(i)] - zero_point * sums[i].plain);
  }
  if (scheme == ops::Scheme::kDynamicRange) return WriteDequantize(first_column, sums);
  return scheme == ops::Scheme::kInteger ? WriteRescale(first_column, sums)
                                         : WriteWide(first_column, count);
}

Epilogue EndingWriter::WriteDequantize(int32_t first_column,
                                       std::span<const WeightSums> sums) const {
  const Convolution& convolution = *convolution_;
  const Columns columns = ColumnsFrom(first_column);
  const Bias bias(convolution.bias);
  for (int32_t i = 0; i < std::ssize(sums); ++i) {
    const int32_t channel = columns.channel(i);
    columns.field(i, DequantizeField::kScale) =
        std::bit_cast<int32_t>(convolution.filter.constant->tensor.quantization.scale(channel));
    columns.field(i, DequantizeField::kWeightSum) = static_cast<int32_t>(sums[i].plain);
    columns.field(i, DequantizeField::kBias) = static_cast<int32_t>(bias[channel]);
  }
  const auto [low, high] = convolution.arithmetic.float_bounds;
  return {.kind = Kind::kDequantize, .low = low, .high = high};
}

// RescaleWide is a product with 15 bits, an addition and a shift, which doubles hold exactly.
Epilogue EndingWriter::WriteWide(int32_t first_column, int32_t count) const {
  const Columns columns = ColumnsFrom(first_column);
  const Bias bias(convolution_->bias);
  for (int32_t i = 0; i < count; ++i) {
    const int32_t channel = columns.channel(i);
    const WideMultiplier multiplier(convolution_->arithmetic.multiplier(channel));
    const double scale = std::ldexp(static_cast<double>(multiplier.mantissa), -multiplier.shift);
    const double offset = static_cast<double>(bias[channel]) * scale + 0.5;
    const int32_t lane = i & (lanes_ - 1);
    std::memcpy(&columns.field(i - lane, WideField::kScale) + 2 * lane, &scale, sizeof(scale));
    std::memcpy(&columns.field(i - lane, WideField::kOffset) + 2 * lane, &offset, sizeof(offset));
  }
  return IntegerEpilogue(*convolution_, Kind::kRescaleWide);
}

Epilogue EndingWriter::WriteRescale(int32_t first_column, std::span<const WeightSums> sums) const {
  const Convolution& convolution = *convolution_;
  const ops::Arithmetic arithmetic = convolution.arithmetic;
  const Columns columns = ColumnsFrom(first_column);
  const Bias biases(convolution.bias);
  const bool hides_negatives = arithmetic.bounds.low >= arithmetic.output_zero_point;
  const Epilogue quick =
      IntegerEpilogue(convolution, hides_negatives ? Kind::kRescaleUnsigned : Kind::kRescale);
  const ops::Bounds<int32_t> stored = ops::StoredRange(convolution.type);
  const int64_t lowest = stored.low - arithmetic.input_zero_point;
  const int64_t range = stored.high - stored.low;

  int32_t fitted = 0;
  for (; fitted < std::ssize(sums) && quick.output_bytes == 1; ++fitted) {
    const int32_t channel = columns.channel(fitted);
    const auto [plain, absolute] = sums[fitted];
    const int64_t low = biases[channel] + plain * lowest - ((absolute - plain) >> 1) * range;
    const std::optional<QuickRescale> fit =
        FitQuickRescale(arithmetic.multiplier(channel), low, low + absolute * range, quick);
    if (!fit) break;
    columns.field(fitted, IntegerField::kMultiplier) = fit->multiplier;
    columns.field(fitted, IntegerField::kLeft) = fit->left;
    columns.field(fitted, IntegerField::kRight) = fit->right;
    columns.field(fitted, IntegerField::kRound) = fit->round;
    columns.field(fitted, IntegerField::kTie) = fit->tie;
  }
  if (fitted == std::ssize(sums)) return quick;

  for (int32_t i = 0; i < std::ssize(sums); ++i) {
    const Multiplier multiplier = arithmetic.multiplier(columns.channel(i));
    columns.field(i, IntegerField::kMultiplier) = multiplier.mantissa;
    columns.field(i, IntegerField::kLeft) = std::clamp(multiplier.exponent, 0, 31);
    columns.field(i, IntegerField::kRight) = std::clamp(-multiplier.exponent, 0, 31);
  }
  return IntegerEpilogue(convolution, Kind::kRescaleAny);
}

}  // namespace darter::cpu
