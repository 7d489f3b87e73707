#include "format/rules.h"

#include <utility>

#include "base/check.h"
#include "format/schema.h"

namespace darter {
namespace {

std::span<const std::byte> ReadBlob(FlatBuffer& file, const FlatTable& table, int vector_slot,
                                    int offset_slot, int size_slot) {
  const std::span<const std::byte> inside = table.Vector(vector_slot, 1);
  const auto offset = table.Scalar<uint64_t>(offset_slot);
  if (!inside.empty() || offset < schema::kLeastOffset) return inside;
  return file.Range(offset, table.Scalar<uint64_t>(size_slot));
}

}  // namespace

Status CheckVersion(const FlatTable& model) {
  const auto version = model.Scalar<uint32_t>(schema::model::kVersion);
  if (version == schema::kVersion) return {};
  return Unsupported("its format version is {}, not {}", version, schema::kVersion);
}

Result<DType> ReadType(const FlatTable& tensor) {
  const auto type = tensor.Scalar<uint8_t>(schema::tensor::kType);
  if (type >= kNumDTypes) return Unsupported("element type {} is unknown", type);
  return static_cast<DType>(type);
}

std::span<const std::byte> ReadBufferData(FlatBuffer& file, const FlatTable& buffer) {
  using enum schema::buffer::Slot;
  return ReadBlob(file, buffer, kData, kOffset, kSize);
}

std::span<const std::byte> ReadCustomOptions(FlatBuffer& file, const FlatTable& node) {
  using enum schema::node::Slot;
  const std::span<const std::byte> bytes =
      ReadBlob(file, node, kCustomOptions, kCustomOptionsOffset, kCustomOptionsSize);
  file.Spend(bytes.size());  // Every node parses its own, and all could name one range.
  return bytes;
}

OperatorName ReadOperatorName(const FlatTable& table) {
  using enum schema::operator_code::Slot;
  const auto code = static_cast<OpCode>(
      std::max<int32_t>(table.Scalar<int8_t>(kNarrowCode), table.Scalar<int32_t>(kCode)));
  return {code, code == OpCode::kCustom ? table.String(kCustomName) : std::string_view()};
}

Status ValidateAffine(const Tensor& tensor) {
  const Quantization& quantization = tensor.quantization;
  if (quantization.empty()) return {};
  REQUIRE(quantization.zero_points.size() == quantization.scales.size(),
          "it has {} scales but {} zero points", quantization.scales.size(),
          quantization.zero_points.size());
  for (const int64_t zero_point : quantization.zero_points) {
    REQUIRE(std::in_range<int32_t>(zero_point), "zero point {} does not fit 32 bits", zero_point);
  }
  if (!quantization.per_channel()) return {};
  REQUIRE(quantization.axis >= 0 && quantization.axis < tensor.rank() &&
              tensor.dim(quantization.axis) == std::ssize(quantization.scales),
          "its {} scales do not match axis {} of shape {}", quantization.scales.size(),
          quantization.axis, tensor.shape);
  return {};
}

Status ValidateValues(const Tensor& tensor) {
  REQUIRE(tensor.bytes == 0 || (tensor.type != DType::kResource && tensor.type != DType::kVariant),
          "a {} cannot have constant data", tensor.type);
  REQUIRE(tensor.type != DType::kBool ||
              std::ranges::all_of(tensor.raw(), [](std::byte b) { return b <= std::byte{1}; }),
          "each bool must be stored as 0 or 1");
  return {};
}

}  // namespace darter
