#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace darter::plan {

// Memory that is needed from step `first` to step `last`, both included.
struct Allocation {
  size_t bytes = 0;  // A multiple of the alignment that the offsets are to have.
  int32_t first = 0;
  int32_t last = 0;
  size_t offset = 0;  // The result.
};

inline constexpr size_t kWorkspacePerAllocation = 4;

// Sets offsets so that allocations which are live together do not overlap, and returns the size of
// the arena. Takes O(n (log n + k log k)) time when each is live with at most k others.
size_t PlanArena(std::span<Allocation> allocations, std::span<int32_t> workspace);

}  // namespace darter::plan
