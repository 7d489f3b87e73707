#pragma once

#include <span>
#include <string>
#include <vector>

#include "toolkit/array.h"

namespace darter::diff {

// One array for each input, or each output, of a run.
using Arrays = std::vector<Array>;

// Resources and variants have no values that another runtime could share.
inline bool HasValues(DType type) { return type != DType::kResource && type != DType::kVariant; }

// Stands for an output that a side does not give.
inline Array Absent() { return {.type = DType::kVariant}; }

inline bool IsQuantized(const Tensor& tensor) {
  return !tensor.quantization.empty() && !IsFloat(tensor.type);
}

bool SameEncoding(const Tensor& a, const Tensor& b);

// The same real values in the type and quantization of `like`, if both are numeric.
Array Converted(const Array& array, const Tensor& like);

// Checks that the bytes are what the type and shape take.
Result<Array> Checked(DType type, const Shape& shape, std::string bytes);

// The same bytes as plain numbers: the parts of complex values get an axis of their own.
Array AsNumbers(const Array& array);

// The stored value at `offset` of a numeric array, in digits enough to read it back.
std::string StoredText(const Array& array, int64_t offset);

}  // namespace darter::diff
