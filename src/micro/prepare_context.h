#pragma once

#include "exec/node_context.h"
#include "micro/workspace.h"

namespace darter::micro {

// For a prepare, whose parameters the workspace keeps.
class PrepareContext final : public NodeContext {
 public:
  PrepareContext(const Operator& op, const Operands& operands, const Options& options,
                 std::span<const uint8_t> custom_options, Services& services, Workspace& workspace)
      : NodeContext(op, operands, options, custom_options, &services), workspace_(workspace) {}

 private:
  Result<void*> NewParams(size_t bytes) override { return workspace_.Keep(bytes); }

  Workspace& workspace_;
};

}  // namespace darter::micro
