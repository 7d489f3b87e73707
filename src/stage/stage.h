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
#include "stage/buffer.h"

namespace darter {

class ConstantCache;

using ValueId = int32_t;  // An index into Stage::values, or kOmitted.

struct Value {
  enum class Origin : uint8_t {
    kComputed,  // By one node of the stage.
    kOutside,   // An input, a variable or a result of an earlier stage. Never read past its end.
    kConstant,  // Its data is there while compiling, and afterwards if a step reads it.
  };

  Tensor tensor{};
  Origin origin = Origin::kComputed;
  bool is_output = false;  // Read after the stage. Never read or written past its end.
  // For a constant that is the same whatever the input shapes: a number that stands for it in
  // every stage and interpreter of the model. Otherwise negative.
  int64_t constant_id = -1;
  int64_t id_once_folded = -1;
  std::shared_ptr<const Buffer> memory{};  // Holds the data of a constant that is not the model's.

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

  // Its place among the subgraph's nodes once composites are inlined, if the runtime made it.
  int32_t site = -1;

  // kOmitted also past the last.
  ValueId optional_input(size_t i) const { return i < inputs.size() ? inputs[i] : kOmitted; }

  template <typename T>
  const T& params() const {
    return *static_cast<const T*>(prepared_params);
  }
};

// Nodes with constant operands are already folded, with one exception: a DEQUANTIZE of a float16
// constant is left in, so that weights can be packed with no float32 copy.
class Stage {
 public:
  // Addresses are stable: kernels keep them, and read `data` as they run.
  std::deque<Value> values;
  std::vector<StageNode> nodes;
  int32_t subgraph = 0;
  Services* services = nullptr;
  ConstantCache* constants = nullptr;  // Optional.

  Tensor& tensor(ValueId id) { return values[id].tensor; }
  const Tensor& tensor(ValueId id) const { return values[id].tensor; }

  // A computed value described by `like`, whose data is ignored.
  ValueId AddValue(const Tensor& like);
  // A constant with a copy of the data of `tensor`.
  Result<ValueId> AddConstant(const Tensor& tensor);

  // Makes `id` a constant whose data is all of `memory`.
  void SetConstant(ValueId id, std::shared_ptr<const Buffer> memory);
  // Makes `id` the constant that another stage has folded for it, if there is one.
  bool ReuseConstant(ValueId id);

  // Checks the operands, runs the operator's prepare and so sets the output shapes.
  Status Prepare(StageNode& node);
  // Runs a prepared node on constants, and makes its outputs constants.
  Status Fold(const StageNode& node);

  // Lets go of the large constants that are neither outputs nor marked, by id, in `read`.
  void FreeConstantsExcept(const std::vector<bool>& read);

  // The tensors of `ids`, with null for an omitted one.
  std::vector<Tensor*> tensors(std::span<const ValueId> ids);

  // Zeroed, 64-byte aligned memory that lives as long as the stage.
  Result<void*> Allocate(size_t bytes);

 private:
  std::vector<Buffer> memory_;
};

// The operands of a node, as an OpContext refers to them.
struct StageOperands {
  StageOperands(Stage& stage, const StageNode& node)
      : inputs(stage.tensors(node.inputs)),
        outputs(stage.tensors(node.outputs)),
        intermediates(stage.tensors(node.intermediates)) {}

  std::vector<Tensor*> inputs;
  std::vector<Tensor*> outputs;
  std::vector<Tensor*> intermediates;
};

}  // namespace darter
