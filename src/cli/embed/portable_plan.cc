#include "cli/embed/portable_plan.h"

#include <algorithm>

#include "cli/embed/obstacles.h"
#include "micro/frame.h"
#include "micro/load/make_plan.h"

namespace darter::cli {
namespace {

constexpr size_t kWordBytes = sizeof(uint64_t);

struct Tables {
  std::vector<uint64_t> words;
  size_t arena_bytes = 0;
  size_t planning_bytes = 0;

  size_t bytes() const { return words.size() * kWordBytes; }
  // Of a word of these tables, or of their end; otherwise more than that.
  uint64_t OffsetIn(size_t word) const {
    return words[word] - reinterpret_cast<uintptr_t>(words.data());
  }
};

Result<Tables> MakeTables(std::span<const std::byte> model, const OperatorList& list,
                          bool small_tables) {
  for (size_t bytes = 1 << 16;;) {
    std::vector<uint64_t> words(bytes / kWordBytes);
    micro::Workspace workspace(std::as_writable_bytes(std::span(words)));
    Obstacles obstacles(list.missing);
    const Result<micro::Plan> plan =
        micro::MakePlan(model, list.operators, workspace, {small_tables, &obstacles});
    if (plan.ok() && list.missing.empty()) {
      const size_t arena_bytes = micro::Frame(*plan).ArenaBytes();
      words.resize(workspace.kept() / kWordBytes);
      return Tables{std::move(words), arena_bytes, workspace.peak()};
    }
    if (workspace.status().ok()) return obstacles.Explain(plan.status());
    if (workspace.status().code() != StatusCode::kOutOfMemory) return workspace.status();
    bytes = 2 * workspace.peak();
  }
}

}  // namespace

// Prepared parameters are opaque, so the plan is made at two addresses. A word that moves with it
// is a pointer. Any other that differs does so in padding, which no operator reads.
Result<PortablePlan> MakePortablePlan(std::span<const std::byte> model, const OperatorList& list) {
  ASSIGN_OR_RETURN(const Tables first, MakeTables(model, list, /*small_tables=*/false));
  ASSIGN_OR_RETURN(const Tables second, MakeTables(model, list, /*small_tables=*/false));
  ASSIGN_OR_RETURN(const Tables loaded, MakeTables(model, list, /*small_tables=*/true));
  const size_t bytes = first.bytes();
  PortablePlan plan{
      .tables = {},
      .arena_bytes = first.arena_bytes,
      .loading_arena_bytes = std::max(loaded.planning_bytes, loaded.bytes() + loaded.arena_bytes)};
  for (size_t i = 0; i < first.words.size(); ++i) {
    const uint64_t offset = first.OffsetIn(i);
    if (offset <= bytes && offset == second.OffsetIn(i)) {
      plan.tables.push_back({.value = offset / kWordBytes, .is_pointer = true});
    } else {
      plan.tables.push_back({.value = first.words[i] & second.words[i]});
    }
  }
  return plan;
}

}  // namespace darter::cli
