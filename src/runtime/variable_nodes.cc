#include "runtime/variable_nodes.h"

#include <algorithm>
#include <array>
#include <optional>
#include <set>

#include "exec/node_context.h"
#include "graph/calls.h"
#include "runtime/node_matcher.h"

namespace darter {
namespace {

using Mode = ProgramNode::Mode;

class VariableMatcher : public NodeMatcher {
 public:
  using NodeMatcher::NodeMatcher;
  using Name = std::pair<std::string_view, std::string_view>;

  bool IsHandle(const ProgramNode* node) const { return Is(node, OpCode::kVarHandle, 0); }
  bool IsRead(const ProgramNode* node) const { return Is(node, OpCode::kReadVariable, 1); }
  bool IsAssign(const ProgramNode* node) const { return Is(node, OpCode::kAssignVariable, 2, 0); }

  // None for a handle that may stand for any variable.
  std::optional<Name> NameOf(SlotId handle) const {
    const ProgramNode* source = Producer(handle);
    if (!IsHandle(source)) return {};
    const auto options = source->source->options.as<VarHandleOptions>();
    return Name(options.container, options.shared_name);
  }
};

class Lending : private VariableMatcher {
 public:
  Lending(const Program& program, const Resolver& resolver)
      : VariableMatcher(program, resolver), last_reader_(program.tensors.size()) {
    for (const ProgramNode& node : program.nodes) {
      for (const SlotId input : node.inputs) {
        if (input != kOmitted) last_reader_[input] = &node;
      }
    }
  }

  // The read that `assign` gives back, or null.
  const ProgramNode* ReadBefore(const ProgramNode* assign) const {
    if (!IsAssign(assign)) return nullptr;
    const SlotId handle = assign->inputs[0];
    const ProgramNode* source = Producer(assign->inputs[1]);
    if (!IsUpdate(source)) return nullptr;
    while (IsUpdate(source) && assign - source <= kMaxDistance) {
      if (last_reader_[source->inputs[0]] != source) return nullptr;
      source = Producer(source->inputs[0]);
    }
    const bool lends = IsRead(source) && assign - source <= kMaxDistance &&
                       AreSame(source->inputs[0], handle) &&
                       std::none_of(source + 1, assign,
                                    [&](const ProgramNode& node) { return MayUse(node, handle); });
    return lends ? source : nullptr;
  }

 private:
  // Bounds the search, which would otherwise be quadratic.
  static constexpr int32_t kMaxDistance = 4096;

  bool IsUpdate(const ProgramNode* node) const { return Is(node, OpCode::kDynamicUpdateSlice, 3); }

  bool AreSame(SlotId a, SlotId b) const { return a == b || (NameOf(a) && NameOf(a) == NameOf(b)); }
  bool AreDifferent(SlotId a, SlotId b) const { return NameOf(a) && NameOf(b) && !AreSame(a, b); }

  bool MayUse(const ProgramNode& node, SlotId handle) const {
    return !CalledSubgraphs(*node.source).empty() ||
           std::ranges::any_of(node.inputs, [&](SlotId input) {
             return input != kOmitted && declared(input).type == DType::kResource &&
                    !AreDifferent(input, handle);
           });
  }

  std::vector<const ProgramNode*> last_reader_;
};

// Nodes whose only effects are on named variables, of which only the first use may be a read.
struct Group {
  void AppendTo(std::vector<int32_t>& order) {
    for (const auto* sites : {&reads, &pure, &assignments}) {
      order.insert(order.end(), sites->begin(), sites->end());
    }
    *this = {};
  }

  std::vector<int32_t> reads;
  std::vector<int32_t> pure;
  std::vector<int32_t> assignments;
  std::set<VariableMatcher::Name> used;
};

// A run that fails still makes the assignments before the fault, so they pass only these.
bool NeverFails(const ProgramNode& node) {
  using enum OpCode;
  constexpr std::array kCodes = {kAdd,           kAveragePool2D, kBatchMatmul,
                                 kConcatenation, kConv2D,        kDepthwiseConv2D,
                                 kDequantize,    kExpandDims,    kFullyConnected,
                                 kHardSwish,     kLeakyRelu,     kLogistic,
                                 kMaxPool2D,     kMean,          kMul,
                                 kPad,           kQuantize,      kRelu,
                                 kRelu6,         kReshape,       kSlice,
                                 kSoftmax,       kSplit,         kSqueeze,
                                 kStridedSlice,  kSub,           kTanh,
                                 kTranspose,     kTransposeConv};
  return std::ranges::find(kCodes, node.op->code) != kCodes.end();
}

// A late assignment keeps the old value beside the new, which only small variables repay.
constexpr int64_t kMostDeferredElements = 1 << 14;

}  // namespace

void MarkLendingReads(Program& program, const Resolver& resolver) {
  const Lending lending(program, resolver);
  for (const ProgramNode& node : program.nodes) {
    if (const ProgramNode* read = lending.ReadBefore(&node)) {
      program.nodes[read - program.nodes.data()].lends_variable = true;
    }
  }
}

std::vector<int32_t> GroupVariableNodes(Program& program, const Resolver& resolver) {
  const VariableMatcher matcher(program, resolver);
  std::vector<int32_t> order;
  Group group;
  const auto in_prologue = [&](SlotId handle) {
    return matcher.NameOf(handle) && matcher.Producer(handle)->mode == Mode::kPrologue;
  };
  for (int32_t site = 0; site < std::ssize(program.nodes); ++site) {
    ProgramNode& node = program.nodes[site];
    if (node.mode == Mode::kStaged && matcher.IsHandle(&node) &&
        !std::ranges::binary_search(program.results, node.outputs[0])) {
      node.mode = Mode::kPrologue;
    }
    if (node.mode != Mode::kStaged && node.mode != Mode::kDynamic) continue;
    if (matcher.IsRead(&node) && in_prologue(node.inputs[0])) {
      if (group.used.contains(*matcher.NameOf(node.inputs[0]))) group.AppendTo(order);
      group.used.insert(*matcher.NameOf(node.inputs[0]));
      group.reads.push_back(site);
    } else if (matcher.IsAssign(&node) && in_prologue(node.inputs[0]) &&
               matcher.declared(node.inputs[1]).elements() <= kMostDeferredElements) {
      group.used.insert(*matcher.NameOf(node.inputs[0]));
      group.assignments.push_back(site);
    } else if (node.mode == Mode::kStaged && !HasSideEffects(*node.op) &&
               !resolver.IsUsers(node.op)) {
      if (!group.assignments.empty() && !NeverFails(node)) group.AppendTo(order);
      group.pure.push_back(site);
    } else {
      group.AppendTo(order);
      order.push_back(site);
    }
  }
  group.AppendTo(order);
  return order;
}

}  // namespace darter
