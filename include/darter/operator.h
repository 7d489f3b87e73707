#pragma once

// What an operator is, builtin or user-defined: two functions over an OpContext.
//
// `prepare` checks the operands, sets the output shapes and derives parameters. It sees every
// operand's type, shape and quantization, but only the data of constants and of `value_inputs`.
// `eval` computes. It may run many times per prepare, and from several interpreters at once.
// Neither allocates: all memory comes from the context.

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <new>
#include <span>
#include <string_view>
#include <type_traits>

#include "darter/export.h"
#include "darter/opcode.h"
#include "darter/options.h"
#include "darter/status.h"
#include "darter/tensor.h"

namespace darter {

class Services;

class DARTER_API OpContext {
 public:
  // An omitted operand is null.
  struct Operands {
    std::span<Tensor* const> inputs{};
    std::span<Tensor* const> outputs{};
    std::span<Tensor* const> intermediates{};  // They carry only quantization.
  };

  int num_inputs() const { return static_cast<int>(operands_.inputs.size()); }
  int num_outputs() const { return static_cast<int>(operands_.outputs.size()); }
  int num_intermediates() const { return static_cast<int>(operands_.intermediates.size()); }

  // Inputs below the operator's minimum count are present, unless listed in `optional_inputs`.
  const Tensor& input(int i) const { return *operands_.inputs[i]; }
  const Tensor* optional_input(int i) const {
    return i < num_inputs() ? operands_.inputs[i] : nullptr;
  }
  // An input that is listed in `variable_inputs`.
  Tensor& variable(int i) const { return *operands_.inputs[i]; }
  Tensor& output(int i) const { return *operands_.outputs[i]; }
  const Tensor& intermediate(int i) const { return *operands_.intermediates[i]; }

  template <typename T>
  T options() const {
    return options_->as<T>();
  }
  std::span<const uint8_t> custom_options() const { return custom_options_; }

  // Every output needs a shape from prepare or, with kSizedInEval, from eval, where this call also
  // gives the output its memory. Checks the size limit.
  virtual Status SetShape(int output, const Shape& shape) = 0;
  // The same for a string or variant output, which is always sized in eval.
  virtual Status SetShapeAndBytes(int output, const Shape& shape, size_t bytes) = 0;

  // In prepare: zeroed plain data that lasts until the next prepare.
  template <typename T>
  Result<std::span<T>> NewArray(size_t count) {
    static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= alignof(std::max_align_t));
    Result<void*> memory = Allocate(count, sizeof(T));
    if (!memory.ok()) return memory.status();
    return std::span<T>(static_cast<T*>(*memory), count);
  }
  // In prepare: keeps a copy of `params` for eval.
  template <typename T>
  Status SetParams(const T& params) {
    Result<std::span<T>> memory = NewArray<T>(1);
    if (!memory.ok()) return memory.status();
    params_ = new (memory->data()) T(params);
    return {};
  }
  template <typename T>
  const T& params() const {
    return *static_cast<const T*>(params_);
  }

  // Scratch is 64-byte aligned, or 8 on a microcontroller, and lasts for one eval. Ask in prepare
  // or, when the size depends on the data, once in an eval with kSizedInEval.
  virtual Status RequestScratch(size_t bytes) = 0;
  template <typename T>
  T* scratch() const {
    return static_cast<T*>(scratch_);
  }

  // State is plain bytes that last from one run to the next, zero at first and after a reset.
  // Ask in prepare; needs kSideEffects.
  virtual Status RequestState(size_t bytes) = 0;
  template <typename T>
  T* state() const {
    return static_cast<T*>(state_);
  }

  // Subgraph calls and resources, for builtin operators.
  virtual Services& services() const = 0;

 protected:
  ~OpContext() = default;
  virtual Result<void*> Allocate(size_t count, size_t size) = 0;

  Operands operands_;
  const Options* options_ = nullptr;
  std::span<const uint8_t> custom_options_;
  const void* params_ = nullptr;
  void* scratch_ = nullptr;
  void* state_ = nullptr;
};

// A small set of enumerators or operand positions, written as a list.
template <typename T>
class SmallSet {
 public:
  constexpr SmallSet() = default;
  constexpr SmallSet(std::initializer_list<T> members) {
    for (const T member : members) bits_ |= uint64_t{1} << static_cast<int>(member);
  }
  constexpr bool empty() const { return bits_ == 0; }
  constexpr bool contains(T member) const {
    return static_cast<int>(member) < 64 && ((bits_ >> static_cast<int>(member)) & 1) != 0;
  }
  constexpr SmallSet operator|(SmallSet other) const {
    other.bits_ |= bits_;
    return other;
  }

 private:
  uint64_t bits_ = 0;
};
using TypeSet = SmallSet<DType>;
using OperandSet = SmallSet<int>;

enum class OpTrait : uint8_t {
  kSizedInEval,  // Output shapes depend on the data.
  kSideEffects,  // Has state, touches resources or is random: never folded, dropped or reordered.
  kView,         // Output 0 has the bytes of input 0, so eval is skipped when they share memory.
};

struct Arity {
  static constexpr int kAny = 1 << 30;
  int min = 1;
  int max = min;
};

// The executor checks `inputs`, `outputs` and `types` before prepare.
struct Operator {
  OpCode code = OpCode::kCustom;
  std::string_view custom_name{};
  Arity inputs{};
  Arity outputs{};
  TypeSet types{};      // What the typed operand may be; empty leaves the check to prepare.
  int typed_input = 0;  // Negative means output 0.
  OperandSet optional_inputs{};
  OperandSet value_inputs{};     // Prepare needs their data.
  OperandSet shape_inputs{};     // Nothing but their shape is ever read.
  OperandSet variable_inputs{};  // Eval writes them; they must be variable tensors.
  OperandSet in_place{};         // Output 0 may share memory with one of equal shape and type.
  SmallSet<OpTrait> traits{};
  Status (*prepare)(OpContext&) = nullptr;
  Status (*eval)(OpContext&) = nullptr;

  std::string_view name() const { return Name(code, custom_name); }
};

}  // namespace darter
