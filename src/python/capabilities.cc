#include "python/capabilities.h"

#include <string_view>

#include "darter/cpu.h"
#include "ops/table.h"
#include "python/errors.h"

namespace darter::python {

nb::list IsaNames() {
  nb::list names;
  for (const std::string_view isa : AvailableIsas()) names.append(Text(isa));
  return names;
}

nb::dict OperatorTable() {
  nb::dict table;
  for (const Operator* op : ops::AllOperators()) {
    nb::list types;
    for (int number = 0; number < kNumDTypes; ++number) {
      const auto type = static_cast<DType>(number);
      if (op->types.contains(type)) types.append(Text(Name(type)));
    }
    nb::dict row;
    row["custom"] = op->code == OpCode::kCustom;
    row["types"] = types;
    row["typed_input"] = op->typed_input < 0 ? nb::none() : nb::cast(op->typed_input);
    table[Text(op->name())] = row;
  }
  return table;
}

}  // namespace darter::python
