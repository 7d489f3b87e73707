#pragma once

// Converters spell one formula in many orders. Multiplied out, they are the same polynomial.

#include <array>
#include <initializer_list>
#include <map>
#include <optional>
#include <vector>

#include "cpu/layers/lowering.h"

namespace darter::cpu {

using Powers = std::array<int, 3>;        // Of each variable.
using Coefficient = std::vector<double>;  // One number, or one for each channel.

struct Polynomial {
  std::map<Powers, Coefficient> terms{};  // None is zero throughout.

  // Whether it has no other terms than these.
  bool IsWithin(std::initializer_list<Powers> allowed) const;
  // Zero for a term that it lacks.
  Coefficient operator[](Powers powers) const;
  // Empty if the term's coefficient varies by channel.
  std::optional<double> Scalar(Powers powers) const;
};

// Expands values in terms of up to three others.
class Expander {
 public:
  // With a `root`, a division by it counts as a multiplication by the last variable.
  Expander(const Lowering& lowering, std::vector<ValueId> variables, ValueId root = kOmitted)
      : lowering_(lowering), variables_(std::move(variables)), root_(root) {}

  // Empty unless a few float32 sums and products lead to the result of `node` from the variables
  // and from finite constants that vary along no axis but the last.
  std::optional<Polynomial> Expand(const StageNode& node);
  std::optional<Polynomial> Expand(ValueId id);

  // Those expanded so far.
  const std::vector<const StageNode*>& nodes() const { return nodes_; }

 private:
  std::optional<Polynomial> OfConstant(const Tensor& constant) const;
  std::optional<Polynomial> Inverse(ValueId divisor) const;

  const Lowering& lowering_;
  std::vector<ValueId> variables_;
  ValueId root_;
  std::vector<const StageNode*> nodes_;
};

}  // namespace darter::cpu
