#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "abi/context.h"
#include "darter/status.h"
#include "darter/tensor.h"
#include "tensorflow/lite/c/common.h"

namespace darter::abi {

// One node of a context, run by the functions of its registration: a custom operator's or a
// delegate's. Operands are given in the order of the node's lists, with null for an omitted one.
class Kernel {
 public:
  using Operands = std::span<Tensor* const>;

  // Calls the registration's init with `init_data`. The destructor calls its free.
  Kernel(Context& context, Context::NodeRecord& record, const void* init_data, size_t init_bytes);
  Kernel(const Kernel&) = delete;
  ~Kernel();

  // Needs the shapes of the inputs. Then `output` tells those of the outputs, unless IsDynamic.
  Status Prepare(Operands inputs);
  bool IsDynamic(int output) const;

  // Prepares again first, if the shapes are not those of the last Prepare. The kernel writes to the
  // memory of `outputs`, but for those that are dynamic afterwards, whose value `output` has.
  Status Invoke(Operands inputs, Operands outputs);

  // Fails if the kernel changed its type, or left it with a size that does not go with its shape.
  Result<Tensor> output(int position) const;

 private:
  TfLiteTensor& record(const TfLiteIntArray* list, int position) const {
    return context_.tensors[list->data[position]];
  }
  bool IsPreparedFor(Operands inputs) const;
  void Lend(Operands inputs);

  Context& context_;
  TfLiteNode& node_;
  const TfLiteRegistration& registration_;
  Status init_status_;
  bool is_prepared_ = false;
  std::vector<Shape> prepared_shapes_;
  std::vector<TfLiteType> output_types_;
};

}  // namespace darter::abi
