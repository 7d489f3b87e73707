#include "ops/layout/outputs.h"

#include <algorithm>
#include <cstring>

#include "ops/activation.h"
#include "ops/elementwise/numbers.h"

namespace darter::ops {

Status SetOutput(OpContext& node, int output, DType type, const Shape& shape) {
  RETURN_IF_ERROR(RequireType(node.output(output), type, "the output"));
  return node.SetShape(output, shape);
}

Status SetMovedShape(OpContext& node, int output, const Tensor& source, const Shape& shape) {
  return SetOutput(node, output, source.type, shape);
}

Status CopyToOutput(OpContext& node, const Tensor& source, const Walk& walk) {
  if (source.type != DType::kString) {
    Copy(source, node.output(0), walk);
    return {};
  }
  const StringsView strings(source);
  return WriteStrings(node, 0, node.output(0).shape, [&](auto emit) {
    walk.ForEach([&](int64_t from, int64_t /*to*/) { emit(strings[from]); });
  });
}

Result<Element> ZeroOf(const Tensor& tensor) {
  Element zero;
  if (!kQuantizedTypes.contains(tensor.type)) return zero;
  const int32_t zero_point = tensor.quantization.zero_point();
  REQUIRE(StoredRange(tensor.type).Clamp(zero_point) == zero_point,
          "zero point {} does not fit type {}", zero_point, tensor.type);
  std::memcpy(zero.bytes, &zero_point, ElementBytes(tensor));  // Little-endian, as the format is.
  return zero;
}

Status RequireScalar(const Tensor& tensor, DType type, const char* role) {
  REQUIRE(tensor.elements() == 1, "{} must have one element, not shape {}", role, tensor.shape);
  return RequireType(tensor, type, role);
}

Result<int> AxisFrom(const Tensor& tensor, int rank) {
  ASSIGN_OR_RETURN(const Ints axis, Ints::Of(tensor, "the axis"));
  REQUIRE(axis.size() == 1, "the axis must have one element, not shape {}", tensor.shape);
  return ResolveAxis(axis[0], rank);
}

Result<Shape> InsertAxis(const Shape& shape, int axis, int32_t extent) {
  ASSIGN_OR_RETURN(const Shape leading, JoinShapes(shape.slice(0, axis), {extent}));
  return JoinShapes(leading, shape.slice(axis, shape.rank()));
}

Result<Shape> JoinShapes(const Shape& first, const Shape& second) {
  int32_t extents[2 * kMaxRank];
  int32_t* end = std::ranges::copy(second, std::ranges::copy(first, extents).out).out;
  return Shape::From(std::span<const int32_t>(extents, end));
}

}  // namespace darter::ops
