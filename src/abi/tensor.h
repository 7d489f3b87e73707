#pragma once

// TfLiteTensor, here called a record, to and from our tensors.

#include <cstdint>
#include <span>

#include "darter/graph.h"
#include "darter/status.h"
#include "tensorflow/lite/c/common.h"

namespace darter::abi {

// The tensor as declared, for TfLiteTensorFree to free. Only a constant has data. `name` is the
// tensor's, terminated, and must outlive the record.
TfLiteTensor ExportTensor(const TensorInfo& info, const char* name);

// Only a constant has data, which is borrowed if it is aligned. `keeper` is given all else that the
// result points to. Of blockwise quantization it gives the size, and the host's index of the
// scales.
Result<TensorInfo> ImportTensor(const TfLiteTensor& record, Graph& keeper);

// The record's type, shape and data, as they are now. Nothing is allocated.
Result<Tensor> ViewOf(const TfLiteTensor& record);

inline bool OwnsData(const TfLiteTensor& record) {
  return record.allocation_type == kTfLiteDynamic || record.allocation_type == kTfLitePersistentRo;
}

// Leaves the record with no data, to be sized by TfLiteTensorRealloc.
void MakeDynamic(TfLiteTensor& record);

// The array stays where it is unless the rank changes.
void SetDims(TfLiteTensor& record, std::span<const int32_t> dims);

// Gives the record the shape and the memory of `tensor`, in place of any of its own.
void PointTo(TfLiteTensor& record, const Tensor& tensor);

}  // namespace darter::abi
