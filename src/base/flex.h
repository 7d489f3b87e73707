#pragma once

// Reads FlexBuffers, the usual encoding of custom options and composite attributes. Every read is
// checked against the buffer, and what is missing or malformed is null.
//
//   ASSIGN_OR_RETURN(const FlexValue options, FlexValue::Map(custom_options));
//   const int32_t stride = options["stride"].Int32(1);

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "darter/status.h"

namespace darter {

class FlexValue {
 public:
  FlexValue() = default;

  // The value at the root of `buffer`, which must outlive it.
  static FlexValue Root(std::span<const uint8_t> buffer);
  // The map at the root of `buffer`, which must outlive it. No bytes make an empty map.
  static Result<FlexValue> Map(std::span<const uint8_t> buffer);

  bool is_null() const { return type_ == 0; }

  // Integers, reals and bools convert to each other, saturating. All else gives the fallback.
  int64_t Int64(int64_t fallback = 0) const;
  int32_t Int32(int32_t fallback = 0) const;
  double Double(double fallback = 0) const;
  float Float(float fallback = 0) const { return static_cast<float>(Double(fallback)); }
  bool Bool(bool fallback = false) const { return Double(fallback ? 1 : 0) != 0; }
  // The bytes of a string, key or blob.
  std::string_view String(std::string_view fallback = {}) const;

  // The elements of a vector, or the values of a map in the order of their keys.
  size_t size() const;
  FlexValue at(size_t position) const;
  FlexValue operator[](std::string_view key) const;

 private:
  // The value stored in the `slot_width` bytes at `slot`: in place, or as an offset backwards.
  FlexValue(std::span<const uint8_t> buffer, size_t slot, size_t slot_width, uint8_t packed_type);

  bool Holds(size_t position, uint64_t bytes) const;
  uint64_t Unsigned(size_t position, size_t width) const;
  // The word that is `words` before the contents: a length, or where a map keeps its keys.
  uint64_t Prefix(size_t words) const;

  std::span<const uint8_t> buffer_;
  size_t position_ = 0;
  size_t width_ = 1;
  uint8_t type_ = 0;
};

}  // namespace darter
