#pragma once

#include <span>
#include <string_view>

#include "darter/operator.h"

namespace darter::ops {

std::span<const Operator* const> AllOperators();

// Null when there is none. The name matters only for OpCode::kCustom.
const Operator* FindOperator(OpCode code, std::string_view custom_name = {});

}  // namespace darter::ops
