#pragma once

// The small values of LiteRT's C structs. In this folder, to export is to put something in LiteRT's
// form, and to import is to take it from that form.

#include <cstdarg>
#include <cstdint>
#include <memory>
#include <new>
#include <span>
#include <string>

#include "darter/dtype.h"
#include "darter/shape.h"
#include "darter/status.h"
#include "tensorflow/lite/c/common.h"

namespace darter::abi {

TfLiteType ExportType(DType type);
Result<DType> ImportType(TfLiteType type);

// Makes a failure of malloc one of new.
template <typename T>
T* Allocated(T* memory) {
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

// The caller frees it, or gives it to something that will.
TfLiteIntArray* NewIntArray(std::span<const int32_t> values);

struct FreeIntArray {
  void operator()(TfLiteIntArray* array) const { TfLiteIntArrayFree(array); }
};
using IntArray = std::unique_ptr<TfLiteIntArray, FreeIntArray>;

// Null has no values.
inline std::span<const int32_t> ValuesOf(const TfLiteIntArray* array) {
  if (array == nullptr) return {};
  return {array->data, static_cast<size_t>(array->size)};
}

// What printf would print.
std::string Printed(const char* format, va_list arguments);

}  // namespace darter::abi
