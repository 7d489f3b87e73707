#pragma once

#include "base/check.h"
#include "cpu/layers/lowering.h"

namespace darter::cpu {

// A rule emits all the work that gives a node's outputs, or returns false, which discards whatever
// it has emitted. A node that no rule takes runs its reference kernel.
#define DARTER_RULE(name) Result<bool> name(Lowering& lowering, const StageNode& node);
#include "cpu/layers/rules.inc"
#undef DARTER_RULE

}  // namespace darter::cpu
