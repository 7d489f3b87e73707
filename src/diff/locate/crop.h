#pragma once

// Makes the operands of a small model smaller: its inputs, weights and variables.

#include <compare>
#include <cstdint>
#include <vector>

#include "diff/locate/trace.h"

namespace darter::diff {

// A model, and its inputs in consecutive runs.
struct Case {
  Graph graph;
  std::vector<Arrays> inputs{};
};

// Axes of one extent that may have to shrink together. Nothing here knows an operator: most such
// guesses leave a model that does not run.
struct Dimension {
  enum class Kind : uint8_t {
    kOfActivations,   // The `axis` of each operand that is not a constant.
    kOutputChannels,  // The first axis of each constant.
    kInputChannels,   // The last axis of each operand that is not a vector.
    kLast,
    kAll,
  };
  Kind kind = Kind::kAll;
  int axis = 0;
  int32_t extent = 0;

  auto operator<=>(const Dimension&) const = default;
};

struct TensorAxis {
  int32_t tensor = 0;
  int axis = 0;

  auto operator<=>(const TensorAxis&) const = default;
};

// Those longer than one, no two of which have the same axes.
std::vector<Dimension> DimensionsOf(const Case& whole);
std::vector<TensorAxis> AxesOf(const Case& whole, const Dimension& dimension);

// Keeps `count` slices from `first` on each of the axes. The side `kernels` infers the shapes of
// the results, and fails if the operands no longer fit.
Result<Case> Cropped(Case whole, std::span<const TensorAxis> axes, int32_t first, int32_t count,
                     Side& kernels);

}  // namespace darter::diff
