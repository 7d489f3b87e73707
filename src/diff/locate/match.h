#pragma once

// What stands for what in two versions of a model.

#include <cstdint>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "toolkit/entry_point.h"

namespace darter::diff {

// For each of `ports`, its position among `others`: by name if all names are there, and else its
// own position. Requires lists of one length.
std::vector<size_t> MatchPorts(std::span<const Port> ports, std::span<const Port> others);

// Adds to `matches`, which pairs the inputs, the tensors of `other` that hold the same values as
// the results of nodes in `subgraph`. Nodes pair up by the name of their result, or else by
// operator and shape, in order.
std::map<int32_t, int32_t> MatchResults(const Subgraph& subgraph, const Subgraph& other,
                                        std::map<int32_t, int32_t> matches);

}  // namespace darter::diff
