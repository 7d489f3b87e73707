#include "abi/kernel.h"

#include "abi/tensor.h"
#include "base/check.h"
#include "darter/packed_views.h"

namespace darter::abi {

Kernel::Kernel(Context& context, Context::NodeRecord& record, const void* init_data,
               size_t init_bytes)
    : context_(context), node_(record.node), registration_(record.registration) {
  for (const int32_t index : ValuesOf(node_.outputs)) {
    output_types_.push_back(context_.tensors[index].type);
  }
  if (registration_.init == nullptr) return;
  context_.LeaveRoomForTensors();
  node_.user_data = registration_.init(&context_, static_cast<const char*>(init_data), init_bytes);
  const bool failed = node_.user_data == TfLiteKernelInitFailed();
  init_status_ = context_.Outcome(failed ? kTfLiteError : kTfLiteOk, "the kernel's init");
}

Kernel::~Kernel() {
  if (init_status_.ok() && registration_.free != nullptr && node_.user_data != nullptr) {
    registration_.free(&context_, node_.user_data);
  }
  // Whatever computes these tensors next lends them its memory.
  for (int i = 0; i < node_.outputs->size; ++i) {
    TfLiteTensorDataFree(&record(node_.outputs, i));
    record(node_.outputs, i).allocation_type = kTfLiteArenaRw;
  }
}

bool Kernel::IsDynamic(int output) const { return OwnsData(record(node_.outputs, output)); }

bool Kernel::IsPreparedFor(Operands inputs) const {
  for (size_t i = 0; is_prepared_ && i < inputs.size(); ++i) {
    if (inputs[i] != nullptr && inputs[i]->shape != prepared_shapes_[i]) return false;
  }
  return is_prepared_;
}

void Kernel::Lend(Operands inputs) {
  for (int i = 0; i < std::ssize(inputs); ++i) {
    if (inputs[i] == nullptr) continue;
    TfLiteTensor& input = record(node_.inputs, i);
    // Data of the record's own is what the kernel before this one wrote.
    if (input.allocation_type == kTfLiteMmapRo || OwnsData(input)) continue;
    PointTo(input, *inputs[i]);
    // Before a run, only the shape is known.
    if (input.data.data == nullptr) input.bytes = *ByteSize(inputs[i]->type, inputs[i]->shape);
  }
}

Status Kernel::Prepare(Operands inputs) {
  RETURN_IF_ERROR(init_status_);
  is_prepared_ = false;
  prepared_shapes_.clear();
  for (const Tensor* input : inputs) {
    prepared_shapes_.push_back(input != nullptr ? input->shape : Shape());
  }
  Lend(inputs);
  for (int i = 0; i < node_.outputs->size; ++i) {
    TfLiteTensor& output = record(node_.outputs, i);
    if (OwnsData(output)) continue;
    output.data.data = nullptr;
    if (output.type == kTfLiteString) MakeDynamic(output);
  }
  if (registration_.prepare != nullptr) {
    context_.LeaveRoomForTensors();
    RETURN_IF_ERROR(
        context_.Outcome(registration_.prepare(&context_, &node_), "the kernel's prepare"));
  }
  RETURN_IF_ERROR(context_.AllocateTemporaries(node_));
  is_prepared_ = true;
  return {};
}

Status Kernel::Invoke(Operands inputs, Operands outputs) {
  REQUIRE(registration_.invoke, "the kernel has no invoke function");
  if (!IsPreparedFor(inputs)) RETURN_IF_ERROR(Prepare(inputs));
  Lend(inputs);
  for (int i = 0; i < std::ssize(outputs); ++i) {
    if (IsDynamic(i)) continue;
    TfLiteTensor& output = record(node_.outputs, i);
    if (outputs[i]->data != nullptr && outputs[i]->bytes == output.bytes) {
      output.data.data = outputs[i]->data;
      continue;
    }
    // The kernel has changed its mind about the size since the memory was planned.
    MakeDynamic(output);
    REQUIRE(TfLiteTensorRealloc(output.bytes, &output) == kTfLiteOk,
            "there is no memory for the {} bytes of output {}", output.bytes, i);
  }
  context_.LeaveRoomForTensors();
  context_.running = true;
  const TfLiteStatus status = registration_.invoke(&context_, &node_);
  context_.running = false;
  return context_.Outcome(status, "the kernel's invoke");
}

Result<Tensor> Kernel::output(int position) const {
  const TfLiteTensor& output = record(node_.outputs, position);
  REQUIRE(output.type == output_types_[position],
          "the kernel made output {} {}, but the model declares {}", position,
          TfLiteTypeGetName(output.type), TfLiteTypeGetName(output_types_[position]));
  ASSIGN_OR_RETURN(const Tensor tensor, ViewOf(output));
  if (!OwnsData(output)) return tensor;
  REQUIRE(tensor.data || tensor.elements() == 0, "the kernel gave output {} no value", position);
  if (tensor.type == DType::kString) {
    RETURN_IF_ERROR(StringsView::Check(tensor.raw(), tensor.elements()));
    return tensor;
  }
  ASSIGN_OR_RETURN(const size_t bytes, ByteSize(tensor.type, tensor.shape));
  REQUIRE(tensor.bytes == bytes, "the kernel gave output {} {} bytes, but {} {} takes {}", position,
          tensor.bytes, tensor.type, tensor.shape, bytes);
  return tensor;
}

}  // namespace darter::abi
