#include "runtime/segments.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "exec/node_context.h"
#include "runtime/loop_products.h"
#include "runtime/model_shared.h"
#include "runtime/variable_nodes.h"

namespace darter {
namespace {

using Kind = ProgramTensor::Kind;
using Mode = ProgramNode::Mode;

// Moments of a run: the stage of segment s is at 2s, and its dynamic node at 2s + 1.
constexpr int32_t kNever = -1;
constexpr int32_t kAfterRun = std::numeric_limits<int32_t>::max();

std::vector<bool> FindLiveNodes(const Program& program) {
  std::vector<bool> needed(program.tensors.size());
  std::vector<bool> live(program.nodes.size());
  for (const SlotId slot : program.results) needed[slot] = true;
  for (size_t site = program.nodes.size(); site-- > 0;) {
    const ProgramNode& node = program.nodes[site];
    live[site] = HasSideEffects(*node.op) ||
                 std::ranges::any_of(node.outputs, [&](SlotId slot) { return needed[slot]; });
    for (const SlotId input : node.inputs) {
      if (live[site] && input != kOmitted) needed[input] = true;
    }
  }
  return live;
}

// A loop that writes row i of a tensor joins two slices and that row. The slices have new shapes in
// every iteration but the result does not, so a stage that starts after it is compiled once.
bool JoinsDynamicSlices(const Program& program, const ProgramNode& node) {
  return node.op->code == OpCode::kConcatenation &&
         std::ranges::any_of(node.inputs, [&](SlotId input) {
           if (input == kOmitted || program.tensors[input].producer < 0) return false;
           const ProgramNode& source = program.nodes[program.tensors[input].producer];
           return source.mode == Mode::kDynamic &&
                  (source.op->code == OpCode::kSlice || source.op->code == OpCode::kStridedSlice);
         });
}

Mode ModeOf(const Program& program, const ProgramNode& node) {
  bool foldable = !HasSideEffects(*node.op);
  bool dynamic =
      node.op->traits.contains(OpTrait::kSizedInEval) || JoinsDynamicSlices(program, node);
  for (int i = 0; i < std::ssize(node.inputs); ++i) {
    if (!node.reads(i) || program.tensors[node.inputs[i]].is_known()) continue;
    foldable = false;
    dynamic |= node.op->value_inputs.contains(i);
  }
  for (const SlotId output : node.outputs) {
    const DType type = program.tensors[output].info->tensor.type;
    dynamic |= HasVariableSize(type);
    foldable &= type != DType::kVariant;  // Only a slot can hold a list that grows.
  }
  if (foldable) return Mode::kFolded;
  return dynamic ? Mode::kDynamic : Mode::kStaged;
}

void MarkFolded(Program& program, const ProgramNode& node, const Resolver& resolver) {
  // Another interpreter of the model may have other operators.
  const bool same_everywhere =
      !resolver.IsUsers(node.op) && std::ranges::all_of(node.inputs, [&](SlotId input) {
        return input == kOmitted || program.tensors[input].constant_id >= 0;
      });
  for (const SlotId output : node.outputs) {
    ProgramTensor& tensor = program.tensors[output];
    tensor.kind = Kind::kFolded;
    if (same_everywhere && !tensor.info->is_variable) {
      tensor.constant_id = ConstantId(program.subgraph, output);
    }
  }
}

void AddFoldedResults(const Program& program, std::span<const SlotId> slots, Segment& segment) {
  for (const SlotId slot : slots) {
    if (slot != kOmitted && program.tensors[slot].kind == Kind::kFolded) {
      segment.results.push_back(slot);
    }
  }
}

std::vector<int32_t> InWrittenOrder(const Program& program) {
  std::vector<int32_t> sites(program.nodes.size());
  std::iota(sites.begin(), sites.end(), 0);
  return sites;
}

// Returns its results.
std::vector<SlotId> AddPrologue(Program& program) {
  Segment prologue{.is_prologue = true};
  std::vector<SlotId> results;
  for (int32_t site = 0; site < std::ssize(program.nodes); ++site) {
    if (program.nodes[site].mode != Mode::kPrologue) continue;
    prologue.staged_nodes.push_back(site);
    results.push_back(program.nodes[site].outputs[0]);
  }
  if (!results.empty()) program.segments.push_back(std::move(prologue));
  return results;
}

// Returns, for each tensor, the last moment at which its data is read.
std::vector<int32_t> Cut(Program& program, std::span<const int32_t> order) {
  std::vector<int32_t> last_read(program.tensors.size(), kNever);
  const std::vector<SlotId> lasting = AddPrologue(program);
  program.segments.emplace_back();
  for (const int32_t site : order) {
    const ProgramNode& node = program.nodes[site];
    if (node.mode != Mode::kStaged && node.mode != Mode::kDynamic) continue;
    const auto stage = static_cast<int32_t>(2 * (program.segments.size() - 1));
    for (int i = 0; i < std::ssize(node.inputs); ++i) {
      if (node.reads(i)) last_read[node.inputs[i]] = node.mode == Mode::kStaged ? stage : stage + 1;
    }
    if (node.mode == Mode::kStaged) {
      program.segments.back().staged_nodes.push_back(site);
    } else {
      program.segments.back().dynamic_node = site;
      AddFoldedResults(program, node.inputs, program.segments.back());
      program.segments.emplace_back();
    }
  }
  AddFoldedResults(program, program.results, program.segments.back());
  for (const SlotId slot : program.results) last_read[slot] = kAfterRun;
  for (const SlotId slot : lasting) last_read[slot] = kAfterRun;
  return last_read;
}

void FindLifetimes(Program& program, std::span<const int32_t> last_read) {
  const auto dies = [&](SlotId slot, int32_t moment) {
    if (moment == kAfterRun) return;
    Segment& segment = program.segments[moment / 2];
    (moment % 2 == 0 ? segment.dead_after_stage : segment.dead_after_node).push_back(slot);
  };
  for (const SlotId input : program.source().inputs) {
    if (program.tensors[input].kind != Kind::kInput) continue;
    if (last_read[input] == kNever) {
      program.unread_inputs.push_back(input);
    } else {
      dies(input, last_read[input]);
    }
  }
  for (int32_t index = 0; index < std::ssize(program.segments); ++index) {
    Segment& segment = program.segments[index];
    std::ranges::sort(segment.results);
    segment.results.erase(std::ranges::unique(segment.results).begin(), segment.results.end());
    if (segment.dynamic_node >= 0) {
      for (const SlotId folded : segment.results) dies(folded, 2 * index + 1);
      for (const SlotId output : program.nodes[segment.dynamic_node].outputs) {
        dies(output, std::max(last_read[output], 2 * index + 1));
      }
    }
    for (const int32_t site : segment.staged_nodes) {
      for (const SlotId output : program.nodes[site].outputs) {
        if (last_read[output] <= 2 * index) continue;
        segment.results.push_back(output);
        dies(output, last_read[output]);
      }
    }
    std::ranges::sort(segment.dead_after_stage);
    std::ranges::sort(segment.dead_after_node);
  }
}

}  // namespace

void CutIntoSegments(Program& program, const Resolver& resolver, Reordering reordering) {
  const std::vector<bool> live = FindLiveNodes(program);
  for (size_t site = 0; site < program.nodes.size(); ++site) {
    if (!live[site]) continue;
    ProgramNode& node = program.nodes[site];
    node.mode = ModeOf(program, node);
    if (node.mode == Mode::kFolded) MarkFolded(program, node, resolver);
  }
  MarkLendingReads(program, resolver);
  if (reordering == Reordering::kAcrossCalls && program.plan == nullptr) {
    HoistLoopProducts(program, resolver);
  }
  const std::vector<int32_t> order = reordering == Reordering::kNone
                                         ? InWrittenOrder(program)
                                         : GroupVariableNodes(program, resolver);
  FindLifetimes(program, Cut(program, order));
}

}  // namespace darter
