#pragma once

#include <cstddef>
#include <span>

#include "darter/micro.h"
#include "micro/frame.h"
#include "micro/workspace.h"

namespace darter::micro {

// Hears of each node that cannot be prepared. Its outputs stay unwritten, so that the nodes which
// read them fail too.
class FaultListener {
 public:
  virtual void OnFault(const Frame& frame, const NodeRecord& node, const Status& fault) = 0;

 protected:
  ~FaultListener() = default;
};

struct PlanSettings {
  bool small_tables = false;          // For tables in RAM, at some cost in speed.
  FaultListener* listener = nullptr;  // Without one, planning stops at the first fault.
};

// The plan's tables are what the workspace, which must be fresh, has kept.
Result<Plan> MakePlan(std::span<const std::byte> model, Operators operators, Workspace& workspace,
                      const PlanSettings& settings = {});

}  // namespace darter::micro
