#include "plugin/guest_kernel.h"

#include <algorithm>

#include "abi/import.h"
#include "abi/tensor.h"
#include "abi/types.h"
#include "base/check.h"
#include "ops/operands.h"
#include "runtime/program.h"

namespace darter::plugin {

Result<GuestKernel> GuestKernel::Create(TfLiteContext& host, const TfLiteDelegateParams& partition,
                                        const InterpreterOptions& options) {
  ASSIGN_OR_RETURN(abi::Imported imported,
                   abi::ImportNodes(host, abi::ValuesOf(partition.nodes_to_replace),
                                    abi::ValuesOf(partition.output_tensors)));
  ASSIGN_OR_RETURN(const Model model, Model::FromGraph(std::move(imported.graph)));
  ASSIGN_OR_RETURN(Interpreter interpreter, Interpreter::Create(model, options));
  GuestKernel kernel(std::move(interpreter));
  const Subgraph& main = model.graph().subgraphs[0];
  for (const int32_t ours : main.inputs) {
    kernel.inputs_.push_back({ours, imported.host_tensors[ours]});
  }
  for (const int32_t ours : main.outputs) {
    kernel.outputs_.push_back({ours, imported.host_tensors[ours]});
  }
  ASSIGN_OR_RETURN(const Program program, Program::Create(model, Resolver(), 0, {}));
  kernel.is_dynamic_ = program.segments.size() > 1;
  return kernel;
}

Status GuestKernel::FollowShapes(const TfLiteContext& host) {
  Runner& runner = interpreter_.main();
  for (const auto [ours, theirs] : inputs_) {
    const std::span<const int32_t> extents = abi::ValuesOf(host.tensors[theirs].dims);
    if (std::ranges::equal(extents, runner.tensor(ours).shape)) continue;
    ASSIGN_OR_RETURN(const Shape shape, Shape::From(extents));
    // What is bound was sized for the old shapes.
    RETURN_IF_ERROR(runner.Resize(ours, shape));
    RETURN_IF_ERROR(runner.Bind(ours, {}));
    for (const Port& output : outputs_) RETURN_IF_ERROR(runner.Bind(output.ours, {}));
  }
  return runner.Allocate();
}

Status GuestKernel::ResizeOutput(TfLiteContext& host, const Port& port) {
  TfLiteIntArray* const dims = abi::NewIntArray(interpreter_.main().tensor(port.ours).shape.span());
  REQUIRE(host.ResizeTensor(&host, &host.tensors[port.theirs], dims) == kTfLiteOk,
          "the host cannot resize tensor {}", port.theirs);
  return {};
}

Status GuestKernel::Prepare(TfLiteContext& host) {
  RETURN_IF_ERROR(FollowShapes(host));
  for (const Port& output : outputs_) {
    TfLiteTensor& record = host.tensors[output.theirs];
    if (!is_dynamic_) {
      RETURN_IF_ERROR(ResizeOutput(host, output));
    } else if (record.allocation_type != kTfLiteDynamic) {
      abi::MakeDynamic(record);
    }
  }
  return {};
}

Status GuestKernel::Bind(TfLiteContext& host, const Port& port) {
  const TfLiteTensor& record = host.tensors[port.theirs];
  Runner& runner = interpreter_.main();
  if (runner.tensor(port.ours).data == record.data.data) return {};
  REQUIRE(record.data.data || record.bytes == 0, "the host gave tensor {} no memory", port.theirs);
  return runner.Bind(port.ours, {static_cast<std::byte*>(record.data.data), record.bytes});
}

Status GuestKernel::Invoke(TfLiteContext& host) {
  Runner& runner = interpreter_.main();
  RETURN_IF_ERROR(FollowShapes(host));
  for (const Port& input : inputs_) RETURN_IF_ERROR(Bind(host, input));
  if (!is_dynamic_) {
    for (const Port& output : outputs_) RETURN_IF_ERROR(Bind(host, output));
    return runner.Invoke();
  }
  RETURN_IF_ERROR(runner.Invoke());
  for (const Port& output : outputs_) {
    RETURN_IF_ERROR(ResizeOutput(host, output));
    const Tensor& result = runner.tensor(output.ours);
    ops::CopyBytes(host.tensors[output.theirs].data.data, result.data, result.bytes);
  }
  return {};
}

}  // namespace darter::plugin
