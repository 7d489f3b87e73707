#pragma once

// A program is a subgraph made ready for any input shapes: its operators are found, its composites
// inlined, and its nodes cut into segments. A segment is a stage, whose shapes follow from those of
// its inputs, and then a dynamic node, whose shapes do not.

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "darter/graph.h"
#include "darter/model.h"
#include "darter/operator.h"
#include "runtime/delegation/plan.h"
#include "runtime/resolver.h"

namespace darter {

using SlotId = int32_t;  // An index into Program::tensors, or kOmitted.

struct ProgramTensor {
  enum class Kind : uint8_t {
    kUnused,
    kInput,
    kVariable,
    kConstant,  // Dense, in the model.
    kFolded,    // Follows from constants and shapes. Each stage that needs it computes it once.
    kComputed,
  };

  const TensorInfo* info = nullptr;
  int32_t subgraph = 0;  // Where `info` is.
  int32_t index = 0;
  Kind kind = Kind::kUnused;
  int32_t producer = -1;     // A sparse constant is folded and has none.
  int64_t constant_id = -1;  // See Value::constant_id.

  bool is_known() const { return kind == Kind::kConstant || kind == Kind::kFolded; }
};

struct ProgramNode {
  enum class Mode : uint8_t { kDropped, kFolded, kPrologue, kStaged, kDynamic };

  const Operator* op = nullptr;
  const Node* source = nullptr;
  int32_t subgraph = 0;  // Where `source` is.
  int32_t index = 0;
  int32_t model_node = 0;  // `index`, or the composite that it was inlined into.
  std::vector<SlotId> inputs{};
  std::vector<SlotId> outputs{};
  const DelegatedPartition* partition = nullptr;  // If set, `index` is the first of its nodes.
  Mode mode = Mode::kDropped;
  // It reads a variable whose next use is to be assigned an update of what was read.
  bool lends_variable = false;

  // Whether the data of input `i` is read.
  bool reads(int i) const { return inputs[i] != kOmitted && !op->shape_inputs.contains(i); }
};

struct Segment {
  std::vector<int32_t> staged_nodes{};
  std::vector<SlotId> results{};           // Computed by the stage or folded, and read after it.
  std::vector<SlotId> dead_after_stage{};  // In rising order, as is dead_after_node.
  int32_t dynamic_node = -1;               // The prologue and the last segment have none.
  std::vector<SlotId> dead_after_node{};
  // It comes first, and its results last from run to run until one of Program::windows moves.
  bool is_prologue = false;

  bool has_stage() const { return !staged_nodes.empty() || !results.empty(); }
};

// The inputs of a kRowWindow in the prologue.
struct PrologueWindow {
  SlotId sequence;
  SlotId counter;
};

// How far nodes may leave the order of the file.
enum class Reordering : uint8_t {
  kNone,
  kWithinRuns,
  kAcrossCalls,  // Also out of the loop that a called subgraph may be the body of.
};

struct Program {
  // `kept` are tensors that are read after a run, beside the subgraph's outputs. With a `plan`,
  // composites are not inlined, so there are no more tensors than without.
  static Result<Program> Create(const Model& model, const Resolver& resolver, int32_t subgraph,
                                std::span<const int32_t> kept,
                                Reordering reordering = Reordering::kNone,
                                std::shared_ptr<const Plan> plan = nullptr);

  // Puts the place of nodes[site] in front of the message.
  Status AtSite(int32_t site, const Status& fault) const;
  Status AtModelNode(int32_t model_node, const Status& fault) const;
  // Tells the state of nodes[site] from others, whatever order a plan puts the nodes in.
  int32_t StateKey(int32_t site) const;
  const Subgraph& source() const { return graph->subgraphs[subgraph]; }

  const Graph* graph = nullptr;
  int32_t subgraph = 0;
  std::shared_ptr<const Plan> plan{};
  std::vector<ProgramTensor> tensors{};  // Those of the subgraph come first, at their own indices.
  std::vector<ProgramNode> nodes{};
  std::vector<SlotId> results{};  // Outputs and kept tensors, each once, in rising order.
  std::vector<SlotId> unread_inputs{};
  std::vector<PrologueWindow> windows{};
  std::vector<Segment> segments{};
};

}  // namespace darter
