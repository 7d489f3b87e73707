#pragma once

// The text of a test spec: `name: value` fields and `name { ... }` blocks.

#include <string_view>
#include <vector>

#include "darter/status.h"

namespace darter::diff {

struct Field {
  std::string_view name{};
  int line = 0;
  bool is_block = false;
  std::string_view value{};
  std::vector<Field> fields{};
};

// The fields point into `text`. A failure starts with the line.
Result<std::vector<Field>> ParseFields(std::string_view text);

}  // namespace darter::diff
