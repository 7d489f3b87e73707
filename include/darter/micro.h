#pragma once

// Runs a model inside one arena, with no heap, exceptions, RTTI or operating system.
// See docs/microcontrollers.md.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "darter/export.h"
#include "darter/operator.h"
#include "darter/status.h"
#include "darter/tensor.h"

namespace darter::micro {

// Of an arena and of a model.
inline constexpr size_t kAlignment = 8;

// Builtin operators must be those of ops/operators.h. Custom ones may be the program's own.
using Operators = std::span<const Operator* const>;

// Plans hold the parameters of kernels, so they serve only the release that wrote them.
inline constexpr std::string_view kPlanVersion = "0.1.0";

// A prepared model. `darter embed` writes one as constants.
struct Plan {
  const void* model = nullptr;
  const void* tables = nullptr;
  Operators operators{};
};

// The arena, the model and the operators must outlive it. Inputs, outputs and intermediate tensors
// share memory: fill every input before each Invoke, and read the outputs before doing so again.
class DARTER_API Interpreter {
 public:
  // After a failure, either may be called again.
  Status Load(const Plan& plan, std::span<std::byte> arena);
  // Makes the plan on the device, and keeps it in the arena.
  Status Load(std::span<const std::byte> model, Operators operators, std::span<std::byte> arena);

  // The smallest arena that Load accepts. After kOutOfMemory it is the size to try next, which is
  // exact unless the arena could not even hold the work of planning.
  size_t arena_bytes() const { return arena_bytes_; }

  // The rest needs a Load that succeeded.
  int num_inputs() const;
  int num_outputs() const;
  // The data is in the arena and does not move. An index out of range gives a tensor with none.
  Tensor input(int index) const;
  Tensor output(int index) const;

  Status Invoke();
  // Returns variables and the state of operators to how Load left them.
  void Reset();

 private:
  Status Start(const Plan& plan, std::span<std::byte> arena, size_t taken);

  Plan plan_;
  std::byte* state_ = nullptr;
  size_t arena_bytes_ = 0;
};

}  // namespace darter::micro
