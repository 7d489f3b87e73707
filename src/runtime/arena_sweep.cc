#include "runtime/arena_sweep.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <map>
#include <set>
#include <utility>
#include <vector>

namespace darter {
namespace {

constexpr size_t kCrowd = 48;  // Allocations live together, on average.

// Best fit, in a range of offsets with no end.
class Holes {
 public:
  Holes() { Add(0, SIZE_MAX); }

  size_t Take(size_t bytes) {
    const auto [size, offset] = *by_size_.lower_bound({bytes, 0});
    Remove(offset);
    if (size > bytes) Add(offset + bytes, size - bytes);
    return offset;
  }

  void Give(size_t offset, size_t bytes) {
    if (by_offset_.contains(offset + bytes)) bytes += Remove(offset + bytes);
    if (const auto after = by_offset_.lower_bound(offset); after != by_offset_.begin()) {
      const auto [before, size] = *std::prev(after);
      if (before + size == offset) {
        offset = before;
        bytes += Remove(before);
      }
    }
    Add(offset, bytes);
  }

 private:
  void Add(size_t offset, size_t bytes) {
    by_offset_.emplace(offset, bytes);
    by_size_.emplace(bytes, offset);
  }
  size_t Remove(size_t offset) {
    const size_t bytes = by_offset_.extract(offset).mapped();
    by_size_.erase({bytes, offset});
    return bytes;
  }

  std::map<size_t, size_t> by_offset_;
  std::set<std::pair<size_t, size_t>> by_size_;
};

struct Event {
  int32_t step;
  bool ends;
  size_t index;

  auto operator<=>(const Event&) const = default;
};

std::vector<Event> ListEvents(std::span<const plan::Allocation> allocations) {
  std::vector<Event> events;
  events.reserve(2 * allocations.size());
  for (size_t i = 0; i < allocations.size(); ++i) {
    if (allocations[i].bytes == 0) continue;
    events.push_back({allocations[i].first, false, i});
    events.push_back({allocations[i].last, true, i});
  }
  std::ranges::sort(events);
  return events;
}

size_t OverlappingPairs(std::span<const Event> events) {
  size_t pairs = 0;
  size_t live = 0;
  for (const Event& event : events) {
    if (event.ends) {
      --live;
    } else {
      pairs += live++;
    }
  }
  return pairs;
}

}  // namespace

size_t PlanAnyArena(std::span<plan::Allocation> allocations) {
  const std::vector<Event> events = ListEvents(allocations);
  if (OverlappingPairs(events) <= kCrowd * allocations.size()) {
    std::vector<int32_t> workspace(plan::kWorkspacePerAllocation * allocations.size());
    return plan::PlanArena(allocations, workspace);
  }
  Holes holes;
  size_t total = 0;
  for (const Event& event : events) {
    plan::Allocation& allocation = allocations[event.index];
    if (event.ends) {
      holes.Give(allocation.offset, allocation.bytes);
    } else {
      allocation.offset = holes.Take(allocation.bytes);
      total = std::max(total, allocation.offset + allocation.bytes);
    }
  }
  return total;
}

}  // namespace darter
