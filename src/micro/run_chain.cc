// An operator makes a row through its usual eval, on tensors cut down to the rows involved.

#include "micro/run_chain.h"

#include <algorithm>
#include <cstring>

#include "base/check.h"
#include "micro/eval_context.h"
#include "micro/fence.h"
#include "micro/row_schedule.h"
#include "ops/linear/conv.h"
#include "ops/vision/pool.h"

namespace darter::micro {
namespace {

// `rows` count from the first that the tensor's memory holds.
void CutTo(Tensor& tensor, ops::Interval rows) {
  const size_t row_bytes = tensor.bytes / tensor.dim(1);
  tensor.data = tensor.raw().data() + rows.begin * row_bytes;
  tensor.shape[1] = rows.size();
  tensor.bytes = rows.size() * row_bytes;
}

template <typename Params>
Status EvalOneRow(EvalContext& context, const void* prepared, int32_t padding_above) {
  Params params = *static_cast<const Params*>(prepared);
  params.window.y.pad_before = padding_above;
  params.window.y.output = 1;
  return context.Eval(&params, nullptr, nullptr);
}

class Chain {
 public:
  Chain(const Frame& frame, std::span<const NodeRecord> nodes)
      : frame_(frame),
        nodes_(nodes),
        schedule_(frame, nodes),
        shared_(frame.At(frame.ExtrasOf(nodes[0]).scratch)) {}

  Status Run() {
    if (shared_ != nullptr) {
      const Tensor input = frame_.TensorAt(frame_.InputsOf(nodes_[0])[0]);
      moved_input_ = shared_ + frame_.ExtrasOf(nodes_[0]).input_shift;
      std::memmove(moved_input_, input.data, input.bytes);
    }
    while (!schedule_.finished()) {
      const int stage = schedule_.Next();
      RETURN_IF_ERROR(frame_.AtNode(nodes_[stage], MakeRow(stage)));
      schedule_.Advance(stage);
    }
    if (shared_ != nullptr) {
      const Tensor output = frame_.TensorAt(frame_.OutputsOf(nodes_.back())[0]);
      if (output.data != shared_) std::memmove(output.data, shared_, output.bytes);
    }
    return {};
  }

 private:
  Status MakeRow(int stage) {
    const NodeRecord& node = nodes_[stage];
    TensorStack stack(__builtin_alloca(TensorStack::BytesFor(frame_, node)));
    const OpContext::Operands operands = stack.Push(frame_, node);
    for (int i = 0; i < RowSchedule::kMaxSources; ++i) {
      const int source = schedule_.source(stage, i);
      if (source == RowSchedule::kNothing) break;
      Tensor& input = *operands.inputs[i];
      if (source == RowSchedule::kChainInput && shared_ != nullptr) input.data = moved_input_;
      const int32_t first = source >= 0 ? first_held_[source] : 0;
      const ops::Interval rows = schedule_.Reads(stage);
      CutTo(input, {rows.begin - first, rows.end - first});
    }
    if (&node == &nodes_.back() && shared_ != nullptr) operands.outputs[0]->data = shared_;
    const int32_t slot = MakeRoom(stage, *operands.outputs[0]);
    CutTo(*operands.outputs[0], {slot, slot + 1});

    const Options options = frame_.OptionsOf(node);
    EvalContext context(frame_.OperatorOf(node), operands, options, {}, nullptr);
    const Fence fence(frame_, context, nullptr);
    const void* params = frame_.At(node.params);
    if (node.row_rule == RowRule::kSameRow) return context.Eval(params, nullptr, nullptr);
    const int32_t padding = schedule_.PaddingAbove(stage);
    return node.row_rule == RowRule::kPool ? EvalOneRow<ops::PoolParams>(context, params, padding)
                                           : EvalOneRow<ops::ConvParams>(context, params, padding);
  }

  // Where the stage's next row goes. If there is no room, the rows still needed move to the front.
  int32_t MakeRoom(int stage, Tensor& output) {
    const int32_t room = frame_.tensors()[frame_.OutputsOf(nodes_[stage])[0]].held_rows;
    const int32_t row = schedule_.made(stage);
    int32_t& first = first_held_[stage];
    if (room != 0 && row - first == room) {
      const int32_t needed = schedule_.FirstNeeded(stage);
      Tensor kept = output;
      CutTo(kept, {needed - first, room});
      std::memmove(output.data, kept.data, kept.bytes);
      first = needed;
    }
    return row - first;
  }

  const Frame& frame_;
  std::span<const NodeRecord> nodes_;
  RowSchedule schedule_;
  std::byte* shared_;  // Where the output overwrites the input, if it does.
  std::byte* moved_input_ = nullptr;
  int32_t first_held_[kMaxChain] = {};
};

}  // namespace

// Not inlined, so that other nodes do not pay for its stack.
[[gnu::noinline]] Status RunChain(const Frame& frame, std::span<const NodeRecord> nodes) {
  return Chain(frame, nodes).Run();
}

}  // namespace darter::micro
