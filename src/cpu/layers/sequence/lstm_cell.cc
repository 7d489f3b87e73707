// The cell of an LSTM that a converter has spelled out, as in the body of a WHILE:
//
//   cell = LOGISTIC(forget) * cell + LOGISTIC(gate) * TANH(value)
//   state = LOGISTIC(gate) * TANH(cell)
//
// Each line becomes one step, which reads the parts of a SPLIT where they are.

#include <algorithm>
#include <utility>
#include <vector>

#include "cpu/kernels/gates.h"
#include "cpu/layers/rules.h"
#include "cpu/layers/sequence/items.h"

namespace darter::cpu {
namespace {

// Narrower rows are better taken as one run, which the elementwise layers do.
constexpr int32_t kLeastWidth = 8;

// Rows of the output's width.
struct Operand {
  const Tensor* tensor;
  ptrdiff_t first;
  ptrdiff_t stride;

  const float* row(int64_t i) const {
    return static_cast<const float*>(tensor->data) + first + i * stride;
  }
};

class Matcher {
 public:
  Matcher(const Lowering& lowering, const StageNode& node)
      : step{.model_nodes = {node.model_node}, .writes = node.outputs},
        lowering_(lowering),
        shape_(lowering.tensor(node.outputs[0]).shape) {}

  // Finds the operands of LOGISTIC(gate) * other, where `other` may be a TANH to look through.
  bool Gated(const StageNode* product, bool tanh) {
    if (!Is(product, OpCode::kMul) ||
        product->options.as<MulOptions>().activation != Activation::kNone) {
      return false;
    }
    for (const int side : {0, 1}) {
      const StageNode* gate = lowering_.SoleProducer(product->inputs[side]);
      const ValueId other = product->inputs[1 - side];
      const StageNode* curve = lowering_.SoleProducer(other);
      if (!Is(gate, OpCode::kLogistic) || (tanh && !Is(curve, OpCode::kTanh))) continue;
      step.model_nodes.insert(step.model_nodes.end(), {product->model_node, gate->model_node});
      if (tanh) step.model_nodes.push_back(curve->model_node);
      Read(gate->inputs[0]);
      Read(tanh ? curve->inputs[0] : other);
      return true;
    }
    return false;
  }

  // Whether it is that operator, on floats that all have the output's shape.
  bool Is(const StageNode* node, OpCode code) const {
    return node != nullptr && node->op->code == code &&
           std::ranges::all_of(node->inputs, [&](ValueId id) {
             const Tensor& input = lowering_.tensor(id);
             return input.type == DType::kFloat32 && input.shape == shape_;
           });
  }

  Step step;
  std::vector<Operand> operands;

 private:
  void Read(ValueId id) {
    ptrdiff_t first = 0;
    const StageNode* split = lowering_.Producer(id);
    if (split != nullptr && split->op->code == OpCode::kSplit &&
        lowering_.tensor(split->inputs[1]).shape.back() != shape_.back()) {
      first = (std::ranges::find(split->outputs, id) - split->outputs.begin()) * shape_.back();
      id = split->inputs[1];
    }
    const Tensor& tensor = lowering_.tensor(id);
    operands.push_back({&tensor, first, tensor.shape.back()});
    if (std::ranges::find(step.reads, id) == step.reads.end()) step.reads.push_back(id);
  }

  const Lowering& lowering_;
  const Shape& shape_;
};

bool MatchCell(const Lowering& lowering, const StageNode& node, Matcher& matcher) {
  if (!matcher.Is(&node, OpCode::kAdd) ||
      node.options.as<AddOptions>().activation != Activation::kNone) {
    return false;
  }
  const StageNode* first = lowering.SoleProducer(node.inputs[0]);
  const StageNode* second = lowering.SoleProducer(node.inputs[1]);
  if (matcher.Gated(second, /*tanh=*/true)) return matcher.Gated(first, /*tanh=*/false);
  return matcher.Gated(first, /*tanh=*/true) && matcher.Gated(second, /*tanh=*/false);
}

}  // namespace

Result<bool> LowerLstmCell(Lowering& lowering, const StageNode& node) {
  if (node.op->code != OpCode::kAdd && node.op->code != OpCode::kMul) return false;
  const Tensor& output = lowering.tensor(node.outputs[0]);
  if (output.rank() == 0 || output.shape.back() < kLeastWidth) return false;
  Matcher matcher(lowering, node);
  const bool is_cell = node.op->code == OpCode::kAdd;
  if (!(is_cell ? MatchCell(lowering, node, matcher) : matcher.Gated(&node, /*tanh=*/true))) {
    return false;
  }
  Step& step = matcher.step;
  step.label = is_cell ? "LSTM cell" : "LOGISTIC*TANH";
  std::ranges::sort(step.model_nodes);
  step.model_nodes.erase(std::ranges::unique(step.model_nodes).begin(), step.model_nodes.end());

  const GateKernels& kernels = GateKernelsAt(lowering.isa());
  const ptrdiff_t width = output.shape.back();
  Items items{.count = output.elements() / width,
              .cycles = 3.0 * static_cast<double>(output.elements())};
  items.run = [&output, &kernels, is_cell, width, in = std::move(matcher.operands)](
                  int64_t begin, int64_t end, std::byte* /*scratch*/) {
    for (int64_t i = begin; i < end; ++i) {
      float* const row = static_cast<float*>(output.data) + i * width;
      if (is_cell) {
        kernels.next_cell(in[0].row(i), in[1].row(i), in[2].row(i), in[3].row(i), width, row);
      } else {
        kernels.gated_tanh(in[0].row(i), in[1].row(i), width, row);
      }
    }
  };
  RETURN_IF_ERROR(EmitItems(lowering, std::move(step), std::move(items)));
  return true;
}

}  // namespace darter::cpu
