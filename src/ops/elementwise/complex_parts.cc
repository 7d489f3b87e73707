// REAL, IMAG and COMPLEX_ABS.

#include <cmath>

#include "ops/elementwise/unary.h"

namespace darter::ops {
namespace {

Status Prepare(OpContext& node) {
  const DType part = node.input(0).type == DType::kComplex64 ? DType::kFloat32 : DType::kFloat64;
  RETURN_IF_ERROR(RequireType(node.output(0), part, "the output"));
  return node.SetShape(0, node.input(0).shape);
}

template <auto kFunction>
Status Eval(OpContext& node) {
  return TypeList<float, double>::Visit(
      node.output(0).type, [&]<typename T>(T) { MapUnary<Complex<T>, T>(node, kFunction); });
}

constexpr auto kRealPart = [](auto z) { return z.real; };
constexpr auto kImaginaryPart = [](auto z) { return z.imaginary; };
constexpr auto kModulus = [](auto z) { return std::hypot(z.real, z.imaginary); };
constexpr TypeSet kTypes = {DType::kComplex64, DType::kComplex128};

}  // namespace

extern const Operator kReal = UnaryOperator(OpCode::kReal, kTypes, Prepare, Eval<kRealPart>);
extern const Operator kImag = UnaryOperator(OpCode::kImag, kTypes, Prepare, Eval<kImaginaryPart>);
extern const Operator kComplexAbs =
    UnaryOperator(OpCode::kComplexAbs, kTypes, Prepare, Eval<kModulus>);

}  // namespace darter::ops
