#pragma once

// The messages between a side and its child, which python_side.py speaks too.
//
//   load, path, signature, number of inputs, input names..., output names...
//   invoke, arrays...
//
// The reply is `ok, arrays...` or `error, text`. An array is four fields: its type, its extents
// ("1,8,8"), its scale and zero point if it has one pair ("0.5,-128"), and its bytes.

#include "diff/sides/child.h"
#include "diff/sides/runtime.h"

namespace darter::diff {

Message LoadRequest(const Program& program);
Message InvokeRequest(Arrays inputs);
Result<Arrays> ReadReply(Message reply);

// In the child. A runtime that failed to open says why at each request.
Message Answer(const Result<std::unique_ptr<Runtime>>& runtime, Message request);

}  // namespace darter::diff
