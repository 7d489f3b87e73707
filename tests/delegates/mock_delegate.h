#pragma once

// A delegate that computes ADD, MUL and kAccumulate itself, and fails where it is told to.

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "darter/delegate.h"
#include "runtime/fixture.h"

namespace darter::test {

// Adds input 1 to the variable in input 0, and outputs the sum.
extern const Operator kAccumulate;

// Runs such nodes of a partition, on int32 or float tensors, one of which may be a single value.
std::vector<std::vector<double>> Evaluate(const Partition& partition,
                                          std::span<Tensor* const> inputs);
void Store(std::span<const double> values, Tensor& tensor);

struct MockDelegate final : Delegate {
  std::string_view name() const override { return label; }
  bool has_static_shapes() const override { return is_static; }
  Status Claim(Offer& offer) override;

  std::string label = "mock";
  bool is_static = true;
  bool keeps_float16 = false;
  std::function<bool(int32_t subgraph, int32_t node)> wants = [](int32_t, int32_t) { return true; };

  // Calls are counted from 1. A run fails after it has written rubbish wherever it can.
  int failing_claim = 0;
  int failing_compile = 0;
  int failing_prepare = 0;
  int failing_run = 0;
  int wrong_run = 0;  // It succeeds, with rubbish.
  std::function<void()> before_run = [] {};

  int claims = 0;
  int compiles = 0;
  int prepares = 0;
  int runs = 0;
  int live_kernels = 0;
  std::vector<Partition> partitions;
};

// "mock[0,1] 2 other[3]"
std::string PlanOf(const Interpreter& interpreter, int32_t subgraph = 0);
std::string ReasonFor(const Interpreter& interpreter, int32_t node, int32_t subgraph = 0);

}  // namespace darter::test
