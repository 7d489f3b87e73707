#pragma once

#include <cstdint>
#include <vector>

#include "cpu/schedule/layer.h"
#include "cpu/target.h"
#include "stage/step.h"

namespace darter::cpu {

// How a chain's work is cut up.
struct Split {
  int32_t step_rows = 1;  // Of the last layer, per pass through the chain.
  int32_t tasks = 1;
  // Tasks take bands of rows, and compute again the rows of earlier layers that bands share. With
  // `by_parts`, each computes all rows, but only its part of the last layer's.
  bool by_parts = false;
};

// One step that runs `layers`. Only the last one's output may be read outside them.
Result<Step> ChainStep(const Stage& stage, std::vector<LayerPtr> layers, Split split,
                       Target& target);

}  // namespace darter::cpu
