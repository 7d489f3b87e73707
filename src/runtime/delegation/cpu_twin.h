#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "darter/delegate.h"
#include "darter/interpreter.h"

namespace darter {

// The nodes of a partition as a model of their own. With it the CPU checks a partition, or stands
// in for one in the middle of a run, and touches nothing of the interpreter's.
class CpuTwin {
 public:
  // `graph` and `partition` must outlive it.
  static Result<CpuTwin> Create(const Graph& graph, int32_t subgraph, const Partition& partition,
                                const InterpreterOptions& options);

  // Positions are those of the partition's lists.
  Status Run(std::span<const Tensor> inputs);
  const Tensor& output(int position) const { return runner_->output(position); }
  const Tensor& variable(int position) const { return runner_->tensor(position); }

 private:
  CpuTwin(Interpreter interpreter, Runner& runner, const Partition& partition)
      : interpreter_(std::move(interpreter)), runner_(&runner), partition_(&partition) {}

  Interpreter interpreter_;
  Runner* runner_;
  const Partition* partition_;
};

}  // namespace darter
