#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "darter/operator.h"
#include "exec/services.h"

namespace darter {

// Takes one node through its operator's prepare and eval, and holds both sides to the contract of
// darter/operator.h. An executor derives from it to say where memory comes from.
class NodeContext : public OpContext {
 public:
  // What prepare leaves for eval.
  struct Prepared {
    const void* params = nullptr;
    size_t scratch_bytes = 0;
    size_t state_bytes = 0;
  };

  // What the arguments refer to must outlive the context. Few operators need `services`.
  NodeContext(const Operator& op, const Operands& operands, const Options& options,
              std::span<const uint8_t> custom_options, Services* services);

  const Operator& op() const { return *op_; }

  // Checks the operands against the operator's table row, then runs its prepare.
  Result<Prepared> Prepare();
  Status Eval(const void* params, void* scratch, void* state) {
    params_ = params;
    scratch_ = scratch;
    state_ = state;
    return op_->eval(*this);
  }

  Status SetShape(int output, const Shape& shape) final;
  Status SetShapeAndBytes(int output, const Shape& shape, size_t bytes) final;
  Status RequestScratch(size_t bytes) final;
  Status RequestState(size_t bytes) final;
  Services& services() const final { return *services_; }

 protected:
  ~NodeContext() = default;
  Result<void*> Allocate(size_t count, size_t size) final;

  // Zeroed memory for prepare.
  virtual Result<void*> NewParams(size_t bytes);
  // For an eval that sizes its outputs or scratch. `output` has its new shape and size.
  virtual Status PlaceOutput(int output);
  virtual Result<void*> NewScratch(size_t bytes);

 private:
  const Operator* op_;
  Services* services_;
  Prepared* preparing_ = nullptr;
};

inline bool HasSideEffects(const Operator& op) {
  return op.traits.contains(OpTrait::kSideEffects) || !op.variable_inputs.empty();
}

// Whether a tensor's size in bytes depends on its contents.
constexpr bool HasVariableSize(DType type) { return BitsOf(type) == 0; }

// What the `bytes` of an output are from the start of prepare until it has been given a shape.
inline constexpr size_t kUnsized = SIZE_MAX;

}  // namespace darter
