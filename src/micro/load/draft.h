#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "exec/services.h"
#include "format/array_reader.h"
#include "micro/frame.h"
#include "micro/load/make_plan.h"
#include "micro/workspace.h"

namespace darter::micro {

// A plan in the making: the model, and the tables so far.
class Draft final : public ArrayReader {
 public:
  Draft(std::span<const std::byte> model, Operators operators, Workspace& tables,
        const PlanSettings& plan_settings)
      : file(model),
        plan{model.data(), tables.start(), operators},
        workspace(tables),
        settings(plan_settings),
        model_bytes_(model.size()) {}

  // Empty if there is no room for the copy, which the workspace remembers.
  std::span<const std::byte> Aligned(std::span<const std::byte> bytes, size_t alignment) override;

  // Of something in the model or the tables.
  Place PlaceOf(const void* data) const;
  template <typename T>
  auto ListOf(std::span<T> items) const {
    return List<std::remove_const_t<T>>{PlaceOf(items.data()), static_cast<uint32_t>(items.size())};
  }
  // Like Aligned, these leave it to the workspace to remember that it had no room. They then give
  // no place, and extras that belong to no node.
  Place KeepCopy(std::span<const std::byte> bytes, size_t alignment);
  NodeExtras& ExtrasOf(NodeRecord& node);

  Result<Place> NewState(uint64_t bytes);
  Status StoreShape(const Frame& frame, int32_t index, const Shape& shape);

  Header& header() const { return *reinterpret_cast<Header*>(workspace.start()); }
  FlatTables NodeTables(int32_t subgraph) const;

  FlatBuffer file;
  FlatTables subgraph_tables;
  Plan plan;
  Workspace& workspace;
  PlanSettings settings;
  std::span<ResourceName> resource_names;  // As many as there can be.
  // The largest value assigned through a handle that is known only at run time.
  uint32_t any_resource_bytes = 0;
  int call_depth = 0;
  int arrays_read = 0;

 private:
  size_t model_bytes_;
  NodeExtras spare_extras_;
};

// The steps, in order. The second runs the third.
Status ReadModel(Draft& draft);
// The subgraph's inputs have their shapes. Goes on to the subgraphs that it calls.
Status PrepareSubgraph(Draft& draft, int32_t subgraph);
// Gives a place to every tensor that has none, and to each node's scratch.
Status LayOutFrame(Draft& draft, const Frame& frame, std::span<uint32_t> scratch_bytes);

}  // namespace darter::micro
