// The best packing is NP-hard to find, but placing allocations one by one, each as low as it fits,
// nearly always reaches the lower bound in one of a few orders.

#include "plan/arena.h"

#include <algorithm>
#include <cassert>
#include <numeric>

namespace darter::plan {
namespace {

constexpr size_t kUnplaced = SIZE_MAX;

enum class Order : uint8_t { kLargestFirst, kLongestFirst, kLargestAreaFirst, kEarliestFirst };

class Planner {
 public:
  Planner(std::span<Allocation> allocations, std::span<int32_t> workspace)
      : all_(allocations),
        by_first_(workspace.subspan(0, all_.size())),
        latest_(workspace.subspan(all_.size(), all_.size())),
        order_(workspace.subspan(2 * all_.size(), all_.size())),
        neighbours_(workspace.subspan(3 * all_.size(), all_.size())) {
    SortBy(by_first_, [](const Allocation& a) { return a.first; });
    BuildTree(0, all_.size());
  }

  // The most bytes that are live at once.
  size_t LowerBound() {
    SortBy(order_, [](const Allocation& a) { return a.last; });
    size_t live = 0;
    size_t peak = 0;
    auto ended = order_.begin();
    for (const int32_t index : by_first_) {
      for (; all_[*ended].last < all_[index].first; ++ended) live -= all_[*ended].bytes;
      live += all_[index].bytes;
      peak = std::max(peak, live);
    }
    return peak;
  }

  size_t PlaceAll(Order order) {
    SortBy(order_, [order](const Allocation& a) { return Rank(a, order); });
    for (Allocation& allocation : all_) allocation.offset = kUnplaced;
    size_t total = 0;
    for (const int32_t index : order_) {
      Allocation& allocation = all_[index];
      allocation.offset = LowestFit(allocation);
      total = std::max(total, allocation.offset + allocation.bytes);
    }
    return total;
  }

 private:
  static double Rank(const Allocation& allocation, Order order) {
    const auto bytes = static_cast<double>(allocation.bytes);
    const double steps = allocation.last - allocation.first + 1;
    switch (order) {
      case Order::kLargestFirst:
        return -bytes;
      case Order::kLongestFirst:
        return -steps + 1 / (bytes + 2);
      case Order::kLargestAreaFirst:
        return -bytes * steps;
      case Order::kEarliestFirst:
        return allocation.first;
    }
    return 0;
  }

  template <typename Key>
  void SortBy(std::span<int32_t> indices, Key key) const {
    std::iota(indices.begin(), indices.end(), 0);
    std::sort(indices.begin(), indices.end(), [&](int32_t a, int32_t b) {
      const auto key_a = key(all_[a]);
      const auto key_b = key(all_[b]);
      return key_a != key_b ? key_a < key_b : a < b;
    });
  }

  // by_first_ is read as a balanced tree, and latest_ holds the last step of each subtree.
  int32_t BuildTree(size_t begin, size_t end) {
    if (begin == end) return -1;
    const size_t root = std::midpoint(begin, end - 1);
    latest_[root] =
        std::max({all_[by_first_[root]].last, BuildTree(begin, root), BuildTree(root + 1, end)});
    return latest_[root];
  }

  void FindNeighbours(const Allocation& of, size_t begin, size_t end, size_t& found) {
    while (begin != end) {
      const size_t root = std::midpoint(begin, end - 1);
      if (latest_[root] < of.first) return;
      FindNeighbours(of, begin, root, found);
      const Allocation& other = all_[by_first_[root]];
      if (other.first > of.last) return;
      if (other.last >= of.first && other.offset != kUnplaced) {
        neighbours_[found++] = by_first_[root];
      }
      begin = root + 1;
    }
  }

  size_t LowestFit(const Allocation& allocation) {
    size_t count = 0;
    FindNeighbours(allocation, 0, all_.size(), count);
    const std::span<int32_t> neighbours = neighbours_.first(count);
    std::sort(neighbours.begin(), neighbours.end(),
              [&](int32_t a, int32_t b) { return all_[a].offset < all_[b].offset; });
    size_t offset = 0;
    for (const int32_t index : neighbours) {
      if (all_[index].offset >= offset + allocation.bytes) break;
      offset = std::max(offset, all_[index].offset + all_[index].bytes);
    }
    return offset;
  }

  std::span<Allocation> all_;
  std::span<int32_t> by_first_;
  std::span<int32_t> latest_;
  std::span<int32_t> order_;
  std::span<int32_t> neighbours_;
};

}  // namespace

size_t PlanArena(std::span<Allocation> allocations, std::span<int32_t> workspace) {
  assert(workspace.size() >= kWorkspacePerAllocation * allocations.size());
  Planner planner(allocations, workspace);
  const size_t lower_bound = planner.LowerBound();
  Order best{};
  size_t best_bytes = SIZE_MAX;
  for (const Order order : {Order::kLargestFirst, Order::kLongestFirst, Order::kLargestAreaFirst,
                            Order::kEarliestFirst}) {
    const size_t bytes = planner.PlaceAll(order);
    if (bytes == lower_bound) return bytes;
    if (bytes < best_bytes) {
      best = order;
      best_bytes = bytes;
    }
  }
  return planner.PlaceAll(best);
}

}  // namespace darter::plan
