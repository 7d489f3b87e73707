#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "darter/delegate.h"
#include "darter/export.h"
#include "darter/model.h"
#include "darter/operator.h"
#include "darter/status.h"
#include "darter/tensor.h"

namespace darter {

enum class Backend : uint8_t {
  kCpu,        // The compiler and its SIMD kernels.
  kReference,  // One reference kernel per node.
};

struct InterpreterOptions {
  Backend backend = Backend::kCpu;
  int threads = 1;
  // Caps the instruction-set level, as the DARTER_ISA variable does when this is empty.
  std::string isa{};
  // Tensors of the main subgraph that stay readable after a run, beside its outputs.
  std::vector<int32_t> keep_tensors{};
  bool keep_all_tensors = false;
  // They take precedence over built-in ones, and must outlive the interpreter.
  std::vector<const Operator*> operators{};
  // The same for single nodes of the model's graph, ahead of `operators`.
  std::unordered_map<const Node*, const Operator*> node_operators{};
  // Leaves it to Allocate to list unsupported operators.
  bool allow_unsupported = false;
  DelegationOptions delegation{};
};

// One step of a run: a node, or a group of nodes that the compiler fused.
struct StepProfile {
  std::string label;
  int32_t subgraph = 0;
  std::vector<int32_t> nodes;
  int64_t multiply_adds = 0;  // Per call.
  bool integer = false;       // Whether those are 8-bit ones.
  bool reference = false;     // Whether it is a reference kernel.
  int64_t calls = 0;
  double seconds = 0;  // Over all calls.
};

// Runs one subgraph of an interpreter. Tensor records keep their address for the interpreter's
// life. Their data can move in Allocate, and that of outputs with data-dependent shapes in Invoke.
class DARTER_API Runner {
 public:
  virtual ~Runner() = default;

  // Tensor indices, in the subgraph's order.
  virtual std::span<const int32_t> inputs() const = 0;
  virtual std::span<const int32_t> outputs() const = 0;
  Tensor& input(int position) { return tensor(inputs()[position]); }
  const Tensor& output(int position) { return tensor(outputs()[position]); }

  // Requires a valid index. Only inputs, outputs, constants, variables and kept tensors have data.
  virtual Tensor& tensor(int32_t index) = 0;
  // The tensor, or why it cannot be read.
  virtual Result<const Tensor*> Read(int32_t index) = 0;

  // For an input or a variable; Allocate must follow. Takes a tensor index, as do the next two.
  virtual Status Resize(int32_t index, const Shape& shape) = 0;
  // Copies `value`, whose type and shape must be the tensor's, into an input or a variable.
  virtual Status Write(int32_t index, const Tensor& value) = 0;
  // Puts an input or output in the caller's memory until bound to an empty span.
  virtual Status Bind(int32_t index, std::span<std::byte> memory) = 0;

  // Infers shapes, compiles and plans memory. Does nothing when no shape changed.
  virtual Status Allocate() = 0;
  virtual Status Invoke() = 0;
  // Whether the CPU finished the last run after a delegate failed, for which LiteRT's status is 2.
  virtual bool fell_back() const = 0;
};

// The activations and state of one user of a model. One thread at a time may use it, but for
// Cancel.
class DARTER_API Interpreter {
 public:
  // Lists every unsupported operator at once.
  static Result<Interpreter> Create(Model model, InterpreterOptions options = {});
  Interpreter(Interpreter&&) noexcept;
  Interpreter& operator=(Interpreter&&) noexcept;
  ~Interpreter();

  const Model& model() const;

  // Runners share the interpreter's variables and resources, and live as long as it does.
  Runner& main();
  Result<Runner*> subgraph(int32_t index);
  // An empty key means the only signature. Its ports are in model().graph().signatures.
  Result<Runner*> signature(std::string_view key = {});

  // State is variable tensors, resource variables, hash tables and what stateful operators hold.
  void ResetState();
  void ResetVariableTensors();
  Result<std::vector<std::byte>> SaveState() const;
  Status RestoreState(std::span<const std::byte> saved);

  // What was compiled is compiled again when it next runs. No tensor moves.
  Status SetThreads(int threads);

  // What runs each node of a subgraph now, in order.
  Result<std::vector<PlanStep>> execution_plan(int32_t subgraph = 0) const;
  // Changes DelegationOptions::fallback for the calls that follow.
  void SetFallback(bool on);
  // The failures of delegates that the CPU made up for, and the partitions that failed their check.
  const std::vector<std::string>& delegate_failures() const;

  // From any thread: ends the run in progress, if any, with StatusCode::kCancelled.
  void Cancel();
  // Runs also end that way when this, which they call before each step, is true. It may be empty.
  void CancelWhen(std::function<bool()> condition);

  // While on, every step is timed. Turning it on clears the figures.
  void SetProfiling(bool on);
  std::vector<StepProfile> profile() const;

  // The instruction-set level in use, or "reference".
  std::string_view isa() const;
  // Activations and scratch, as now planned.
  size_t arena_bytes() const;

 private:
  struct Impl;
  explicit Interpreter(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

}  // namespace darter
