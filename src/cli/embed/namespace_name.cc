#include "cli/embed/namespace_name.h"

#include <algorithm>
#include <cctype>
#include <string>

#include "base/check.h"

namespace darter::cli {
namespace {

// The keywords of C++, and two names that every program has. Each is between spaces.
constexpr std::string_view kReserved =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t "
    "char16_t char32_t class co_await co_return co_yield compl concept const const_cast "
    "consteval constexpr constinit continue contract_assert decltype default delete do double "
    "dynamic_cast else enum explicit export extern false float for friend goto if inline int "
    "long main mutable namespace new noexcept not not_eq nullptr operator or or_eq private "
    "protected public register reinterpret_cast requires return short signed sizeof static "
    "static_assert static_cast std struct switch template this thread_local throw true try "
    "typedef typeid typename typeof union unsigned using virtual void volatile wchar_t while xor "
    "xor_eq ";

bool IsIdentifier(std::string_view name) {
  return !name.empty() && std::isalpha(static_cast<unsigned char>(name[0])) != 0 &&
         std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) || c == '_'; });
}

}  // namespace

Status CheckNamespaceName(std::string_view name) {
  REQUIRE(IsIdentifier(name),
          "--name must be a letter followed by letters, digits and underscores, not '{}'", name);
  REQUIRE(kReserved.find(' ' + std::string(name) + ' ') == std::string_view::npos,
          "--name must be free to name a namespace, but C++ reserves '{}'", name);
  return {};
}

}  // namespace darter::cli
