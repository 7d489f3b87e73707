#include "toolkit/array.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

#include "base/check.h"
#include "darter/packed_views.h"
#include "toolkit/text.h"

namespace darter::inline toolkit {
namespace {

// Calls `visit` with a value of the type's C++ counterpart, if it has one.
template <typename... Types, typename Visitor>
bool VisitAmong(DType type, Visitor visit) {
  return ((type == kDTypeOf<Types> && (visit(Types{}), true)) || ...);
}

template <typename Visitor>
bool VisitNumeric(DType type, Visitor visit) {
  // A stored bool may be any byte.
  return VisitAmong<int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t,
                    Float16, BFloat16, float, double>(type == DType::kBool ? DType::kUInt8 : type,
                                                      visit);
}

template <typename T>
T Stored(double value) {
  if constexpr (std::is_integral_v<T>) {
    using Limits = std::numeric_limits<T>;
    if (std::isnan(value)) return 0;
    if (value <= static_cast<double>(Limits::min())) return Limits::min();
    if (value >= static_cast<double>(Limits::max())) return Limits::max();
    return static_cast<T>(std::round(value));
  } else if constexpr (std::is_class_v<T>) {
    return T(static_cast<float>(value));
  } else {
    return static_cast<T>(value);
  }
}

// Replaces each value by `map(value, scale, zero point)`.
template <typename Map>
void MapQuantized(std::span<double> values, DType type, const Shape& shape,
                  const Quantization& quantization, Map map) {
  if (quantization.empty() || IsFloat(type)) return;
  const size_t run = quantization.per_channel()
                         ? shape.elements(quantization.axis + 1, shape.rank())
                         : values.size();
  for (size_t start = 0; start < values.size(); start += run) {
    const size_t channel = start / run % quantization.scales.size();
    for (double& value : values.subspan(start, run)) {
      value = map(value, quantization.scale(channel), quantization.zero_point(channel));
    }
  }
}

}  // namespace

Array Array::CopyOf(const Tensor& tensor) {
  return {tensor.type, tensor.shape, tensor.quantization, std::string(BytesOf(tensor))};
}

Tensor Array::tensor() const {
  return {type, shape, quantization, const_cast<char*>(bytes.data()), bytes.size()};
}

std::string_view BytesOf(const Tensor& tensor) {
  return {static_cast<const char*>(tensor.data), tensor.bytes};
}

bool IsFloat(DType type) {
  return VisitAmong<Float16, BFloat16, float, double>(type, [](auto /*element*/) {});
}

bool IsNumeric(DType type) {
  return VisitNumeric(type, [](auto /*element*/) {});
}

std::vector<double> RealValues(const Tensor& tensor) {
  std::vector<double> values(tensor.elements());
  VisitNumeric(tensor.type, [&]<typename T>(T element) {
    for (size_t i = 0; i < values.size(); ++i) {
      std::memcpy(&element, tensor.raw().data() + i * sizeof(T), sizeof(T));
      values[i] = static_cast<std::conditional_t<std::is_class_v<T>, float, double>>(element);
    }
  });
  MapQuantized(values, tensor.type, tensor.shape, tensor.quantization,
               [](double value, double scale, int32_t zero) { return (value - zero) * scale; });
  return values;
}

Array FromRealValues(std::span<const double> values, DType type, const Shape& shape,
                     const Quantization& quantization) {
  std::vector<double> stored(values.begin(), values.end());
  MapQuantized(stored, type, shape, quantization, [](double value, double scale, int32_t zero) {
    return std::round(value / scale) + zero;
  });
  Array array{type, shape, quantization, std::string(stored.size() * (BitsOf(type) / 8), '\0')};
  VisitNumeric(type, [&]<typename T>(T element) {
    for (size_t i = 0; i < stored.size(); ++i) {
      element = Stored<T>(stored[i]);
      std::memcpy(array.bytes.data() + i * sizeof(T), &element, sizeof(T));
    }
  });
  return array;
}

Result<Array> FromRawBytes(std::string bytes, DType type, const Shape& shape) {
  ASSIGN_OR_RETURN(const size_t expected, ByteSize(type, shape));
  REQUIRE(bytes.size() == expected, "it has {} bytes of data, but {} takes {}", bytes.size(),
          Describe(type, shape), expected);
  return Array{type, shape, {}, std::move(bytes)};
}

Result<Array> FromStrings(std::span<const std::string_view> strings, const Shape& shape) {
  int64_t characters = 0;
  for (const std::string_view text : strings) characters += std::ssize(text);
  ASSIGN_OR_RETURN(const size_t bytes, StringsWriter::BytesFor(std::ssize(strings), characters));
  Array array{DType::kString, shape, {}, std::string(bytes, '\0')};
  StringsWriter writer(array.bytes.data(), std::ssize(strings));
  for (const std::string_view text : strings) writer.Append(text);
  return array;
}

Result<Shape> ParseShape(std::string_view text) {
  std::vector<int64_t> extents;
  for (const std::string_view piece : Split(Trimmed(text), ',')) {
    const auto extent = ParseInteger<int64_t>(Trimmed(piece));
    REQUIRE(extent.has_value(), "the shape '{}' is not a list of whole numbers", text);
    extents.push_back(*extent);
  }
  return Shape::From(extents);
}

std::string Describe(DType type, const Shape& shape) {
  return fmt::format("{} {}", Name(type), shape.span());
}

}  // namespace darter::inline toolkit
