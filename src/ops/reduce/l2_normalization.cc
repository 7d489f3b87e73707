// L2_NORMALIZATION scales each row of the last axis to unit length.

#include <algorithm>
#include <cmath>

#include "ops/elementwise/fixed_math.h"
#include "ops/elementwise/requantizer.h"
#include "ops/reduce/rows.h"

namespace darter::ops {
namespace {

using Bytes = TypeList<int8_t, uint8_t>;

constexpr int kFractionBits = 7;  // Of an 8-bit output.

Status Prepare(OpContext& node) {
  const Tensor& output = node.output(0);
  RETURN_IF_ERROR(RequireType(output, node.input(0).type, "the output"));
  const Activation activation = node.options<L2NormOptions>().activation;
  REQUIRE(activation == Activation::kNone, "it takes no fused activation, but has {}",
          static_cast<int>(activation));
  if (output.type != DType::kFloat32) {
    RETURN_IF_ERROR(RequirePerTensorQuantization(node.input(0), "the input"));
    RETURN_IF_ERROR(
        RequireOutputQuantization(output, 1 << kFractionBits, StoredRange(output.type).low + 128));
  }
  return PrepareRows(node);
}

void NormalizeFloats(std::span<const float> row, std::span<float> output) {
  float squares = 0;
  for (const float value : row) squares += value * value;
  const float length = std::max(std::sqrt(squares), 1e-6F);
  for (size_t i = 0; i < row.size(); ++i) output[i] = row[i] / length;
}

template <typename T>
void NormalizeBytes(std::span<const T> row, std::span<T> output, int32_t zero_point) {
  int64_t squares = 0;
  for (const int64_t value : row) squares += (value - zero_point) * (value - zero_point);
  Multiplier inverse = InverseSqrt(squares);
  // The factor of 128 goes to the value for uint8 and to the exponent for int8; they round apart.
  constexpr int kValueShift = std::is_signed_v<T> ? 0 : kFractionBits;
  inverse.exponent += kFractionBits - kValueShift;
  for (size_t i = 0; i < row.size(); ++i) {
    const int32_t steps = Rescale((row[i] - zero_point) << kValueShift, inverse);
    output[i] = SaturateTo<T>(steps + std::numeric_limits<T>::min() + 128);
  }
}

Status Eval(OpContext& node) {
  if (node.input(0).type == DType::kFloat32) {
    ForEachRow<float>(node, NormalizeFloats);
    return {};
  }
  const int32_t zero_point = node.input(0).quantization.zero_point();
  return Bytes::Visit(node.input(0).type, [&]<typename T>(T) {
    ForEachRow<T>(node, [=](auto row, auto output) { NormalizeBytes(row, output, zero_point); });
  });
}

}  // namespace

extern const Operator kL2Normalization = {.code = OpCode::kL2Normalization,
                                          .types = kByteTypes | TypeSet{DType::kFloat32},
                                          .in_place = {0},
                                          .prepare = Prepare,
                                          .eval = Eval};

}  // namespace darter::ops
