#include "ops/table.h"

#include <iterator>

namespace darter {

std::string_view Name(OpCode code) {
#define DARTER_NAME(enumerator, name) name,
  static constexpr const char* kNames[] = {DARTER_OPCODES(DARTER_NAME)};
#undef DARTER_NAME
  const auto index = static_cast<size_t>(code);
  return index < std::size(kNames) ? kNames[index] : "";
}

namespace ops {

#define DARTER_OPERATOR(name) extern const Operator name;
#include "ops/operators.inc"
#undef DARTER_OPERATOR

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

}  // namespace ops
}  // namespace darter
