#pragma once

// Views of the element types that are not arrays of a C++ type.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "darter/export.h"
#include "darter/status.h"
#include "darter/tensor.h"

namespace darter {

// Elements of an int4, uint4 or int2 tensor, which share bytes, lowest bits first.
class SubByteView {
 public:
  explicit SubByteView(const Tensor& tensor)
      : data_(static_cast<uint8_t*>(tensor.data)),
        shape_(tensor.shape),
        bits_(BitsOf(tensor.type)),
        sign_(tensor.type == DType::kUInt4 ? 0 : 1 << (bits_ - 1)) {}

  int32_t operator[](int64_t offset) const {
    const int32_t field = (data_[offset * bits_ / 8] >> (offset * bits_ % 8)) & Mask();
    return (field ^ sign_) - sign_;
  }
  int32_t operator[](const Index& index) const { return (*this)[shape_.OffsetOf(index)]; }

  void Set(int64_t offset, int32_t value) {
    const auto shift = offset * bits_ % 8;
    uint8_t& byte = data_[offset * bits_ / 8];
    byte = static_cast<uint8_t>((byte & ~(Mask() << shift)) | ((value & Mask()) << shift));
  }

 private:
  int32_t Mask() const { return (1 << bits_) - 1; }

  uint8_t* data_;
  Shape shape_;
  int32_t bits_;
  int32_t sign_;
};

// Elements of a string tensor: an int32 count, count + 1 int32 offsets, then the characters.
class DARTER_API StringsView {
 public:
  // Requires a tensor that passes Check, as all those of a model or an interpreter do.
  explicit StringsView(const Tensor& tensor)
      : data_(static_cast<const char*>(tensor.data)), shape_(tensor.shape) {}

  // Whether `bytes` holds `count` strings, all inside it.
  static Status Check(std::span<const std::byte> bytes, int64_t count);

  int64_t size() const { return shape_.elements(); }
  std::string_view operator[](int64_t offset) const;
  std::string_view operator[](const Index& index) const { return (*this)[shape_.OffsetOf(index)]; }

 private:
  const char* data_;
  Shape shape_;
};

// Fills the buffer of a string tensor, one string after another.
class DARTER_API StringsWriter {
 public:
  // The buffer that `count` strings of `characters` in all need, or an error past 2 GiB.
  static Result<size_t> BytesFor(int64_t count, int64_t characters);

  StringsWriter(void* buffer, int64_t count);
  void Append(std::string_view text);
  // Lengthens the string that was appended last.
  void Extend(std::string_view text);

 private:
  char* data_;
  int32_t written_ = 0;
  int32_t end_;
};

}  // namespace darter
