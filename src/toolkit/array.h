#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "darter/status.h"
#include "darter/tensor.h"

namespace darter::inline toolkit {

// A tensor that owns its elements.
struct Array {
  DType type = DType::kFloat32;
  Shape shape{};
  Quantization quantization{};
  std::string bytes{};

  static Array CopyOf(const Tensor& tensor);
  Tensor tensor() const;
};

std::string_view BytesOf(const Tensor& tensor);

bool IsFloat(DType type);
// Whether elements are single numbers of whole bytes, which the functions below require.
bool IsNumeric(DType type);

// The elements, dequantized if the tensor is quantized.
std::vector<double> RealValues(const Tensor& tensor);

// The inverse. Integers are rounded to nearest and saturate.
Array FromRealValues(std::span<const double> values, DType type, const Shape& shape,
                     const Quantization& quantization = {});

// Requires as many bytes as the type and shape take.
Result<Array> FromRawBytes(std::string bytes, DType type, const Shape& shape);

// Requires as many strings as the shape has elements.
Result<Array> FromStrings(std::span<const std::string_view> strings, const Shape& shape);

// The extents, separated by commas: "1,224,224,3".
Result<Shape> ParseShape(std::string_view text);

// "uint8 [1, 224, 224, 3]"
std::string Describe(DType type, const Shape& shape);

}  // namespace darter::inline toolkit
