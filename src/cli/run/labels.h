#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "darter/status.h"

namespace darter::cli {

// Class names by class index.
using Labels = std::map<int64_t, std::string>;

// Empty for a class without a name.
std::string NameOf(const Labels& labels, int64_t index);

// Reads UTF-8 text with a name on each line, which may follow its index. Class i takes label
// i + `offset`. Without an offset, the labels must be those of exactly `classes` classes, if that
// is known, because a background class more or less would shift every name.
Result<Labels> ParseLabels(std::string_view text, std::optional<int64_t> classes,
                           std::optional<int> offset);

}  // namespace darter::cli
