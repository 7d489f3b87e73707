#pragma once

// Shaping outputs, and writing those of operators that only move elements, strings included.

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "darter/packed_views.h"
#include "ops/layout/strided_copy.h"
#include "ops/operands.h"

namespace darter::ops {

inline constexpr TypeSet kFixedSizeTypes =
    kWholeByteTypes | TypeSet{DType::kInt4, DType::kUInt4, DType::kInt2};
inline constexpr TypeSet kMovableTypes = kFixedSizeTypes | TypeSet{DType::kString};

// Sets the shape of an output, which must have that type, or the type of `source`.
Status SetOutput(OpContext& node, int output, DType type, const Shape& shape);
Status SetMovedShape(OpContext& node, int output, const Tensor& source, const Shape& shape);

// Writes output 0 by a walk that visits its elements in order.
Status CopyToOutput(OpContext& node, const Tensor& source, const Walk& walk);

// Sizes and writes a string output. list(emit) must call emit(text) once per element, and runs
// twice.
template <typename Lister>
Status WriteStrings(OpContext& node, int output, Shape shape, Lister&& list) {
  RETURN_IF_ERROR(StringsWriter::BytesFor(shape.elements(), 0).status());
  int64_t characters = 0;
  list([&](std::string_view text) { characters += std::ssize(text); });
  ASSIGN_OR_RETURN(const size_t bytes, StringsWriter::BytesFor(shape.elements(), characters));
  RETURN_IF_ERROR(node.SetShapeAndBytes(output, shape, bytes));
  StringsWriter writer(node.output(output).data, shape.elements());
  list([&](std::string_view text) { writer.Append(text); });
  return {};
}

// Room for one element of any whole-byte type.
struct Element {
  alignas(8) std::byte bytes[16] = {};
};

// The element that stands for zero: the zero point of an 8- or 16-bit quantized tensor.
Result<Element> ZeroOf(const Tensor& tensor);

// Requires one element of the given type.
Status RequireScalar(const Tensor& tensor, DType type, const char* role);

// The axis that a one-element integer tensor names; see ResolveAxis.
Result<int> AxisFrom(const Tensor& tensor, int rank);

// `shape` with one more axis, or an error past the limits of a shape.
Result<Shape> InsertAxis(const Shape& shape, int axis, int32_t extent);
// The axes of `first` and then those of `second`, or an error past the limits of a shape.
Result<Shape> JoinShapes(const Shape& first, const Shape& second);

}  // namespace darter::ops
