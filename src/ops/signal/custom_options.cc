#include "ops/signal/custom_options.h"

#include "base/check.h"
#include "base/flex.h"

namespace darter::ops {

Result<int32_t> IntOption(const OpContext& node, const char* key, int32_t low, int32_t high) {
  ASSIGN_OR_RETURN(const FlexValue options, FlexValue::Map(node.custom_options()));
  REQUIRE(!options[key].is_null(), "option {} is missing", key);
  const int64_t value = options[key].Int64();
  REQUIRE(value >= low && value <= high, "option {} must be from {} to {}, not {}", key, low, high,
          value);
  return static_cast<int32_t>(value);
}

Result<bool> BoolOption(const OpContext& node, const char* key) {
  ASSIGN_OR_RETURN(const FlexValue options, FlexValue::Map(node.custom_options()));
  return options[key].Bool();
}

}  // namespace darter::ops
