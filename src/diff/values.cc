#include "diff/values.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/check.h"
#include "darter/packed_views.h"

namespace darter::diff {
namespace {

template <typename T>
std::string TextOf(const char* element) {
  T value;
  std::memcpy(&value, element, sizeof(T));
  return fmt::to_string(value);
}

}  // namespace

bool SameEncoding(const Tensor& a, const Tensor& b) {
  return a.type == b.type &&
         (!IsQuantized(a) || !IsQuantized(b) ||
          (std::ranges::equal(a.quantization.scales, b.quantization.scales) &&
           std::ranges::equal(a.quantization.zero_points, b.quantization.zero_points)));
}

Array Converted(const Array& array, const Tensor& like) {
  if (SameEncoding(array.tensor(), like) || !IsNumeric(array.type) || !IsNumeric(like.type)) {
    return array;
  }
  return Reencoded(array.tensor(), like.type, like.quantization);
}

Result<Array> Checked(DType type, const Shape& shape, std::string bytes) {
  if (!HasValues(type)) return Absent();
  if (type != DType::kString) return FromRawBytes(std::move(bytes), type, shape);
  RETURN_IF_ERROR(StringsView::Check(std::as_bytes(std::span(bytes)), shape.elements()));
  return Array{type, shape, {}, std::move(bytes)};
}

Array AsNumbers(const Array& array) {
  Array numbers = array;
  if (array.type == DType::kComplex64 || array.type == DType::kComplex128) {
    numbers.type = array.type == DType::kComplex64 ? DType::kFloat32 : DType::kFloat64;
    if (numbers.shape.rank() < kMaxRank) numbers.shape.push_back(1);
    numbers.shape.back() *= 2;
  } else if (BitsOf(array.type) < 8) {
    const SubByteView packed(array.tensor());
    numbers.type = DType::kInt8;
    numbers.bytes.resize(array.shape.elements());
    for (int64_t i = 0; i < array.shape.elements(); ++i) {
      numbers.bytes[i] = static_cast<char>(packed[i]);
    }
  } else if (!IsNumeric(array.type)) {
    numbers.type = DType::kUInt8;
  }
  return numbers;
}

std::string StoredText(const Array& array, int64_t offset) {
  const size_t size = BitsOf(array.type) / 8;
  const char* const element = array.bytes.data() + offset * size;
  if (array.type == DType::kInt64) return TextOf<int64_t>(element);
  if (array.type == DType::kUInt64) return TextOf<uint64_t>(element);
  const double value = RealValues({array.type, {}, {}, const_cast<char*>(element), size})[0];
  return IsFloat(array.type) && array.type != DType::kFloat64
             ? fmt::to_string(static_cast<float>(value))
             : fmt::to_string(value);
}

}  // namespace darter::diff
