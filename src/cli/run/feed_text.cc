#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "base/check.h"
#include "cli/run/feed.h"
#include "toolkit/text.h"

namespace darter::cli {
namespace {

// The first extent that the model leaves open grows to fit the strings.
Result<Feed> FeedStrings(std::span<const std::string_view> strings, const InputSpec& input) {
  Shape shape = input.tensor().shape;
  const Shape open = input.port.OpenShape();
  const auto* const axis = std::ranges::find(open, -1);
  if (axis != open.end()) {
    int32_t& extent = shape[axis - open.begin()] = 1;
    extent = static_cast<int32_t>(std::ssize(strings) / std::max<int64_t>(shape.elements(), 1));
  }
  REQUIRE(shape.elements() == std::ssize(strings), "it has {} strings, but {}", strings.size(),
          input.Takes());
  ASSIGN_OR_RETURN(Array array, FromStrings([&](int64_t i) { return strings[i]; }, shape));
  return Feed{std::move(array)};
}

}  // namespace

Result<Feed> FeedString(std::string_view bytes, const InputSpec& input) {
  return FeedStrings({&bytes, 1}, input);
}

Result<Feed> FeedText(std::string_view text, const InputSpec& input) {
  REQUIRE(text.find('\0') == std::string_view::npos,
          "it is not UTF-8 text, and {} (name other bytes *.raw)", input.Takes());
  std::vector<std::string_view> lines = LinesOf(text);
  while (!lines.empty() && Trimmed(lines.back()).empty()) lines.pop_back();
  REQUIRE(!lines.empty(), "the file has no text");
  const bool takes_one =
      std::ranges::all_of(input.port.OpenShape(), [](int32_t extent) { return extent == 1; });
  if (takes_one) return FeedString(fmt::format("{}", fmt::join(lines, "\n")), input);
  return FeedStrings(lines, input);
}

}  // namespace darter::cli
