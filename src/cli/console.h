#pragma once

#include <fmt/base.h>

#include <cstdio>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace darter::cli {

using Json = nlohmann::ordered_json;

// Names and labels come from files, so control characters are shown as '?' and never reach the
// terminal.
void WriteLine(std::FILE* stream, fmt::string_view format, fmt::format_args arguments);

template <typename... Arguments>
void PrintLine(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  WriteLine(stdout, format.str, fmt::make_format_args(arguments...));
}

// On one line, in ASCII.
std::string Serialized(const Json& value);
void PrintJson(const Json& value);

// An error or a warning, on the standard error stream.
void Complain(std::string_view message);

}  // namespace darter::cli
