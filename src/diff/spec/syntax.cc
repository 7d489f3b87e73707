#include "diff/spec/syntax.h"

#include <algorithm>
#include <cctype>

#include "base/check.h"
#include "toolkit/text.h"

namespace darter::diff {
namespace {

constexpr int kMaxDepth = 16;

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  // The fields up to the end of `block`, or of the text if that is null.
  Result<std::vector<Field>> Fields(const Field* block, int depth) {
    REQUIRE(depth < kMaxDepth, "line {}: blocks are nested too deeply", line_);
    std::vector<Field> fields;
    while (SkipSpace()) {
      if (Take('}')) {
        REQUIRE(block != nullptr, "line {}: '}}' closes nothing", line_);
        return fields;
      }
      Field& field = fields.emplace_back(Field{.line = line_});
      ASSIGN_OR_RETURN(field.name, Word("a name"));
      REQUIRE(IsName(field.name), "line {}: '{}' is not the name of a field", field.line,
              field.name.substr(0, 40));
      Take(':');
      field.is_block = Take('{');
      if (field.is_block) {
        ASSIGN_OR_RETURN(field.fields, Fields(&field, depth + 1));
      } else {
        ASSIGN_OR_RETURN(field.value, Word("a value"));
      }
    }
    REQUIRE(block == nullptr, "line {}: the block '{}' is never closed", block->line, block->name);
    return fields;
  }

 private:
  static bool IsName(std::string_view word) {
    return !word.empty() && std::ranges::all_of(word, [](unsigned char c) {
      return std::isalnum(c) != 0 || c == '_';
    });
  }

  std::string_view Advance(size_t count) {
    const std::string_view passed = rest_.substr(0, count);
    for (size_t i = 0; i < passed.size(); ++i) {
      line_ += passed[i] == '\n' || (passed[i] == '\r' && rest_.substr(i + 1, 1) != "\n") ? 1 : 0;
    }
    rest_.remove_prefix(passed.size());
    return passed;
  }

  // Returns whether any text is left.
  bool SkipSpace() {
    Advance(rest_.find_first_not_of(" \t\r\n"));
    while (rest_.starts_with('#')) {
      Advance(rest_.find_first_of("\r\n"));
      Advance(rest_.find_first_not_of(" \t\r\n"));
    }
    return !rest_.empty();
  }

  bool Take(char mark) { return SkipSpace() && rest_[0] == mark && !Advance(1).empty(); }

  Result<std::string_view> Word(std::string_view role) {
    const int line = line_;
    REQUIRE(SkipSpace(), "line {}: the text ends where {} should be", line, role);
    if (Take('"')) {
      const size_t end = rest_.find('"');
      REQUIRE(end != std::string_view::npos, "line {}: a quotation is never closed", line_);
      return Advance(end + 1).substr(0, end);
    }
    const std::string_view word = Advance(rest_.find_first_of(" \t\r\n{}:\""));
    REQUIRE(!word.empty(), "line {}: '{}' stands where {} should be", line_, rest_.substr(0, 1),
            role);
    return word;
  }

  std::string_view rest_;
  int line_ = 1;
};

}  // namespace

Result<std::vector<Field>> ParseFields(std::string_view text) {
  REQUIRE(text.find('\0') == std::string_view::npos,
          "it is not a test spec in UTF-8, since it has zero bytes");
  return Parser(WithoutByteOrderMark(text)).Fields(nullptr, 0);
}

}  // namespace darter::diff
