// Functions of one real number that TensorFlow has and LiteRT lacks.

#include <algorithm>
#include <cmath>

#include "flex/operators.h"
#include "ops/layout/outputs.h"

namespace darter::flex {
namespace {

using Reals = ops::TypeList<float, double>;
using Curve = double (*)(double);

Status Apply(OpContext& node, Curve curve) {
  return Reals::Visit(node.input(0).type, [&]<typename T>(T) {
    std::ranges::transform(node.input(0).flat<T>(), node.output(0).flat<T>().begin(),
                           [&](T x) { return static_cast<T>(curve(x)); });
  });
}

Status Prepare(OpContext& node) {
  return ops::SetOutput(node, 0, node.input(0).type, node.input(0).shape);
}

template <typename Function>
constexpr Operator Named(std::string_view name, Function /*curve*/) {
  return {.custom_name = name,
          .types = Reals::kSet,
          .in_place = {0},
          .prepare = Prepare,
          .eval = [](OpContext& node) { return Apply(node, Function()); }};
}

constexpr double kSeluScale = 1.0507009873554805;
constexpr double kSeluAlpha = 1.6732632423543772;

constexpr Operator kCurves[] = {
    Named("Acos", [](double x) { return std::acos(x); }),
    Named("Acosh", [](double x) { return std::acosh(x); }),
    Named("Asin", [](double x) { return std::asin(x); }),
    Named("Asinh", [](double x) { return std::asinh(x); }),
    Named("Atan", [](double x) { return std::atan(x); }),
    Named("Atanh", [](double x) { return std::atanh(x); }),
    Named("Cosh", [](double x) { return std::cosh(x); }),
    Named("Erf", [](double x) { return std::erf(x); }),
    Named("Erfc", [](double x) { return std::erfc(x); }),
    Named("Expm1", [](double x) { return std::expm1(x); }),
    Named("Log1p", [](double x) { return std::log1p(x); }),
    Named("Reciprocal", [](double x) { return 1 / x; }),
    Named("Selu", [](double x) { return kSeluScale * (x < 0 ? kSeluAlpha * std::expm1(x) : x); }),
    Named("Sinh", [](double x) { return std::sinh(x); }),
    Named("Softplus",
          [](double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }),
    Named("Softsign", [](double x) { return x / (1 + std::abs(x)); }),
    Named("Tan", [](double x) { return std::tan(x); }),
};

}  // namespace

std::optional<NativeNode> AsCurve(const Node& node, const NodeDef& def) {
  const Operator* const op = Lookup(kCurves, def.op, &Operator::custom_name);
  return op != nullptr ? std::optional(NativeNode{op, node}) : std::nullopt;
}

}  // namespace darter::flex
