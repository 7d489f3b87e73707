#include "runtime/loop_products.h"

#include <algorithm>

#include "runtime/glue_operators.h"
#include "runtime/node_matcher.h"
#include "runtime/quantization.h"

namespace darter {
namespace {

using Kind = ProgramTensor::Kind;
using Mode = ProgramNode::Mode;

// Bounds the products, which are all kept, by the size of the sequence.
constexpr int64_t kMostUnitsPerInput = 16;

class Hoister : private NodeMatcher {
 public:
  Hoister(Program& program, const Resolver& resolver)
      : NodeMatcher(program, resolver),
        result_(program),
        next_(program.tensors.size(), kOmitted),
        readers_(program.tensors.size()) {
    const Subgraph& body = program.source();
    for (size_t i = 0; i < std::min(body.inputs.size(), body.outputs.size()); ++i) {
      if (program.tensors[body.inputs[i]].kind == Kind::kInput)
        next_[body.inputs[i]] = body.outputs[i];
    }
    for (const SlotId slot : program.results) ++readers_[slot];
    for (const ProgramNode& node : program.nodes) {
      for (const SlotId input : node.inputs) {
        if (input != kOmitted) ++readers_[input];
      }
    }
  }

  void Run() {
    for (size_t site = 0, count = program_.nodes.size(); site < count; ++site) {
      const ProgramNode& node = program_.nodes[site];
      if (HasModestConstantWeights(node) && TakesNextRow(Producer(node.inputs[0]))) Hoist(site);
    }
  }

 private:
  bool HasModestConstantWeights(const ProgramNode& node) const {
    if (node.mode != Mode::kStaged || !IsOurs(&node, OpCode::kFullyConnected) ||
        node.inputs.size() < 2 || node.inputs[1] == kOmitted || node.outputs.size() != 1 ||
        node.source->options.as<FullyConnectedOptions>().keep_num_dims) {
      return false;
    }
    const auto is_known = [&](SlotId input) {
      return input == kOmitted || program_.tensors[input].constant_id >= 0;
    };
    const Shape& weights = declared(node.inputs[1]).shape;
    return std::ranges::all_of(std::span(node.inputs).subspan(1), is_known) &&
           weights.rank() == 2 && weights[0] <= kMostUnitsPerInput * weights[1];
  }

  bool TakesNextRow(const ProgramNode* gather) const {
    if (!Is(gather, OpCode::kGather, 2)) return false;
    const auto options = gather->source->options.as<GatherOptions>();
    const SlotId sequence = gather->inputs[0];
    const SlotId counter = gather->inputs[1];
    const Tensor& row = declared(gather->outputs[0]);
    return options.axis == 0 && options.batch_dims == 0 && next_[sequence] == sequence &&
           declared(counter).type == DType::kInt32 && IsSuccessor(next_[counter], counter) &&
           row.type == declared(sequence).type &&
           SameQuantization(row.quantization, declared(sequence).quantization);
  }

  void Hoist(size_t site) {
    ProgramNode product = program_.nodes[site];
    const SlotId row = product.inputs[0];
    const SlotId result = product.outputs[0];
    ProgramNode& gather = result_.nodes[program_.tensors[row].producer];
    const SlotId sequence = gather.inputs[0];

    const auto products = static_cast<SlotId>(program_.tensors.size());
    result_.tensors.push_back(program_.tensors[result]);
    result_.tensors.back().producer = static_cast<int32_t>(program_.nodes.size());
    product.inputs[0] = sequence;
    product.outputs = {products};
    product.mode = Mode::kPrologue;

    ProgramNode& pick = result_.nodes[site] = gather;
    pick.op = &kGatherProducts;
    pick.inputs = {products, sequence, gather.inputs[1]};
    pick.outputs = {result};
    pick.mode = Mode::kStaged;
    if (--readers_[row] == 0) gather.mode = Mode::kDropped;

    result_.nodes.push_back(std::move(product));
    result_.prologue_inputs.push_back(sequence);
  }

  Program& result_;
  std::vector<SlotId> next_;  // For each input, the output that it is in the next iteration.
  std::vector<int32_t> readers_;
};

}  // namespace

void HoistLoopProducts(Program& program, const Resolver& resolver) {
  Hoister(program, resolver).Run();
}

}  // namespace darter
