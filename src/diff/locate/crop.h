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
    kOfActivations,  // The `axis` of each operand that is not a constant.
    kOfConstants,    // That of each constant: output channels, or a side of a filter.
    kInputChannels,  // The last axis of each operand that is not a vector.
    kLast,
    kAll,
    kOfShapeOperand,  // Entry `axis` of each constant that gives a shape.
  };
  Kind kind = Kind::kAll;
  int axis = 0;
  int32_t extent = 0;

  auto operator<=>(const Dimension&) const = default;
};

struct TensorAxis {
  int32_t tensor = 0;
  int axis = 0;
  bool is_entry = false;  // Whether the extent is that element's value, in a shape operand.

  auto operator<=>(const TensorAxis&) const = default;
};

// Those longer than one, no two of which have the same axes.
std::vector<Dimension> DimensionsOf(const Case& whole);
std::vector<TensorAxis> AxesOf(const Case& whole, const Dimension& dimension);

// Keeps `count` slices from `first` on each of the axes, which have one extent. The side `kernels`
// infers the shapes of the results. Fails unless that makes a smaller model that runs.
Result<Case> Cropped(const Case& whole, std::span<const TensorAxis> axes, int32_t first,
                     int32_t count, Side& kernels);

}  // namespace darter::diff
