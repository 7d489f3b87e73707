#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "darter/interpreter.h"
#include "runtime/delegation/known_shapes.h"
#include "runtime/delegation/node_facts.h"
#include "runtime/delegation/plan.h"

namespace darter {

struct Engine;

// Who holds each node of one subgraph.
struct Holdings {
  // The DEQUANTIZE nodes whose float16 constant a delegate reads. They precede the plan, and stay
  // on the CPU for whatever needs them there, now or after a fallback.
  std::vector<int32_t> bypassed{};
  Plan plan{};
  std::vector<std::string> reasons{};  // By node: why it was left out.

  void AddReason(int32_t node, std::string_view who, std::string_view reason);
};

// Applies the delegates of one interpreter, and takes partitions back from them.
class Delegation {
 public:
  explicit Delegation(Engine& engine);

  Status Start(InterpreterOptions options);
  // Before an entry point is allocated: applies the delegates again if one has static shapes, and
  // those of the subgraph's inputs or variables have changed.
  Status Resize(int32_t subgraph, MaybeShapes tensors);
  bool has_static_shapes() const;

  // Null if neither the subgraph nor any that it calls has a partition. A change makes a new one.
  const std::shared_ptr<const Plan>& plan(int32_t subgraph) const { return plans_[subgraph]; }
  std::vector<PlanStep> Describe(int32_t subgraph) const;
  // Names all the operators that nothing runs in `roots` and the subgraphs that they call.
  Status CheckRuns(std::vector<int32_t> roots) const;
  // The same for all the entry points, unless one of them can run.
  Status CheckAnyRuns() const;

  // Gives one partition to the CPU.
  void HandBack(DelegatedPartition& partition, const Status& fault);
  // Gives the CPU all that it can run, for good.
  void FallBack(DelegatedPartition& partition, const Status& fault);
  void SetFallback(bool on) { options_.delegation.fallback = on; }
  int64_t fallbacks() const { return fallbacks_; }
  // Rises whenever a plan changes.
  int64_t changes() const { return changes_; }

  const Graph& graph() const;
  Status CheckCancelled() const;
  const InterpreterOptions& interpreter_options() const { return options_; }
  const DelegationOptions& options() const { return options_.delegation; }
  const NodeFacts& facts(int32_t subgraph, int32_t node) const { return facts_[subgraph][node]; }

  // Failures that the CPU made up for.
  void NoteFailure(const Status& failure);
  const std::vector<std::string>& failures() const { return failures_; }

 private:
  // The nodes of a subgraph that are not in a partition.
  std::vector<int32_t> CpuNodes(int32_t subgraph) const;
  // `roots` and what they call on the CPU, callers first.
  std::vector<int32_t> Reach(std::vector<int32_t> roots) const;
  std::vector<int32_t> Entries() const;
  MaybeShapes Feeds(int32_t subgraph, const MaybeShapes& tensors) const;

  void Clear(int32_t subgraph);
  Status Apply(const std::vector<int32_t>& roots, KnownShapes& shapes);
  Status OfferTo(Delegate& delegate, int32_t subgraph, KnownShapes& shapes);
  // Puts the nodes of partitions that have no kernel back in the plans, and renews plans_.
  void Publish(std::string_view reason);
  bool Publish(int32_t subgraph, std::string_view reason, std::vector<bool>& done);

  Engine& engine_;
  InterpreterOptions options_;
  GraphFacts facts_;
  std::vector<Holdings> holdings_;  // Empty if there is no delegate.
  std::vector<MaybeShapes> feeds_;  // By subgraph: what static shapes were inferred from.
  std::vector<std::shared_ptr<const Plan>> plans_;
  std::vector<std::string> failures_;
  int64_t fallbacks_ = 0;
  int64_t changes_ = 0;
};

}  // namespace darter
