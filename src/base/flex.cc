#include "base/flex.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "base/check.h"

namespace darter {
namespace {

enum Type : uint8_t {
  kNull = 0,
  kInt = 1,
  kUInt = 2,
  kFloat = 3,
  kKey = 4,
  kString = 5,
  kIndirectInt = 6,
  kIndirectFloat = 8,
  kMap = 9,
  kVector = 10,
  kVectorOfInt = 11,
  kVectorOfKey = 14,
  kVectorOfString = 15,
  kPairOfInt = 16,  // Then of uint and float; then the triples and the quadruples.
  kQuadrupleOfFloat = 24,
  kBlob = 25,
  kBool = 26,
  kVectorOfBool = 36,
};

bool IsWidth(uint64_t width) { return std::has_single_bit(width) && width <= 8; }
bool IsTuple(uint8_t type) { return type >= kPairOfInt && type <= kQuadrupleOfFloat; }
bool HasTypePerElement(uint8_t type) { return type == kMap || type == kVector; }

// Null unless all elements have one type.
int ElementType(uint8_t type) {
  if (IsTuple(type)) return kInt + ((type - kPairOfInt) % 3);
  if (type == kVectorOfString) return kKey;  // The width of their lengths is not recorded.
  if (type >= kVectorOfInt && type <= kVectorOfKey) return kInt + (type - kVectorOfInt);
  return type == kVectorOfBool ? kBool : kNull;
}

uint8_t Pack(int type, uint64_t width) {
  return static_cast<uint8_t>((type << 2) | std::countr_zero(width));
}

}  // namespace

FlexValue::FlexValue(std::span<const uint8_t> buffer, size_t slot, size_t slot_width,
                     uint8_t packed_type)
    : buffer_(buffer), position_(slot), width_(slot_width) {
  if (!Holds(slot, slot_width)) return;
  uint8_t type = packed_type >> 2;
  if (type > kFloat && type != kBool) {
    const uint64_t offset = Unsigned(slot, slot_width);
    if (offset > slot) return;
    position_ = slot - static_cast<size_t>(offset);
    width_ = size_t{1} << (packed_type & 3);
  }
  if (type >= kIndirectInt && type <= kIndirectFloat) {
    if (!Holds(position_, width_)) return;
    type -= kIndirectInt - kInt;
  }
  type_ = type;
}

FlexValue FlexValue::Root(std::span<const uint8_t> buffer) {
  const size_t width = buffer.empty() ? 0 : buffer.back();
  if (!IsWidth(width) || buffer.size() < width + 2) return {};
  return {buffer, buffer.size() - 2 - width, width, buffer[buffer.size() - 2]};
}

Result<FlexValue> FlexValue::Map(std::span<const uint8_t> buffer) {
  if (buffer.empty()) return FlexValue();
  const FlexValue root = Root(buffer);
  REQUIRE(root.type_ == kMap && root.position_ >= 3 * root.width_ && root.size() == root.Prefix(1),
          "the {} bytes of options are not a FlexBuffers map", buffer.size());
  return root;
}

bool FlexValue::Holds(size_t position, uint64_t bytes) const {
  return position <= buffer_.size() && bytes <= buffer_.size() - position;
}

uint64_t FlexValue::Unsigned(size_t position, size_t width) const {
  uint64_t value = 0;
  std::memcpy(&value, buffer_.data() + position, width);
  return value;
}

uint64_t FlexValue::Prefix(size_t words) const {
  return position_ >= words * width_ ? Unsigned(position_ - (words * width_), width_) : 0;
}

int64_t FlexValue::Int64(int64_t fallback) const {
  constexpr int64_t kMax = std::numeric_limits<int64_t>::max();
  if (type_ == kInt) {
    const size_t unused_bits = 64 - (8 * width_);
    return static_cast<int64_t>(Unsigned(position_, width_) << unused_bits) >> unused_bits;
  }
  if (type_ == kUInt || type_ == kBool) {
    return static_cast<int64_t>(std::min<uint64_t>(Unsigned(position_, width_), kMax));
  }
  if (type_ != kFloat) return fallback;
  const double real = Double(std::numeric_limits<double>::quiet_NaN());
  if (std::isnan(real)) return fallback;
  return real >= 0x1p63 ? kMax : static_cast<int64_t>(std::max(real, -0x1p63));
}

int32_t FlexValue::Int32(int32_t fallback) const {
  using Limits = std::numeric_limits<int32_t>;
  return static_cast<int32_t>(std::clamp<int64_t>(Int64(fallback), Limits::min(), Limits::max()));
}

double FlexValue::Double(double fallback) const {
  if (type_ == kInt) return static_cast<double>(Int64());
  if (type_ == kUInt || type_ == kBool) return static_cast<double>(Unsigned(position_, width_));
  if (type_ != kFloat || width_ < sizeof(float)) return fallback;
  const uint64_t bits = Unsigned(position_, width_);
  return width_ == sizeof(float) ? std::bit_cast<float>(static_cast<uint32_t>(bits))
                                 : std::bit_cast<double>(bits);
}

std::string_view FlexValue::String(std::string_view fallback) const {
  if (type_ != kKey && type_ != kString && type_ != kBlob) return fallback;
  const std::string_view rest(reinterpret_cast<const char*>(buffer_.data()) + position_,
                              buffer_.size() - position_);
  const uint64_t length = type_ == kKey ? rest.find('\0') : Prefix(1);
  return length <= rest.size() ? rest.substr(0, static_cast<size_t>(length)) : fallback;
}

size_t FlexValue::size() const {
  if (!HasTypePerElement(type_) && ElementType(type_) == kNull) return 0;
  const uint64_t count = IsTuple(type_) ? 2 + ((type_ - kPairOfInt) / 3) : Prefix(1);
  const size_t element_bytes = width_ + (HasTypePerElement(type_) ? 1 : 0);
  return count <= (buffer_.size() - position_) / element_bytes ? static_cast<size_t>(count) : 0;
}

FlexValue FlexValue::at(size_t position) const {
  const size_t count = size();
  if (position >= count) return {};
  const uint8_t packed_type = HasTypePerElement(type_)
                                  ? buffer_[position_ + (count * width_) + position]
                                  : Pack(ElementType(type_), 1);
  return {buffer_, position_ + (position * width_), width_, packed_type};
}

FlexValue FlexValue::operator[](std::string_view key) const {
  if (type_ != kMap || position_ < 3 * width_ || !IsWidth(Prefix(2))) return {};
  const FlexValue keys(buffer_, position_ - (3 * width_), width_, Pack(kVectorOfKey, Prefix(2)));
  size_t first = 0;
  size_t last = keys.size();
  while (first < last) {
    const size_t middle = first + ((last - first) / 2);
    const int order = keys.at(middle).String().compare(key);
    if (order == 0) return at(middle);
    if (order < 0) {
      first = middle + 1;
    } else {
      last = middle;
    }
  }
  return {};
}

}  // namespace darter
