#include "darter/opcode.h"

#include <iterator>

namespace darter {

std::string_view Name(OpCode code) {
#define DARTER_NAME(enumerator, name) name,
  static constexpr const char* kNames[] = {DARTER_OPCODES(DARTER_NAME)};
#undef DARTER_NAME
  const auto index = static_cast<size_t>(code);
  return index < std::size(kNames) ? kNames[index] : "";
}

}  // namespace darter
