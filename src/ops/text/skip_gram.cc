// SKIP_GRAM lists the n-grams of a sentence, with up to a given number of words skipped between
// neighbours. A gram comes after all the longer ones that start with it.

#include <algorithm>
#include <string_view>

#include "darter/packed_views.h"
#include "ops/operands.h"

namespace darter::ops {
namespace {

constexpr std::string_view kSpaces = " \t\n\v\f\r";

template <typename Visitor>
void ForEachWord(std::string_view text, Visitor visit) {
  for (size_t start = text.find_first_not_of(kSpaces); start != std::string_view::npos;) {
    const size_t end = std::min(text.find_first_of(kSpaces, start), text.size());
    visit(std::string_view(text.data() + start, end - start));
    start = text.find_first_not_of(kSpaces, end);
  }
}

// Calls visit(word numbers, characters of the gram), until that returns false. `gram` has room for
// the longest.
template <typename Visitor>
void ForEachGram(std::span<const std::string_view> words, const SkipGramOptions& options,
                 int64_t* gram, Visitor visit) {
  if (std::ssize(words) < options.ngram_size) return;
  int64_t size = 0;
  int64_t characters = -1;  // No space comes before the first word.
  int64_t candidate = 0;
  while (true) {
    const int64_t still_needed = options.include_all_ngrams ? 1 : options.ngram_size - size;
    if (size < options.ngram_size && candidate + still_needed <= std::ssize(words) &&
        (size == 0 || candidate - gram[size - 1] - 1 <= options.max_skip_size)) {
      characters += std::ssize(words[candidate]) + 1;
      gram[size++] = candidate++;
      continue;
    }
    if (size == 0) return;
    const bool wanted = options.include_all_ngrams || size == options.ngram_size;
    if (wanted && !visit(std::span<const int64_t>(gram, size), characters)) return;
    characters -= std::ssize(words[gram[--size]]) + 1;
    candidate = gram[size] + 1;
  }
}

Status Prepare(OpContext& node) {
  const auto options = node.options<SkipGramOptions>();
  REQUIRE(options.ngram_size > 0 && options.max_skip_size >= 0,
          "ngram_size {} must be positive, and max_skip_size {} not negative", options.ngram_size,
          options.max_skip_size);
  return RequireType(node.output(0), DType::kString, "the output");
}

Status Eval(OpContext& node) {
  const auto options = node.options<SkipGramOptions>();
  const StringsView sentences(node.input(0));
  REQUIRE(sentences.size() > 0, "the input must hold a sentence, not have shape {}",
          node.input(0).shape);
  size_t word_count = 0;
  ForEachWord(sentences[0], [&](std::string_view /*word*/) { ++word_count; });
  RETURN_IF_ERROR(node.RequestScratch(word_count * (sizeof(int64_t) + sizeof(std::string_view))));
  auto* gram = node.scratch<int64_t>();
  const std::span words(reinterpret_cast<std::string_view*>(gram + word_count), word_count);
  ForEachWord(sentences[0],
              [next = words.begin()](std::string_view word) mutable { *next++ = word; });

  int32_t count = 0;
  int64_t characters = 0;
  ForEachGram(words, options, gram, [&](auto /*numbers*/, int64_t length) {
    characters += length;
    return StringsWriter::BytesFor(++count, characters).ok();
  });
  ASSIGN_OR_RETURN(const size_t bytes, StringsWriter::BytesFor(count, characters));
  RETURN_IF_ERROR(node.SetShapeAndBytes(0, {count}, bytes));
  StringsWriter writer(node.output(0).data, count);
  ForEachGram(words, options, gram, [&](auto numbers, int64_t /*length*/) {
    writer.Append(words[numbers[0]]);
    for (const int64_t number : numbers.subspan(1)) {
      writer.Extend(" ");
      writer.Extend(words[number]);
    }
    return true;
  });
  return {};
}

}  // namespace

extern const Operator kSkipGram = {.code = OpCode::kSkipGram,
                                   .types = {DType::kString},
                                   .traits = {OpTrait::kSizedInEval},
                                   .prepare = Prepare,
                                   .eval = Eval};

}  // namespace darter::ops
