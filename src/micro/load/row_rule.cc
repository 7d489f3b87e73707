#include "micro/load/row_rule.h"

#include "micro/row_schedule.h"

namespace darter::micro {
namespace {

// Bounds the time that planning takes.
constexpr int32_t kMaxRows = 1024;

RowRule RuleOf(OpCode code) {
  using enum OpCode;
  switch (code) {
    case kConv2D:
    case kDepthwiseConv2D:
      return RowRule::kConvolution;
    case kAveragePool2D:
    case kMaxPool2D:
      return RowRule::kPool;
    case kAdd:
    case kSub:
    case kMul:
    case kRelu:
    case kRelu6:
    case kLeakyRelu:
    case kHardSwish:
    case kLogistic:
    case kTanh:
    case kQuantize:
    case kDequantize:
      return RowRule::kSameRow;
    default:
      return RowRule::kNone;
  }
}

bool IsOneImage(const Frame& frame, int32_t index) {
  const Tensor tensor = frame.TensorAt(index);
  return frame.tensors()[index].data.space() == Space::kFrame && tensor.rank() == 4 &&
         tensor.dim(0) == 1 && tensor.dim(1) <= kMaxRows && tensor.bytes != 0 &&
         BitsOf(tensor.type) >= 8 && !tensor.quantization.per_channel();
}

}  // namespace

RowRule RowRuleOf(const Frame& frame, const NodeRecord& node) {
  const RowRule rule = RuleOf(frame.OperatorOf(node).code);
  if (rule == RowRule::kNone) return rule;
  const std::span<const int32_t> inputs = frame.InputsOf(node);
  const int32_t output = frame.OutputsOf(node)[0];
  if (!IsOneImage(frame, inputs[0]) || !IsOneImage(frame, output)) return RowRule::kNone;
  for (const int32_t other : inputs.subspan(1)) {
    const bool fits = rule == RowRule::kSameRow
                          ? IsOneImage(frame, other) &&
                                frame.TensorAt(other).shape == frame.TensorAt(inputs[0]).shape
                          : other < 0 || frame.tensors()[other].data.is_constant();
    if (!fits) return RowRule::kNone;
  }
  return rule;
}

}  // namespace darter::micro
