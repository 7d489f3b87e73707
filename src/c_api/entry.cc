#include "c_api/entry.h"

#include <algorithm>

#include "abi/tensor.h"
#include "abi/types.h"
#include "base/check.h"
#include "format/context.h"
#include "graph/resize.h"
#include "stage/buffer.h"
#include "tensorflow/lite/c/c_api_experimental.h"

namespace darter::c_api {
namespace {

bool Shows(const TfLiteTensor& record, const Tensor& value) {
  if (record.data.data != value.data || record.bytes != value.bytes) return false;
  if (record.dims->size != value.rank()) return false;
  for (int axis = 0; axis < value.rank(); ++axis) {
    if (record.dims->data[axis] != value.dim(axis)) return false;
  }
  return true;
}

}  // namespace

Entry::Entry(const Subgraph& subgraph, Runner& runner) : subgraph_(subgraph), runner_(&runner) {
  for (const int32_t index : subgraph.inputs) {
    Record* input = inputs_.emplace_back(&record(index));
    if (input->tensor.type != kTfLiteString || subgraph.tensors[index].is_constant()) continue;
    abi::MakeDynamic(input->tensor);
    string_inputs_.push_back(input);
  }
  for (const int32_t index : subgraph.outputs) outputs_.push_back(&record(index));
  for (auto& [index, port] : records_) {
    if (abi::OwnsData(port.tensor)) continue;
    ports_.push_back(&port);
    if (!IsInput(&port.tensor) && !subgraph.tensors[index].is_constant()) results_.push_back(&port);
  }
}

Entry::Record& Entry::record(int32_t index) {
  const auto [found, is_new] = records_.try_emplace(index);
  Record& record = found->second;
  if (is_new) {
    record.index = index;
    record.name = subgraph_.tensors[index].name;
    record.tensor = abi::ExportTensor(subgraph_.tensors[index], record.name.c_str());
    Show(record);
  }
  return record;
}

Result<TfLiteTensor*> Entry::tensor(int32_t index) {
  REQUIRE(index >= 0 && index < std::ssize(subgraph_.tensors),
          "tensor {} is not one of the subgraph's {}", index, subgraph_.tensors.size());
  if (const auto known = records_.find(index); known != records_.end())
    return &known->second.tensor;
  try {
    Record& added = record(index);
    if (added.shown != nullptr) kept_.push_back(&added);
    return &added.tensor;
  } catch (...) {
    records_.erase(index);
    throw;
  }
}

bool Entry::IsPort(const TfLiteTensor* tensor) const {
  return std::ranges::any_of(ports_, [&](const Record* port) { return &port->tensor == tensor; });
}

bool Entry::IsInput(const TfLiteTensor* tensor) const {
  return std::ranges::any_of(inputs_, [&](const Record* port) { return &port->tensor == tensor; });
}

void Entry::Show(Record& record, void* data) {
  record.value = &runner_->tensor(record.index);
  if (record.tensor.allocation_type == kTfLiteMmapRo) {
    record.shown = record.tensor.data.data;
    return;
  }
  abi::PointTo(record.tensor, *record.value);
  record.tensor.data.data = record.shown = data;
}

void Entry::Show(Record& record) {
  const Result<const Tensor*> value = runner_->Read(record.index);
  Show(record, value.ok() ? (*value)->data : nullptr);
}

void Entry::ShowAll(bool allocated) {
  kept_.clear();
  for (auto& [index, record] : records_) {
    if (abi::OwnsData(record.tensor)) continue;
    Show(record);
    if (record.shown != nullptr) kept_.push_back(&record);
  }
  std::erase_if(kept_, [&](Record* record) {
    return std::ranges::binary_search(ports_, record->index, {}, &Record::index);
  });
  allocated_ = allocated;
}

Status Entry::Resize(int32_t index, const int* dims, int32_t rank, bool strict) {
  RETURN_IF_ERROR(tensor(index).status());
  REQUIRE(rank == 0 || (rank > 0 && dims), "a shape of rank {} needs that many extents", rank);
  const TensorInfo& info = subgraph_.tensors[index];
  const Result<Shape> shape = Shape::From(std::span(dims, rank));
  RETURN_IF_ERROR(AtTensor(index, info, shape.status()));
  if (strict) RETURN_IF_ERROR(AtTensor(index, info, CheckStrictResize(info, *shape)));
  Record& resized = record(index);
  const bool changes = *shape != runner_->tensor(index).shape;
  RETURN_IF_ERROR(runner_->Resize(index, *shape));
  allocated_ &= !changes;
  if (abi::OwnsData(resized.tensor)) {
    if (!std::ranges::equal(abi::ValuesOf(resized.tensor.dims), *shape)) {
      abi::MakeDynamic(resized.tensor);
      abi::SetDims(resized.tensor, shape->span());
    }
  } else if (changes) {
    Show(resized);
  }
  return {};
}

Status Entry::Bind(Record& record, std::span<std::byte> memory) {
  RETURN_IF_ERROR(runner_->Bind(record.index, memory));
  record.bound = memory;
  Show(record, runner_->tensor(record.index).data);
  return {};
}

Status Entry::SetCustomAllocation(int32_t index, const TfLiteCustomAllocation* allocation,
                                  int64_t flags) {
  REQUIRE(allocation && allocation->data && allocation->bytes > 0,
          "a custom allocation may not be empty");
  REQUIRE((flags & kTfLiteCustomAllocationFlagsSkipAlignCheck) != 0 ||
              reinterpret_cast<uintptr_t>(allocation->data) % kAlignment == 0,
          "a custom allocation must be aligned to {} bytes", kAlignment);
  const std::span memory(static_cast<std::byte*>(allocation->data), allocation->bytes);
  ASSIGN_OR_RETURN(TfLiteTensor* const custom, tensor(index));
  RETURN_IF_ERROR(Bind(record(index), memory));
  custom->allocation_type = kTfLiteCustom;
  Show(record(index), memory.data());
  return {};
}

Status Entry::Allocate() {
  if (allocated_) return {};
  // A pointer that the caller wrote into a record was for the old shape.
  for (Record* port : ports_) {
    if (!port->bound.empty() && port->tensor.allocation_type != kTfLiteCustom) {
      RETURN_IF_ERROR(Bind(*port, {}));
    }
  }
  Status status = runner_->Allocate();
  ShowAll(status.ok());
  return status;
}

// Writing strings to a record may also change its shape.
Status Entry::TakeStrings() {
  for (const Record* input : string_inputs_) {
    ASSIGN_OR_RETURN(const Tensor value, abi::ViewOf(input->tensor));
    if (value.shape == runner_->tensor(input->index).shape) continue;
    RETURN_IF_ERROR(runner_->Resize(input->index, value.shape));
    Status status = runner_->Allocate();
    for (Record* result : results_) Show(*result, result->value->data);
    RETURN_IF_ERROR(status);
  }
  for (const Record* input : string_inputs_) {
    if (input->tensor.data.data == nullptr) continue;
    RETURN_IF_ERROR(runner_->Write(input->index, *abi::ViewOf(input->tensor)));
  }
  return {};
}

// Moves the tensor to the memory that the caller has pointed its record to.
Status Entry::FollowPointer(Record& record) {
  auto* const data = static_cast<std::byte*>(record.tensor.data.data);
  return Bind(record, {data, data == nullptr ? 0 : record.value->bytes});
}

Status Entry::Invoke() {
  if (!allocated_) return runner_->Invoke();  // It says what is missing.
  for (Record* port : ports_) {
    if (port->tensor.data.data != port->shown) RETURN_IF_ERROR(FollowPointer(*port));
  }
  if (!string_inputs_.empty()) RETURN_IF_ERROR(TakeStrings());
  Status status = runner_->Invoke();
  for (Record* result : results_) {
    if (!Shows(result->tensor, *result->value)) Show(*result, result->value->data);
  }
  for (Record* kept : kept_) Show(*kept);
  return status;
}

Status Entry::CopyTo(Runner& other, bool allocate) const {
  for (const auto& [index, record] : records_) {
    if (subgraph_.tensors[index].is_variable) {
      RETURN_IF_ERROR(other.Resize(index, runner_->tensor(index).shape));
    }
    if (record.tensor.allocation_type == kTfLiteCustom) {
      RETURN_IF_ERROR(other.Bind(index, record.bound));
    }
  }
  for (const int32_t index : subgraph_.inputs) {
    RETURN_IF_ERROR(other.Resize(index, runner_->tensor(index).shape));
  }
  if (!allocate) return {};
  RETURN_IF_ERROR(other.Allocate());
  for (const int32_t index : subgraph_.inputs) {
    if (!allocated_ || subgraph_.tensors[index].is_constant()) continue;
    RETURN_IF_ERROR(other.Write(index, runner_->tensor(index)));
  }
  return {};
}

void Entry::SwitchTo(Runner& other) {
  runner_ = &other;
  allocated_ = false;
  for (Record* port : ports_) {
    if (port->tensor.allocation_type != kTfLiteCustom) port->bound = {};
  }
}

}  // namespace darter::c_api
