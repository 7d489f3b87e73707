#include "runtime/loop_products.h"

#include <algorithm>

#include "runtime/glue_operators.h"
#include "runtime/node_matcher.h"
#include "runtime/quantization.h"

namespace darter {
namespace {

using Kind = ProgramTensor::Kind;
using Mode = ProgramNode::Mode;

// Bounds the products, which are kept, by the size of their window.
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
           declared(counter).type == DType::kInt32 && declared(counter).elements() == 1 &&
           BitsOf(row.type) >= 8 && IsSuccessor(next_[counter], counter) &&
           row.type == declared(sequence).type &&
           SameQuantization(row.quantization, declared(sequence).quantization);
  }

  // Returns its output, which is a new tensor like the one that it had.
  SlotId AddToPrologue(ProgramNode node) {
    ProgramTensor output = program_.tensors[node.outputs[0]];
    output.producer = static_cast<int32_t>(program_.nodes.size());
    node.outputs = {static_cast<SlotId>(program_.tensors.size())};
    node.mode = Mode::kPrologue;
    result_.tensors.push_back(output);
    return result_.nodes.emplace_back(std::move(node)).outputs[0];
  }

  void Hoist(size_t site) {
    ProgramNode product = program_.nodes[site];
    const SlotId row = product.inputs[0];
    const ProgramNode gather = *Producer(row);
    if (--readers_[row] == 0) result_.nodes[program_.tensors[row].producer].mode = Mode::kDropped;

    ProgramNode window = gather;
    window.op = &kRowWindow;
    product.inputs[0] = AddToPrologue(std::move(window));

    ProgramNode pick = gather;
    pick.op = &kGatherProducts;
    pick.outputs = product.outputs;
    pick.inputs.insert(pick.inputs.begin(), AddToPrologue(std::move(product)));
    result_.nodes[site] = std::move(pick);
    result_.windows.push_back({.sequence = gather.inputs[0], .counter = gather.inputs[1]});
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
