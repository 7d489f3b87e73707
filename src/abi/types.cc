#include "abi/types.h"

#include <algorithm>
#include <cstdio>
#include <iterator>

#include "base/check.h"

namespace darter::abi {
namespace {

struct ForeignType {
  TfLiteType type;
  const char* name;
};

// In the order of DType.
constexpr ForeignType kTypes[] = {{kTfLiteFloat32, "FLOAT32"},
                                  {kTfLiteFloat16, "FLOAT16"},
                                  {kTfLiteInt32, "INT32"},
                                  {kTfLiteUInt8, "UINT8"},
                                  {kTfLiteInt64, "INT64"},
                                  {kTfLiteString, "STRING"},
                                  {kTfLiteBool, "BOOL"},
                                  {kTfLiteInt16, "INT16"},
                                  {kTfLiteComplex64, "COMPLEX64"},
                                  {kTfLiteInt8, "INT8"},
                                  {kTfLiteFloat64, "FLOAT64"},
                                  {kTfLiteComplex128, "COMPLEX128"},
                                  {kTfLiteUInt64, "UINT64"},
                                  {kTfLiteResource, "RESOURCE"},
                                  {kTfLiteVariant, "VARIANT"},
                                  {kTfLiteUInt32, "UINT32"},
                                  {kTfLiteUInt16, "UINT16"},
                                  {kTfLiteInt4, "INT4"},
                                  {kTfLiteBFloat16, "BFLOAT16"},
                                  {kTfLiteInt2, "INT2"},
                                  {kTfLiteUInt4, "UINT4"},
                                  {kTfLiteFloat8E4M3FN, "FLOAT8_E4M3FN"},
                                  {kTfLiteFloat8E5M2, "FLOAT8_E5M2"}};
static_assert(std::size(kTypes) == kNumDTypes);

}  // namespace

TfLiteType ExportType(DType type) { return kTypes[static_cast<int>(type)].type; }

Result<DType> ImportType(TfLiteType type) {
  const auto* found = std::ranges::find(kTypes, type, &ForeignType::type);
  if (found == std::end(kTypes)) {
    return Unsupported("TfLiteType {} is not an element type", static_cast<int>(type));
  }
  return static_cast<DType>(found - kTypes);
}

TfLiteIntArray* NewIntArray(std::span<const int32_t> values) {
  TfLiteIntArray* array = Allocated(TfLiteIntArrayCreate(static_cast<int>(values.size())));
  std::ranges::copy(values, +array->data);
  return array;
}

std::string Printed(const char* format, va_list arguments) {
  va_list again;
  va_copy(again, arguments);
  std::string text(std::max(std::vsnprintf(nullptr, 0, format, arguments), 0), '\0');
  std::vsnprintf(text.data(), text.size() + 1, format, again);
  va_end(again);
  return text;
}

}  // namespace darter::abi

const char* TfLiteTypeGetName(TfLiteType type) {
  if (type == kTfLiteNoType) return "NOTYPE";
  const darter::Result<darter::DType> ours = darter::abi::ImportType(type);
  return ours.ok() ? darter::abi::kTypes[static_cast<int>(*ours)].name : "Unknown type";
}
