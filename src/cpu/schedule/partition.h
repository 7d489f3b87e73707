#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "cpu/schedule/chain.h"
#include "cpu/schedule/layer.h"

namespace darter::cpu {

struct ChainChoice {
  size_t length = 0;
  Split split;
};

// Cuts consecutive layers into the chains that are estimated to run fastest. `escapes` says for
// each layer whether anything besides these layers reads its output.
std::vector<ChainChoice> Partition(std::span<const LayerPtr> layers,
                                   const std::vector<bool>& escapes, int threads);

}  // namespace darter::cpu
