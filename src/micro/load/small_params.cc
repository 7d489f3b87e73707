#include "micro/load/small_params.h"

#include <new>

#include "ops/linear/conv.h"
#include "ops/linear/layer.h"
#include "ops/linear/matmul.h"

namespace darter::micro {
namespace {

// The multipliers lie just before the parameters, which take their place.
template <typename Params>
const void* WithoutMultipliers(const OpContext& node, const void* prepared, Workspace& workspace) {
  Params params = *static_cast<const Params*>(prepared);
  ops::Arithmetic& arithmetic = params.arithmetic;
  if (arithmetic.multipliers.end() != prepared ||
      !ops::Layer::CanDeriveMultipliers(arithmetic, ops::LinearOperands::Of(node))) {
    return prepared;
  }
  workspace.Drop(std::exchange(arithmetic.multipliers, {}).data());
  return new (*workspace.Keep(sizeof(Params))) Params(params);
}

}  // namespace

bool EvalMayReadOptions(const Operator& op) {
  using enum OpCode;
  switch (op.code) {
    case kAdd:
    case kAveragePool2D:
    case kConcatenation:
    case kConv2D:
    case kDepthwiseConv2D:
    case kFullyConnected:
    case kMaxPool2D:
    case kMul:
    case kReshape:
    case kStridedSlice:
    // The options of these two point into the model, which no table may.
    case kStablehloComposite:
    case kVarHandle:
      return false;
    default:
      return true;
  }
}

const void* DropMultipliers(const OpContext& node, OpCode code, const void* params,
                            Workspace& workspace) {
  if (code == OpCode::kConv2D || code == OpCode::kDepthwiseConv2D) {
    return WithoutMultipliers<ops::ConvParams>(node, params, workspace);
  }
  return code == OpCode::kFullyConnected
             ? WithoutMultipliers<ops::FullyConnectedParams>(node, params, workspace)
             : params;
}

}  // namespace darter::micro
