// SOFTMAX and LOG_SOFTMAX, along the last axis.

#include "ops/reduce/softmax.h"

#include <bit>
#include <cmath>

#include "ops/elementwise/fixed_math.h"
#include "ops/elementwise/int16_table.h"
#include "ops/elementwise/requantizer.h"
#include "ops/reduce/rows.h"

namespace darter::ops {
namespace {

using Reals = TypeList<float, Float16, BFloat16>;
using Bytes = TypeList<int8_t, uint8_t>;

template <typename T>
Computed<T> Largest(std::span<const T> row) {
  auto largest = static_cast<Computed<T>>(row[0]);
  for (const T value : row) largest = std::max(largest, static_cast<Computed<T>>(value));
  return largest;
}

template <typename T>
int64_t TotalOfExps(std::span<const T> row, int32_t largest, const int32_t* exps) {
  int64_t total = 0;
  for (const T value : row) total += SoftmaxParams::Summand(exps[largest - value]);
  return total;
}

Status PrepareBytes(OpContext& node, float beta) {
  const Tensor& output = node.output(0);
  SoftmaxParams params = {.zero_point = output.quantization.zero_point(),
                          .bounds = StoredRange(output.type)};
  SoftmaxExponents::For(double{beta} * node.input(0).quantization.scale()).Tabulate(params.exps);
  // Files write the usual scale, one over the number of stored values, as 1/255 and the like too.
  const double usual = params.bounds.high - params.bounds.low + 1;
  const double stated = 1 / double{output.quantization.scale()};
  const double steps = std::abs(stated / usual - 1) < 0.01 ? usual : stated;
  params.steps_q8 = static_cast<int32_t>(std::min(std::round(steps * 256), 0x1p30));
  return node.SetParams(params);
}

template <typename In, typename Out>
void EvalBytes(OpContext& node) {
  const auto& params = node.params<SoftmaxParams>();
  ForEachRow<In, Out>(node, [&](std::span<const In> row, std::span<Out> output) {
    const int32_t largest = Largest(row);
    const Multiplier reciprocal = Reciprocal(TotalOfExps(row, largest, params.exps));
    for (size_t i = 0; i < row.size(); ++i) {
      output[i] = static_cast<Out>(params.Store(params.exps[largest - row[i]], reciprocal));
    }
  });
}

Status PrepareInt16(OpContext& node, float beta) {
  RETURN_IF_ERROR(RequireOutputQuantization(node.output(0), 32768, 0));
  const double step = std::min(node.input(0).quantization.scale() * beta, 10.0F);
  return node.SetParams(
      Int16Softmax{Multiplier::From(step / (10.0 / 65535)),
                   Int16Table([](double x) { return std::exp(x); }, -10.0, 0.0, 32768.0),
                   Int16Table([](double x) { return 1 / (1 + x); }, 0.0, 1.0, 32768.0)});
}

void EvalInt16(OpContext& node) {
  const auto& params = node.params<Int16Softmax>();
  ForEachRow<int16_t>(node, [&](std::span<const int16_t> row, std::span<int16_t> output) {
    const int32_t largest = Largest(row);
    int64_t total = 0;
    for (size_t i = 0; i < row.size(); ++i) {
      const int64_t position = int64_t{Rescale(row[i] - largest, params.to_exp)} + INT16_MAX;
      output[i] = static_cast<int16_t>(params.exp(SaturateTo<int16_t>(position)));
      total += output[i];
    }
    const auto [reciprocal, shift] = params.DivisorOf(total);
    const int64_t half = int64_t{1} << (shift - 1);
    for (int16_t& value : output) value = SaturateTo<int16_t>((value * reciprocal + half) >> shift);
  });
}

Status PrepareSoftmax(OpContext& node) {
  RETURN_IF_ERROR(PrepareRows(node));
  const DType type = node.input(0).type;
  if (!kByteTypes.contains(type) || node.output(0).type != DType::kInt16) {
    RETURN_IF_ERROR(RequireType(node.output(0), type, "the output"));
  }
  if (kRealTypes.contains(type)) return {};
  RETURN_IF_ERROR(RequireQuantizedOperands(node));
  const float beta = node.options<SoftmaxOptions>().beta;
  REQUIRE(beta >= 0, "beta must not be negative for quantized inputs, but is {}", beta);
  return type == DType::kInt16 ? PrepareInt16(node, beta) : PrepareBytes(node, beta);
}

template <typename T>
void RealSoftmax(std::span<const T> row, std::span<T> output, float beta) {
  const float largest = Largest(row);
  float total = 0;
  for (size_t i = 0; i < row.size(); ++i) {
    const float exp = std::exp((static_cast<float>(row[i]) - largest) * beta);
    output[i] = static_cast<T>(exp);
    total += exp;
  }
  for (T& value : output) value = static_cast<T>(static_cast<float>(value) / total);
}

Status EvalSoftmax(OpContext& node) {
  const DType type = node.input(0).type;
  if (type == DType::kInt16) {
    EvalInt16(node);
    return {};
  }
  if (kByteTypes.contains(type)) {
    return Bytes::Visit(type, [&]<typename T>(T) {
      node.output(0).type == type ? EvalBytes<T, T>(node) : EvalBytes<T, int16_t>(node);
    });
  }
  const float beta = node.options<SoftmaxOptions>().beta;
  return Reals::Visit(type, [&]<typename T>(T) {
    ForEachRow<T>(node, [beta](auto row, auto output) { RealSoftmax(row, output, beta); });
  });
}

Status PrepareLogSoftmax(OpContext& node) {
  RETURN_IF_ERROR(PrepareRows(node));
  const Tensor& output = node.output(0);
  RETURN_IF_ERROR(RequireType(output, node.input(0).type, "the output"));
  if (kRealTypes.contains(output.type)) return {};
  RETURN_IF_ERROR(RequireQuantizedOperands(node));
  RETURN_IF_ERROR(RequireOutputQuantization(output, 1 << ByteLogSoftmax::kFractionBits,
                                            StoredRange(output.type).high));
  ByteLogSoftmax params = {SoftmaxExponents::For(node.input(0).quantization.scale())};
  params.exponents.Tabulate(params.exps);
  return node.SetParams(params);
}

template <typename T>
void QuantizedLogSoftmax(std::span<const T> row, std::span<T> output,
                         const ByteLogSoftmax& params) {
  const int32_t largest = Largest(row);
  const int64_t log_of_total = LogOfAtLeastOne(TotalOfExps(row, largest, params.exps));
  for (size_t i = 0; i < row.size(); ++i) {
    const int32_t distance = largest - row[i];
    const int32_t log = distance <= params.exponents.reach
                            ? SaturateTo<int32_t>(params.exponents.At(distance) - log_of_total)
                            : INT32_MIN;
    output[i] = SaturateTo<T>(
        RoundingShiftRight(log, SoftmaxExponents::kFractionBits - ByteLogSoftmax::kFractionBits) +
        std::numeric_limits<T>::max());
  }
}

template <typename T>
void RealLogSoftmax(std::span<const T> row, std::span<T> output) {
  const float largest = Largest(row);
  float total = 0;
  for (const T value : row) total += std::exp(static_cast<float>(value) - largest);
  const float log_of_total = std::log(total);
  for (size_t i = 0; i < row.size(); ++i) {
    output[i] = static_cast<T>(static_cast<float>(row[i]) - largest - log_of_total);
  }
}

Status EvalLogSoftmax(OpContext& node) {
  const DType type = node.input(0).type;
  if (kRealTypes.contains(type)) {
    return Reals::Visit(type, [&]<typename T>(T) { ForEachRow<T>(node, RealLogSoftmax<T>); });
  }
  const auto& params = node.params<ByteLogSoftmax>();
  return Bytes::Visit(type, [&]<typename T>(T) {
    ForEachRow<T>(node, [&](auto row, auto output) { QuantizedLogSoftmax(row, output, params); });
  });
}

}  // namespace

SoftmaxExponents SoftmaxExponents::For(double step) {
  const Multiplier multiplier = Multiplier::From(std::min(step * (1 << kFractionBits), 0x1p31 - 1));
  return {multiplier, (31 << kFractionBits) >> std::max(multiplier.exponent, 0)};
}

void SoftmaxExponents::Tabulate(std::span<int32_t, 256> exps) const {
  for (int32_t distance = 0; distance < 256; ++distance) {
    exps[distance] = distance <= reach ? ExpOfNonPositive(At(distance), kIntegerBits) : 0;
  }
}

Int16Softmax::Divisor Int16Softmax::DivisorOf(int64_t total) const {
  // total = (1 + fraction / 65536) * 2^shift.
  const int shift = static_cast<int>(std::bit_width(static_cast<uint64_t>(total))) - 1;
  const int64_t fraction = (((total << 16) + (int64_t{1} << (shift - 1))) >> shift) - 65536;
  return {reciprocal(SaturateTo<int16_t>(fraction + INT16_MIN)), shift};
}

extern const Operator kSoftmax = {.code = OpCode::kSoftmax,
                                  .types = kRealTypes | kQuantizedTypes,
                                  .in_place = {0},
                                  .prepare = PrepareSoftmax,
                                  .eval = EvalSoftmax};
extern const Operator kLogSoftmax = {.code = OpCode::kLogSoftmax,
                                     .types = kRealTypes | kByteTypes,
                                     .in_place = {0},
                                     .prepare = PrepareLogSoftmax,
                                     .eval = EvalLogSoftmax};

}  // namespace darter::ops
