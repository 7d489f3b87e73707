#include "diff/spec/numbers.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <utility>

#include "base/check.h"
#include "darter/packed_views.h"
#include "toolkit/text.h"

namespace darter::diff {
namespace {

bool IsComplex(DType type) { return type == DType::kComplex64 || type == DType::kComplex128; }

// The hexadecimal digits of the tensor's whole buffer.
Result<Array> ParseStrings(std::string_view text) {
  std::string bytes(text.size() / 2, '\0');
  for (size_t i = 0; i < text.size(); i += 2) {
    uint8_t byte = 0;
    REQUIRE(i + 1 < text.size() &&
                std::from_chars(&text[i], &text[i] + 2, byte, 16).ptr == &text[i] + 2,
            "strings must be pairs of hexadecimal digits");
    bytes[i / 2] = static_cast<char>(byte);
  }
  int32_t count = 0;
  std::memcpy(&count, bytes.data(), std::min(bytes.size(), sizeof(count)));
  return Checked(DType::kString, {std::max(count, 0)}, std::move(bytes));
}

// "1+2j" becomes "1" and "+2".
Result<std::vector<std::string_view>> Parts(std::span<const std::string_view> words) {
  std::vector<std::string_view> parts;
  for (const std::string_view word : words) {
    size_t sign = word.find_last_of("+-");
    if (sign != std::string_view::npos && sign > 1 && (word[sign - 1] | 0x20) == 'e') {
      sign = word.find_last_of("+-", sign - 1);
    }
    REQUIRE(word.ends_with('j') && sign != std::string_view::npos, "'{}' is not like 1+2j", word);
    parts.push_back(word.substr(0, sign));
    parts.push_back(word.substr(sign, word.size() - 1 - sign));
  }
  return parts;
}

template <typename T>
Result<std::string> WideIntegers(std::span<const std::string_view> words) {
  std::string bytes;
  for (const std::string_view word : words) {
    const std::optional<T> value = ParseInteger<T>(word);
    REQUIRE(value.has_value(), "'{}' is not a value of {}", word, kDTypeOf<T>);
    bytes.append(reinterpret_cast<const char*>(&*value), sizeof(T));
  }
  return bytes;
}

Result<std::string> Numbers(std::span<const std::string_view> words, DType type) {
  if (type == DType::kInt64) return WideIntegers<int64_t>(words);
  if (type == DType::kUInt64) return WideIntegers<uint64_t>(words);
  std::vector<double> values;
  for (const std::string_view word : words) {
    const bool spelled = type == DType::kBool && (word == "true" || word == "false");
    ASSIGN_OR_RETURN(values.emplace_back(),
                     spelled ? Result<double>(word == "true") : ParseReal(word));
  }
  Array array = FromRealValues(values, type, {static_cast<int32_t>(values.size())});
  if (!IsFloat(type)) {
    const std::vector<double> stored = RealValues(array.tensor());
    for (size_t i = 0; i < values.size(); ++i) {
      REQUIRE(stored[i] == values[i] && (type != DType::kBool || stored[i] <= 1),
              "'{}' is not a value of {}", words[i], type);
    }
  }
  return std::move(array.bytes);
}

}  // namespace

Result<double> ParseReal(std::string_view text) {
  double value = 0;
  const char* const end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data() + (text.starts_with('+') ? 1 : 0), end, value);
  REQUIRE(parsed.ec == std::errc() && parsed.ptr == end, "'{}' is not a number",
          text.substr(0, 40));
  return value;
}

Result<Array> ParseValues(std::string_view text, DType type) {
  REQUIRE(HasValues(type), "a {} has no values", type);
  if (type == DType::kString) return ParseStrings(Trimmed(text));
  std::vector<std::string_view> words = Split(Trimmed(text), ',');
  for (std::string_view& word : words) word = Trimmed(word);
  Array array{type, {static_cast<int32_t>(words.size())}};
  if (IsComplex(type)) {
    ASSIGN_OR_RETURN(words, Parts(words));
  }
  ASSIGN_OR_RETURN(array.bytes, Numbers(words, AsNumbers({type, {0}}).type));
  if (BitsOf(type) >= 8) return array;
  const std::string unpacked = array.bytes;
  array.bytes.assign(*ByteSize(type, array.shape), '\0');
  SubByteView packed(array.tensor());
  for (int64_t i = 0; i < std::ssize(words); ++i) {
    packed.Set(i, static_cast<int8_t>(unpacked[i]));
    REQUIRE(packed[i] == static_cast<int8_t>(unpacked[i]), "'{}' is not a value of {}", words[i],
            type);
  }
  return array;
}

std::string FormatValues(const Array& array) {
  std::string text;
  if (array.type == DType::kString) {
    for (const char byte : array.bytes) text += fmt::format("{:02x}", static_cast<uint8_t>(byte));
    return text;
  }
  const Array numbers = AsNumbers(array);
  for (int64_t i = 0; i < numbers.shape.elements(); ++i) {
    const std::string number = StoredText(numbers, i);
    if (IsComplex(array.type) && i % 2 == 1) {
      text += (number.starts_with('-') ? "" : "+") + number + "j";
    } else {
      text += (i > 0 ? "," : "") + number;
    }
  }
  return text;
}

}  // namespace darter::diff
