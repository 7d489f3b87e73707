#include "cli/run/labels.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/check.h"
#include "toolkit/text.h"

namespace darter::cli {
namespace {

Labels ByLine(const std::vector<std::string_view>& lines, bool count_empty_lines) {
  Labels labels;
  int64_t index = 0;
  for (const std::string_view line : lines) {
    if (!line.empty()) labels[index] = line;
    if (!line.empty() || count_empty_lines) ++index;
  }
  return labels;
}

// Lines such as "0 cat", "0: cat" or "0,cat", whose indices differ and start at 0 or 1. Empty for
// any other file, such as one of speed limits.
Labels ByPrefix(const std::vector<std::string_view>& lines) {
  Labels labels;
  for (const std::string_view line : lines) {
    if (line.empty()) continue;
    const size_t digits = std::min(line.find_first_not_of("0123456789"), line.size());
    const size_t name = line.find_first_not_of(" \t:,;.)", digits);
    const auto index = ParseInteger<int32_t>(line.substr(0, digits));
    const std::string_view separator = line.substr(digits, name - digits);
    if (!index || separator.empty() || separator == "." || name == std::string_view::npos ||
        !labels.emplace(*index, line.substr(name)).second) {
      return {};
    }
  }
  return labels.contains(0) || labels.contains(1) ? labels : Labels();
}

int64_t ClassesNamed(const Labels& labels) {
  return labels.empty() ? 0 : labels.rbegin()->first + 1;
}

Labels Shifted(const Labels& labels, int offset) {
  Labels shifted;
  for (const auto& [index, name] : labels) shifted[index - offset] = name;
  return shifted;
}

}  // namespace

std::string NameOf(const Labels& labels, int64_t index) {
  const auto found = labels.find(index);
  return found != labels.end() ? found->second : "";
}

Result<Labels> ParseLabels(std::string_view text, std::optional<int64_t> classes,
                           std::optional<int> offset) {
  REQUIRE(text.find('\0') == std::string_view::npos, "the labels must be saved as UTF-8 text");
  std::vector<std::string_view> lines = LinesOf(text);
  std::ranges::transform(lines, lines.begin(), Trimmed);
  const Labels prefixed = ByPrefix(lines);
  const Labels likeliest = prefixed.empty() ? ByLine(lines, true) : prefixed;
  REQUIRE(!likeliest.empty(), "there are no labels in it");
  if (offset || !classes) return Shifted(likeliest, offset.value_or(0));

  const Labels counted_from_one = prefixed.contains(0) ? Labels() : Shifted(prefixed, 1);
  for (const Labels& reading : {likeliest, counted_from_one, ByLine(lines, false)}) {
    if (!reading.empty() && ClassesNamed(reading) == *classes) return reading;
  }
  return Invalid(
      "it names {} classes and the model has {}, so say with --label-offset which label class 0 "
      "takes (1 skips a first line, -1 leaves class 0 unnamed)",
      ClassesNamed(likeliest), *classes);
}

}  // namespace darter::cli
