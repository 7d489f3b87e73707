#pragma once

// The values of a tensor, as a test spec spells them.

#include <string>
#include <string_view>

#include "diff/values.h"

namespace darter::diff {

// The result has one axis.
Result<Array> ParseValues(std::string_view text, DType type);
std::string FormatValues(const Array& array);

Result<double> ParseReal(std::string_view text);

// A spec has the real values of such an output, and the stored values of any other.
inline bool IsRecordedAsReal(const Tensor& output) {
  return (output.type == DType::kInt8 || output.type == DType::kInt16) &&
         output.quantization.scales.size() == 1;
}

}  // namespace darter::diff
