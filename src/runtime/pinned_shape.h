#pragma once

#include <span>

#include "runtime/program.h"
#include "stage/slot.h"

namespace darter {

// When a node rejects `operands` that a resize has changed, adds to the fault which constant of
// the model holds the old shape.
Status BlamePinnedShape(const Program& program, std::span<const Slot> slots,
                        const ProgramNode& node, std::span<Tensor* const> operands,
                        const Status& fault);

}  // namespace darter
