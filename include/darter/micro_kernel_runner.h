#pragma once

// Runs one operator on plain arrays, with no model and no heap.
//
//   Tensor x = TensorOver(input_array, {1, 4});
//   Tensor y = TensorOver(output_array);
//   Tensor* inputs[] = {&x};
//   Tensor* outputs[] = {&y};
//   KernelRunner runner(ops::kSoftmax, {inputs, outputs}, arena, SoftmaxOptions{.beta = 1});
//   Status status = runner.Prepare();
//   if (status.ok()) status = runner.Invoke();

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "darter/export.h"
#include "darter/operator.h"

namespace darter::micro {

// An output needs no shape, since Prepare infers it.
template <typename T, size_t N>
Tensor TensorOver(T (&values)[N], const Shape& shape = {}, const Quantization& quantization = {}) {
  using Element = std::remove_const_t<T>;
  return {kDTypeOf<Element>, shape, quantization, const_cast<Element*>(values), sizeof(values)};
}

// What the arguments refer to must outlive the runner. The arena, aligned to 8 bytes, holds the
// operator's parameters, scratch and state.
class DARTER_API KernelRunner {
 public:
  KernelRunner(const Operator& op, const OpContext::Operands& operands, std::span<std::byte> arena,
               const Options& options = {}, std::span<const uint8_t> custom_options = {})
      : op_(&op),
        operands_(operands),
        arena_(arena),
        options_(options),
        custom_options_(custom_options) {}

  // Checks the operands, sets the shape and size of each output, which must fit the bytes that it
  // had, and clears the state.
  Status Prepare();
  Status Invoke();

 private:
  const Operator* op_;
  OpContext::Operands operands_;
  std::span<std::byte> arena_;
  Options options_;
  std::span<const uint8_t> custom_options_;
  bool prepared_ = false;
  const void* params_ = nullptr;
  void* scratch_ = nullptr;
  void* state_ = nullptr;
};

}  // namespace darter::micro
