#pragma once

#include <charconv>
#include <optional>
#include <string_view>
#include <vector>

namespace darter::inline toolkit {

std::string_view Trimmed(std::string_view text);

// Keeps empty pieces, but for one at the end.
std::vector<std::string_view> Split(std::string_view text, char separator);

std::string_view WithoutByteOrderMark(std::string_view text);

// The lines of a text file, without a byte-order mark or the ending of any system.
std::vector<std::string_view> LinesOf(std::string_view text);

// The whole of `text` must be the number.
template <typename T>
std::optional<T> ParseInteger(std::string_view text) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace darter::inline toolkit
