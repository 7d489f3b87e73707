#include "cli/console.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>
#include <string>

namespace darter::cli {

void WriteLine(std::FILE* stream, fmt::string_view format, fmt::format_args arguments) {
  std::string line = fmt::vformat(format, arguments);
  std::ranges::replace_if(line, [](unsigned char c) { return std::iscntrl(c) != 0; }, '?');
  fmt::println(stream, "{}", line);
}

std::string Serialized(const Json& value) {
  return value.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

void PrintJson(const Json& value) { fmt::println("{}", Serialized(value)); }

void Complain(std::string_view message) {
  std::fflush(stdout);
  WriteLine(stderr, "darter: {}", fmt::make_format_args(message));
}

}  // namespace darter::cli
