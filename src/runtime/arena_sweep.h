#pragma once

#include <cstddef>
#include <span>

#include "plan/arena.h"

namespace darter {

// plan::PlanArena in O(n log n) time, however many allocations are live together. Where that is
// very many, they are placed in the order of time, as by malloc, which is a little less tight.
size_t PlanAnyArena(std::span<plan::Allocation> allocations);

}  // namespace darter
