#pragma once

// Builds small int32 graphs and runs them on each backend.

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "darter/graph_builder.h"
#include "darter/interpreter.h"

namespace darter::test {

struct Array {
  Shape shape;
  std::vector<int32_t> values;

  bool operator==(const Array&) const = default;
};
using Arrays = std::vector<Array>;
void PrintTo(const Array& array, std::ostream* out);

inline Array Scalar(int32_t value) { return {{}, {value}}; }
Array Vector(std::vector<int32_t> values);
Array Filled(int32_t count, int32_t value);
Array ArrayOf(const Tensor& tensor);

using Ids = std::vector<int32_t>;

// A subgraph builder with short names for the nodes that tests use most.
struct Net : SubgraphBuilder {
  Net(SubgraphBuilder builder) : SubgraphBuilder(builder) {}

  int32_t In(const Shape& shape = {1}) { return Input(DType::kInt32, shape); }
  Ids Inputs(size_t count);
  void Outputs(const Ids& tensors);
  int32_t Const(const Array& array);
  int32_t Const(int32_t value) { return Const(Vector({value})); }

  int32_t Add(int32_t a, int32_t b) { return Apply(OpCode::kAdd, {a, b}); }
  int32_t Mul(int32_t a, int32_t b) { return Apply(OpCode::kMul, {a, b}); }
  int32_t Plus(int32_t a, int32_t value) { return Add(a, Const(Scalar(value))); }
  int32_t Tile(int32_t a, int32_t times) { return Apply(OpCode::kTile, {a, times}); }
  int32_t Reshape(int32_t a, const Ids& shape);
  int32_t Pad(int32_t a, int32_t before, int32_t after);
  int32_t Update(int32_t operand, int32_t update, int32_t start);
  int32_t AtMost(int32_t a, int32_t limit);
  int32_t Typed(DType type, OpCode code, const Ids& inputs, const Options& options = {});
  // A node whose outputs have the types of `like`.
  Ids Call(OpCode code, const Ids& inputs, const Ids& like, const Options& options);
  int32_t Custom(std::string_view name, const Ids& inputs, DType type = DType::kInt32,
                 std::span<const uint8_t> options = {});

  int32_t Handle(std::string_view name);
  int32_t ReadVariable(int32_t handle);
  void Assign(int32_t handle, int32_t value);
  // Has the address of `tensor` appended to `probed` on each run.
  void Probe(int32_t tensor);
};

extern const Operator kProbe;
extern std::vector<const void*> probed;

using Body = std::function<Ids(Net&, const Ids&)>;

class BackendTest : public testing::TestWithParam<Backend> {
 protected:
  // A subgraph of int32 vectors.
  int32_t Function(size_t arity, const Body& body);
  // Adds a loop to `in` that runs while its first value is at most `limit`.
  Ids While(Net& in, const Ids& values, int32_t limit, const Body& body);

  // These throw on failure, which fails the test.
  Interpreter Create(InterpreterOptions options = {});
  // Resizes and writes the inputs, and returns all outputs.
  static Arrays Run(Runner& runner, const Arrays& inputs);
  // The message with which the same fails.
  static std::string FailureOf(Runner& runner, const Arrays& inputs);

  GraphBuilder builder_;
  Net main_ = builder_.main();
};

void Check(const Status& status);
template <typename T>
T Unwrap(Result<T> result) {
  Check(result.status());
  return *std::move(result);
}

testing::AssertionResult Mentions(std::string_view message, std::string_view part);

}  // namespace darter::test

#define ON_BOTH_BACKENDS(suite)                                                          \
  class suite : public BackendTest {};                                                   \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values(Backend::kCpu, Backend::kReference), \
                           [](const auto& test) { return test.index == 0 ? "cpu" : "reference"; })
