#pragma once

#include <cstdint>
#include <functional>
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

// Takes the real values of some elements, from `first` on.
using PieceOfReals = std::function<void(int64_t first, std::span<double> values)>;
// Lends room for one piece of `count` values after another. As doubles, all the elements of a large
// tensor would take several times its memory.
void InPieces(int64_t count, const PieceOfReals& use);

// The elements, dequantized if the tensor is quantized.
std::vector<double> RealValues(const Tensor& tensor);
void ReadRealValues(const Tensor& tensor, int64_t first, std::span<double> values);

// The inverse. Integers are rounded to nearest and saturate.
Array FromRealValues(std::span<const double> values, DType type, const Shape& shape,
                     const Quantization& quantization = {});
Array FromRealValues(const PieceOfReals& fill, DType type, const Shape& shape,
                     const Quantization& quantization = {});

// The same real values in another type and quantization.
Array Reencoded(const Tensor& tensor, DType type, const Quantization& quantization = {});

// Requires as many bytes as the type and shape take.
Result<Array> FromRawBytes(std::string bytes, DType type, const Shape& shape);

// Asks for the string at each offset, twice.
Result<Array> FromStrings(const std::function<std::string_view(int64_t)>& at, const Shape& shape);

// The extents, separated by commas: "1,224,224,3".
Result<Shape> ParseShape(std::string_view text);

// "uint8 [1, 224, 224, 3]"
std::string Describe(DType type, const Shape& shape);

}  // namespace darter::inline toolkit
