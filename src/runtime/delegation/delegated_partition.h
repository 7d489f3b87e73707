#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "darter/delegate.h"
#include "runtime/delegation/known_shapes.h"

namespace darter {

class CpuTwin;
class Delegation;

// A delegate's kernel as one node of a program. Once it has been handed back, it runs on the CPU
// for as long as the run in progress still has it in its plan.
class DelegatedPartition {
 public:
  struct Traits {
    bool runs_on_cpu = true;
    bool has_effects = false;
  };

  // `offered` keeps alive what `partition` points to.
  DelegatedPartition(Delegation& delegation, const Delegate& delegate, int32_t subgraph,
                     Partition partition, std::shared_ptr<const void> offered, Traits traits);
  DelegatedPartition(const DelegatedPartition&) = delete;
  ~DelegatedPartition();

  Status Compile(const Offer::Compiler& compile);
  void ReleaseKernel() { kernel_.reset(); }
  bool has_kernel() const { return kernel_ != nullptr; }

  const Delegate& delegate() const { return delegate_; }
  const Partition& partition() const { return partition_; }
  const Traits& traits() const { return traits_; }
  const Operator& op() const { return op_; }
  const Node& node() const { return node_; }

  // Puts the delegate and the nodes in front of the message.
  Status About(const Status& fault) const;
  // Whether the CPU takes over after this failure of the kernel.
  bool SurvivesFailure(const Status& fault) const;

 private:
  static DelegatedPartition& Of(const OpContext& node);
  const TensorInfo& info(int32_t tensor) const { return partition_.subgraph->tensors[tensor]; }

  bool HasShapes(const OpContext& node) const;
  Status PrepareKernel(OpContext& node);
  Status Prepare(OpContext& node);
  Status Run(OpContext& node);
  Status RunKernel(OpContext& node);

  void SaveVariables(const OpContext& node);
  Status RunTwin(const OpContext& node);
  Status CompareWithTwin(const OpContext& node) const;
  Status CopyFromTwin(OpContext& node) const;

  Delegation& delegation_;
  const Delegate& delegate_;
  const int32_t subgraph_;
  const std::shared_ptr<const void> offered_;
  const Partition partition_;
  const Traits traits_;
  const DelegatedPartition* const self_ = this;  // The node's custom options.
  Operator op_;
  Node node_;

  std::unique_ptr<DelegateKernel> kernel_;
  bool is_prepared_ = false;
  bool was_checked_ = false;
  std::vector<Shape> input_shapes_;  // Those last prepared for, or else those offered.
  MaybeShapes output_shapes_;

  struct SavedVariable {
    int position;
    std::vector<std::byte> bytes;
  };
  std::vector<SavedVariable> variables_;  // As they were before the kernel's run.
  std::unique_ptr<CpuTwin> twin_;
};

}  // namespace darter
