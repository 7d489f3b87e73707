#include "toolkit/array.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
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

// Replaces the values of the elements from `first` on by `map(value, scale, zero point)`.
template <typename Map>
void MapQuantized(const Tensor& tensor, int64_t first, std::span<double> values, Map map) {
  const Quantization& quantization = tensor.quantization;
  if (quantization.empty() || IsFloat(tensor.type)) return;
  const int64_t run =
      tensor.shape.elements(quantization.per_channel() ? quantization.axis + 1 : 0, tensor.rank());
  for (int64_t done = 0; done < std::ssize(values);) {
    const int64_t slice = (first + done) / run;
    const int64_t end = std::min<int64_t>((slice + 1) * run - first, std::ssize(values));
    const int64_t channel = slice % std::ssize(quantization.scales);
    const double scale = quantization.scale(channel);
    const int32_t zero = quantization.zero_point(channel);
    for (; done < end; ++done) values[done] = map(values[done], scale, zero);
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

void InPieces(int64_t count, const PieceOfReals& use) {
  constexpr int64_t kPiece = 4096;
  std::vector<double> room(std::min(count, kPiece));
  for (int64_t first = 0; first < count; first += kPiece) {
    use(first, std::span(room).first(std::min(count - first, kPiece)));
  }
}

std::vector<double> RealValues(const Tensor& tensor) {
  std::vector<double> values(tensor.elements());
  ReadRealValues(tensor, 0, values);
  return values;
}

void ReadRealValues(const Tensor& tensor, int64_t first, std::span<double> values) {
  VisitNumeric(tensor.type, [&]<typename T>(T element) {
    const std::byte* const from = tensor.raw().data() + first * sizeof(T);
    for (size_t i = 0; i < values.size(); ++i) {
      std::memcpy(&element, from + i * sizeof(T), sizeof(T));
      values[i] = static_cast<std::conditional_t<std::is_class_v<T>, float, double>>(element);
    }
  });
  MapQuantized(tensor, first, values,
               [](double value, double scale, int32_t zero) { return (value - zero) * scale; });
}

Array FromRealValues(std::span<const double> values, DType type, const Shape& shape,
                     const Quantization& quantization) {
  const auto copy = [&](int64_t first, std::span<double> piece) {
    std::ranges::copy(values.subspan(first, piece.size()), piece.begin());
  };
  return FromRealValues(copy, type, shape, quantization);
}

Array FromRealValues(const PieceOfReals& fill, DType type, const Shape& shape,
                     const Quantization& quantization) {
  Array array{type, shape, quantization, std::string(shape.elements() * (BitsOf(type) / 8), '\0')};
  InPieces(shape.elements(), [&](int64_t first, std::span<double> values) {
    fill(first, values);
    MapQuantized(array.tensor(), first, values, [](double value, double scale, int32_t zero) {
      return std::round(value / scale) + zero;
    });
    VisitNumeric(type, [&]<typename T>(T element) {
      char* const to = array.bytes.data() + first * sizeof(T);
      for (size_t i = 0; i < values.size(); ++i) {
        element = Stored<T>(values[i]);
        std::memcpy(to + i * sizeof(T), &element, sizeof(T));
      }
    });
  });
  return array;
}

Array Reencoded(const Tensor& tensor, DType type, const Quantization& quantization) {
  return FromRealValues(std::bind_front(ReadRealValues, tensor), type, tensor.shape, quantization);
}

Result<Array> FromRawBytes(std::string bytes, DType type, const Shape& shape) {
  ASSIGN_OR_RETURN(const size_t expected, ByteSize(type, shape));
  REQUIRE(bytes.size() == expected, "it has {} bytes of data, but {} takes {}", bytes.size(),
          Describe(type, shape), expected);
  return Array{type, shape, {}, std::move(bytes)};
}

Result<Array> FromStrings(const std::function<std::string_view(int64_t)>& at, const Shape& shape) {
  const int64_t count = shape.elements();
  RETURN_IF_ERROR(StringsWriter::BytesFor(count, 0).status());
  int64_t characters = 0;
  for (int64_t i = 0; i < count; ++i) characters += std::ssize(at(i));
  ASSIGN_OR_RETURN(const size_t bytes, StringsWriter::BytesFor(count, characters));
  Array array{DType::kString, shape, {}, std::string(bytes, '\0')};
  StringsWriter writer(array.bytes.data(), count);
  for (int64_t i = 0; i < count; ++i) writer.Append(at(i));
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
