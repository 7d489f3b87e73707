#pragma once

// Crops the shapes of a reproducer for as long as its fault shows.

#include <optional>
#include <vector>

#include "diff/locate/crop.h"

namespace darter::diff {

// A model and the runs of it that show a fault.
struct Reproducer {
  Case faulty;
  std::vector<Arrays> expected{};
};

struct Judges {
  Side& reference;
  Side& subject;
  Side& kernels;  // The side `reference`.
  Tolerance tolerance{};
};

// `twin` is what the reference runs, if that is another model. It has the same outputs.
Reproducer Shrunk(Reproducer reproducer, std::optional<Case> twin, const Judges& judges);

}  // namespace darter::diff
