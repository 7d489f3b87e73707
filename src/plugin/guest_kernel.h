#pragma once

#include <cstdint>
#include <vector>

#include "darter/interpreter.h"
#include "tensorflow/lite/c/common.h"

namespace darter::plugin {

// One partition of a host's model, run by an interpreter of ours in the host's memory.
class GuestKernel {
 public:
  static Result<GuestKernel> Create(TfLiteContext& host, const TfLiteDelegateParams& partition,
                                    const InterpreterOptions& options);

  Status Prepare(TfLiteContext& host);
  Status Invoke(TfLiteContext& host);

 private:
  struct Port {
    int32_t ours = 0;
    int32_t theirs = 0;
  };

  explicit GuestKernel(Interpreter interpreter) : interpreter_(std::move(interpreter)) {}

  Status FollowShapes(const TfLiteContext& host);
  Status Bind(TfLiteContext& host, const Port& port);
  Status ResizeOutput(TfLiteContext& host, const Port& port);

  Interpreter interpreter_;
  std::vector<Port> inputs_;
  std::vector<Port> outputs_;
  bool is_dynamic_ = false;  // Whether only a run can tell the shapes of the outputs.
};

}  // namespace darter::plugin
