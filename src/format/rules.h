#pragma once

// The rules of the format that both of its readers apply, the desktop's and the microcontroller's.

#include <algorithm>
#include <cstddef>
#include <string_view>

#include "darter/opcode.h"
#include "darter/tensor.h"
#include "format/flat_table.h"

namespace darter {

Status CheckVersion(const FlatTable& model);
Result<DType> ReadType(const FlatTable& tensor);

// Each is stored either in its table, or by offset after the FlatBuffer.
std::span<const std::byte> ReadBufferData(FlatBuffer& file, const FlatTable& buffer);
std::span<const std::byte> ReadCustomOptions(FlatBuffer& file, const FlatTable& node);

struct OperatorName {
  OpCode code = OpCode::kCustom;
  std::string_view custom_name{};
};

// From an entry of the model's operator codes.
OperatorName ReadOperatorName(const FlatTable& table);

// Some files leave the result of integer arithmetic at the format's default type, float32.
constexpr bool MayLeaveResultUntyped(OpCode code) {
  return code == OpCode::kAdd || code == OpCode::kSub || code == OpCode::kDiv;
}

constexpr size_t ConstantAlignment(DType type) {
  return type == DType::kString ? sizeof(int32_t) : std::clamp(BitsOf(type) / 8, 1, 8);
}

Status ValidateAffine(const Tensor& tensor);
// The data of a constant is of a type that may have some, and holds only values of that type.
Status ValidateValues(const Tensor& tensor);

}  // namespace darter
