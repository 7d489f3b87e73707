#pragma once

#include "exec/node_context.h"

namespace darter::micro {

// For an eval, whose memory is all in place.
class EvalContext final : public NodeContext {
 public:
  using NodeContext::NodeContext;
};

}  // namespace darter::micro
