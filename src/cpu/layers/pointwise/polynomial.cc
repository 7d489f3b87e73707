#include "cpu/layers/pointwise/polynomial.h"

#include <algorithm>
#include <cmath>

#include "cpu/layers/pointwise/operators.h"

namespace darter::cpu {
namespace {

constexpr size_t kMostNodes = 24;
constexpr size_t kMostTerms = 8;

using Expansion = std::optional<Polynomial>;

Polynomial Number(double value) { return {{{Powers{}, {value}}}}; }

// Adds a * b to one term.
void Accumulate(Polynomial& sum, Powers powers, const Coefficient& a, const Coefficient& b) {
  const auto at = [](const Coefficient& numbers, size_t i) {
    return numbers[numbers.size() == 1 ? 0 : i];
  };
  const Coefficient before = sum[powers];
  Coefficient after(std::max({before.size(), a.size(), b.size()}));
  for (size_t i = 0; i < after.size(); ++i) after[i] = at(before, i) + at(a, i) * at(b, i);
  if (std::ranges::all_of(after, [](double number) { return number == 0; })) {
    sum.terms.erase(powers);
  } else {
    sum.terms[powers] = std::move(after);
  }
}

Expansion Sum(Expansion a, const Expansion& b, double sign) {
  if (!a || !b) return {};
  for (const auto& [powers, coefficient] : b->terms) Accumulate(*a, powers, coefficient, {sign});
  return a;
}

Expansion Product(const Expansion& a, const Expansion& b) {
  if (!a || !b || a->terms.size() * b->terms.size() > kMostTerms) return {};
  Polynomial product;
  for (const auto& [first, left] : a->terms) {
    for (const auto& [second, right] : b->terms) {
      Powers powers;
      std::ranges::transform(first, second, powers.begin(), std::plus());
      if (std::ranges::max(powers) > 3) return {};
      Accumulate(product, powers, left, right);
    }
  }
  return product;
}

Expansion Power(const Expansion& base, std::optional<float> exponent) {
  if (exponent == 2) return Product(base, base);
  return exponent == 3 ? Product(Product(base, base), base) : Expansion();
}

Polynomial Variable(size_t index) {
  Powers powers{};
  powers[index] = 1;
  return {{{powers, {1}}}};
}

}  // namespace

bool Polynomial::IsWithin(std::initializer_list<Powers> allowed) const {
  return std::ranges::all_of(terms, [&](const auto& term) {
    return std::ranges::find(allowed, term.first) != allowed.end();
  });
}

Coefficient Polynomial::operator[](Powers powers) const {
  const auto found = terms.find(powers);
  return found == terms.end() ? Coefficient{0} : found->second;
}

std::optional<double> Polynomial::Scalar(Powers powers) const {
  const Coefficient coefficient = (*this)[powers];
  return coefficient.size() == 1 ? std::optional(coefficient[0]) : std::nullopt;
}

Expansion Expander::Expand(ValueId id) {
  const auto variable = std::ranges::find(variables_, id);
  if (variable != variables_.end()) return Variable(variable - variables_.begin());
  if (const Tensor* constant = lowering_.Constant(id)) return OfConstant(*constant);
  const StageNode* producer = lowering_.Producer(id);
  return producer == nullptr ? Expansion() : Expand(*producer);
}

Expansion Expander::Expand(const StageNode& node) {
  if (nodes_.size() >= kMostNodes || !IsElementwise(lowering_.stage(), node) ||
      HasActivation(node)) {
    return {};
  }
  nodes_.push_back(&node);
  const auto operand = [&](int i) { return Expand(node.inputs[i]); };
  switch (node.op->code) {
    case OpCode::kAdd:
      return Sum(operand(0), operand(1), 1);
    case OpCode::kSub:
      return Sum(operand(0), operand(1), -1);
    case OpCode::kNeg:
      return Product(operand(0), Number(-1));
    case OpCode::kMul:
      return Product(operand(0), operand(1));
    case OpCode::kDiv:
      return Product(operand(0), Inverse(node.inputs[1]));
    case OpCode::kSquare:
      return Power(operand(0), 2);
    case OpCode::kSquaredDifference:
      return Power(Sum(operand(0), operand(1), -1), 2);
    case OpCode::kPow:
      return Power(operand(0), ScalarOf(lowering_, node.inputs[1]));
    default:
      return {};
  }
}

Expansion Expander::OfConstant(const Tensor& constant) const {
  const Shape& shape = lowering_.tensor(variables_[0]).shape;
  const bool by_channel = constant.rank() > 0 && shape.rank() > 0 &&
                          constant.shape.back() == shape.back() &&
                          constant.elements() == shape.back();
  if (constant.type != DType::kFloat32 || (constant.elements() > 1 && !by_channel)) return {};
  const std::span<const float> numbers = constant.flat<float>();
  if (!std::ranges::all_of(numbers, [](float number) { return std::isfinite(number); })) return {};
  Polynomial polynomial;
  Accumulate(polynomial, {}, {numbers.begin(), numbers.end()}, {1});
  return polynomial;
}

Expansion Expander::Inverse(ValueId divisor) const {
  if (divisor == root_) return Variable(Powers().size() - 1);
  const std::optional<float> number = ScalarOf(lowering_, divisor);
  return number && std::isnormal(*number) ? Expansion(Number(1.0 / *number)) : Expansion();
}

}  // namespace darter::cpu
