#include "ops/table.h"

#include "ops/operators.h"

#include <array>

namespace darter::ops {

std::span<const Operator* const> AllOperators() {
  static constexpr const Operator* kAll[] = {
#define DARTER_OPERATOR(name) &(name),
#include "ops/operators.inc"
#undef DARTER_OPERATOR
  };
  return kAll;
}

const Operator* FindOperator(OpCode code, std::string_view custom_name) {
  using Builtins = std::array<const Operator*, 256>;
  static const Builtins builtins = [] {
    Builtins by_code{};
    for (const Operator* op : AllOperators()) by_code.at(static_cast<size_t>(op->code)) = op;
    return by_code;
  }();
  if (code != OpCode::kCustom) {
    const auto index = static_cast<size_t>(code);
    return index < builtins.size() ? builtins[index] : nullptr;
  }
  for (const Operator* op : AllOperators()) {
    if (op->code == code && op->custom_name == custom_name) return op;
  }
  return nullptr;
}

}  // namespace darter::ops
