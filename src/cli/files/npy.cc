#include "cli/files/npy.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/check.h"
#include "darter/packed_views.h"
#include "toolkit/file.h"
#include "toolkit/text.h"

namespace darter::cli {
namespace {

struct TypeCode {
  DType type;
  std::string_view code;
};

constexpr TypeCode kTypeCodes[] = {
    {DType::kBool, "b1"},      {DType::kInt8, "i1"},       {DType::kInt16, "i2"},
    {DType::kInt32, "i4"},     {DType::kInt64, "i8"},      {DType::kUInt8, "u1"},
    {DType::kUInt16, "u2"},    {DType::kUInt32, "u4"},     {DType::kUInt64, "u8"},
    {DType::kFloat16, "f2"},   {DType::kFloat32, "f4"},    {DType::kFloat64, "f8"},
    {DType::kComplex64, "c8"}, {DType::kComplex128, "c16"}};

// The header is a Python dictionary. This is the text of a value, between `open` and `close`.
Result<std::string_view> ValueOf(std::string_view header, std::string_view key, char open,
                                 std::string_view close) {
  const size_t name = header.find(key);
  REQUIRE(name != std::string_view::npos, "the .npy header has no {}", key);
  const size_t first = header.find(open, name + key.size());
  const size_t last = header.find_first_of(close, first + 1);
  REQUIRE(first != std::string_view::npos && last != std::string_view::npos,
          "the .npy header is damaged at {}", key);
  return Trimmed(header.substr(first + 1, last - first - 1));
}

void SwapBytes(Array& array, size_t size) {
  for (auto at = array.bytes.begin(); at != array.bytes.end(); at += size) {
    std::reverse(at, at + size);
  }
}

std::string FromColumnMajor(std::string_view columns, const Shape& shape, size_t size) {
  std::string rows;
  rows.reserve(columns.size());
  for (const Index& index : Indices(shape)) {
    int64_t offset = 0;
    for (int axis = index.rank() - 1; axis >= 0; --axis) {
      offset = offset * shape[axis] + index[axis];
    }
    rows.append(columns, offset * size, size);
  }
  return rows;
}

// Each element is `width` bytes, padded with zeros.
Result<Array> DecodeStrings(std::string_view data, const Shape& shape, size_t width) {
  const auto at = [&](int64_t offset) {
    const std::string_view padded = data.substr(offset * width, width);
    return padded.substr(0, padded.find_last_not_of('\0') + 1);
  };
  return FromStrings(at, shape);
}

Status WriteArray(const std::string& path, std::string_view code, const Shape& shape,
                  std::string_view data) {
  std::string extents;
  for (const int32_t extent : shape) extents += fmt::format("{},", extent);
  // Padded so that the data starts at a multiple of 64.
  constexpr uint8_t kHeaderBytes = 192 - 10;
  const std::string header =
      fmt::format("{{'descr': '<{}', 'fortran_order': False, 'shape': ({})}}", code, extents);
  std::string file = fmt::format("{}\1{:c}{:c}{:c}{:<{}}\n", kNpyMagic, '\0',
                                 static_cast<char>(kHeaderBytes), '\0', header, kHeaderBytes - 1);
  return WriteFile(path, file.append(data));
}

Status WriteStrings(const std::string& path, const Tensor& tensor) {
  const StringsView strings(tensor);
  size_t longest = 1;
  for (int64_t i = 0; i < strings.size(); ++i) longest = std::max(longest, strings[i].size());
  std::string data(strings.size() * longest, '\0');
  for (int64_t i = 0; i < strings.size(); ++i) strings[i].copy(&data[i * longest], longest);
  return WriteArray(path, fmt::format("S{}", longest), tensor.shape, data);
}

}  // namespace

Result<Array> DecodeNpy(std::string file) {
  const std::string_view bytes = file;
  REQUIRE(bytes.starts_with(kNpyMagic), "it is not a .npy array");
  const size_t length_bytes = FieldAt(bytes, 6, 1) == 1 ? 2 : 4;
  const size_t header_at = 8 + length_bytes;
  const size_t data_at = header_at + FieldAt(bytes, 8, length_bytes);
  REQUIRE(data_at <= bytes.size(), "the .npy header is cut off");
  const std::string header = file.substr(header_at, data_at - header_at);
  ASSIGN_OR_RETURN(const std::string_view descr, ValueOf(header, "'descr'", '\'', "'"));
  ASSIGN_OR_RETURN(const std::string_view fortran, ValueOf(header, "'fortran_order'", ':', ",}"));
  ASSIGN_OR_RETURN(const std::string_view extents, ValueOf(header, "'shape'", '(', ")"));
  ASSIGN_OR_RETURN(const Shape shape, ParseShape(extents));
  const std::string_view data = bytes.substr(data_at);
  if (descr.starts_with("|S")) {
    const size_t width = ParseInteger<uint32_t>(descr.substr(2)).value_or(0);
    REQUIRE(width > 0 && data.size() % width == 0 &&
                std::cmp_equal(data.size() / width, shape.elements()),
            "it has {} bytes of data, which are not {} strings of type '{}'", data.size(), shape,
            descr);
    return DecodeStrings(fortran == "True" ? FromColumnMajor(data, shape, width) : data, shape,
                         width);
  }
  const TypeCode* const type =
      std::ranges::find(kTypeCodes, descr.substr(descr.empty() ? 0 : 1), &TypeCode::code);
  REQUIRE(type != std::end(kTypeCodes),
          "the array must hold numbers, or bytes as from numpy.char.encode, but its type is '{}'",
          descr);

  file.erase(0, data_at);
  ASSIGN_OR_RETURN(Array array, FromRawBytes(std::move(file), type->type, shape));
  const size_t size = BitsOf(array.type) / 8;
  if (descr.starts_with('>')) SwapBytes(array, type->code.starts_with('c') ? size / 2 : size);
  if (fortran == "True") array.bytes = FromColumnMajor(array.bytes, shape, size);
  return array;
}

Status WriteNpy(const std::string& path, const Tensor& tensor) {
  if (tensor.type == DType::kString) return WriteStrings(path, tensor);
  const TypeCode* const type = std::ranges::find(kTypeCodes, tensor.type, &TypeCode::type);
  if (type == std::end(kTypeCodes)) {
    return Unsupported("cannot write {}: NumPy has no {} type", path, tensor.type);
  }
  return WriteArray(path, type->code, tensor.shape, BytesOf(tensor));
}

}  // namespace darter::cli
