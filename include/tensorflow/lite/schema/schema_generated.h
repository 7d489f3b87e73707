#pragma once

// Of the schema's classes, only the operator codes: BuiltinOperator_ADD and so on.

#include <cstdint>

#include "darter/c_api.h"

namespace tflite {

enum BuiltinOperator : int32_t {
#define DARTER_ENUMERATOR(name, schema_name) BuiltinOperator_##schema_name,
  DARTER_BUILTINS(DARTER_ENUMERATOR)
#undef DARTER_ENUMERATOR
};

inline const char* EnumNameBuiltinOperator(BuiltinOperator code) { return DarterBuiltinName(code); }

}  // namespace tflite
