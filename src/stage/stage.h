#pragma once

// A stage is a run of nodes whose shapes are all known and whose operands have been checked. The
// runtime cuts a subgraph into stages, a backend turns each into steps, and the runtime gives
// memory to the values that the steps name.

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "darter/graph.h"
#include "darter/operator.h"

namespace darter {

using ValueId = int32_t;  // An index into Stage::values, or kOmitted.

struct Value {
  enum class Origin : uint8_t {
    kComputed,  // By one node of the stage.
    kOutside,   // An input, a variable or a result of an earlier stage. Never read past its end.
    kConstant,  // Its data is there while compiling, and as long as the stage lives.
  };

  Tensor tensor{};
  Origin origin = Origin::kComputed;
  bool is_output = false;  // Read after the stage. Never read or written past its end.
  // For a constant that is the same whatever the input shapes: a number that stands for it in
  // every stage and interpreter of the model. Otherwise negative.
  int64_t constant_id = -1;

  bool is_constant() const { return origin == Origin::kConstant; }
};

struct StageNode {
  const Operator* op = nullptr;
  int32_t model_node = -1;  // The node of the subgraph that it is, or stands in for.
  std::vector<ValueId> inputs{};
  std::vector<ValueId> outputs{};
  std::vector<ValueId> intermediates{};
  Options options{};
  std::span<const uint8_t> custom_options{};

  // From prepare.
  const void* prepared_params = nullptr;
  size_t scratch_bytes = 0;
  size_t state_bytes = 0;

  template <typename T>
  const T& params() const {
    return *static_cast<const T*>(prepared_params);
  }
};

// Nodes with constant operands are already folded, with one exception: a DEQUANTIZE of a float16
// constant is left in, so that weights can be packed with no float32 copy.
class Stage {
 public:
  std::deque<Value>
      values;  // Addresses are stable: kernels keep them, and read `data` as they run.
  std::vector<StageNode> nodes;
  int32_t subgraph = 0;

  Tensor& tensor(ValueId id) { return values[id].tensor; }
  const Tensor& tensor(ValueId id) const { return values[id].tensor; }

  // A computed value described by `like`, whose data is ignored.
  ValueId AddValue(const Tensor& like);
  // A constant with a copy of the data of `tensor`.
  Result<ValueId> AddConstant(const Tensor& tensor);

  // Checks the operands, runs the operator's prepare and so sets the output shapes.
  Status Prepare(StageNode& node);
  // Runs a prepared node on constants, and makes its outputs constants.
  Status Fold(const StageNode& node);

  // Zeroed, 64-byte aligned memory that lives as long as the stage.
  Result<void*> Allocate(size_t bytes);

 private:
  std::vector<std::shared_ptr<void>> memory_;
};

}  // namespace darter
