#include "cli/embed/portable_plan.h"

#include <algorithm>

#include "micro/frame.h"
#include "micro/load/make_plan.h"

namespace darter::cli {
namespace {

constexpr size_t kWordBytes = sizeof(uint64_t);

struct Tables {
  std::vector<uint64_t> words;
  size_t arena_bytes = 0;
  size_t planning_bytes = 0;

  // Of a word of these tables, or of their end; otherwise more than that.
  uint64_t OffsetIn(size_t word) const {
    return words[word] - reinterpret_cast<uintptr_t>(words.data());
  }
};

Result<Tables> MakeTables(std::span<const std::byte> model, micro::Operators operators) {
  for (size_t bytes = 1 << 16;;) {
    std::vector<uint64_t> words(bytes / kWordBytes);
    micro::Workspace workspace(std::as_writable_bytes(std::span(words)));
    const Result<micro::Plan> plan = micro::MakePlan(model, operators, workspace);
    if (plan.ok()) {
      const size_t arena_bytes = micro::Frame(*plan).ArenaBytes();
      words.resize(workspace.kept() / kWordBytes);
      return Tables{std::move(words), arena_bytes, workspace.peak()};
    }
    if (workspace.status().ok()) return plan.status();
    bytes = 2 * workspace.peak();
  }
}

}  // namespace

// Prepared parameters are opaque, so the plan is made at two addresses. A word that moves with it
// is a pointer. Any other that differs does so in padding, which no operator reads.
Result<PortablePlan> MakePortablePlan(std::span<const std::byte> model,
                                      micro::Operators operators) {
  ASSIGN_OR_RETURN(const Tables first, MakeTables(model, operators));
  ASSIGN_OR_RETURN(const Tables second, MakeTables(model, operators));
  const size_t bytes = first.words.size() * kWordBytes;
  PortablePlan plan{
      .tables = {},
      .arena_bytes = first.arena_bytes,
      .loading_arena_bytes = std::max(first.planning_bytes, bytes + first.arena_bytes)};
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
