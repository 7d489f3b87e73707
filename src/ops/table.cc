#include "ops/table.h"

#include "ops/operators.h"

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
  for (const Operator* op : AllOperators()) {
    if (op->code == code && (code != OpCode::kCustom || op->custom_name == custom_name)) return op;
  }
  return nullptr;
}

}  // namespace darter::ops
