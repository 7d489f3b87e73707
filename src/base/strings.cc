#include <cstring>
#include <limits>

#include "base/check.h"
#include "darter/packed_views.h"

namespace darter {
namespace {

constexpr int64_t kWord = sizeof(int32_t);

int64_t HeaderBytes(int64_t count) { return (count + 2) * kWord; }

int32_t Word(const void* data, int64_t index) {
  int32_t word = 0;
  std::memcpy(&word, static_cast<const char*>(data) + index * kWord, kWord);
  return word;
}

void SetWord(char* data, int64_t index, int32_t word) {
  std::memcpy(data + index * kWord, &word, kWord);
}

}  // namespace

Status StringsView::Check(std::span<const std::byte> bytes, int64_t count) {
  const auto size = static_cast<int64_t>(bytes.size());
  if (count == 0 && size == 0) return {};
  REQUIRE(size >= HeaderBytes(count) && Word(bytes.data(), 0) == count,
          "a buffer of {} bytes does not hold {} strings", size, count);
  int64_t previous = HeaderBytes(count);
  for (int64_t i = 0; i <= count; ++i) {
    const int32_t offset = Word(bytes.data(), i + 1);
    REQUIRE(offset >= previous && offset <= size,
            "string offset {} is out of order or outside its buffer of {} bytes", offset, size);
    previous = offset;
  }
  return {};
}

std::string_view StringsView::operator[](int64_t offset) const {
  return {data_ + Word(data_, offset + 1), data_ + Word(data_, offset + 2)};
}

Result<size_t> StringsWriter::BytesFor(int64_t count, int64_t characters) {
  const int64_t bytes = HeaderBytes(count) + characters;
  if (bytes > std::numeric_limits<int32_t>::max()) {
    return Fail(StatusCode::kOutOfMemory, "a string tensor of {} bytes is past the limit of 2 GiB",
                bytes);
  }
  return static_cast<size_t>(bytes);
}

StringsWriter::StringsWriter(void* buffer, int64_t count)
    : data_(static_cast<char*>(buffer)), end_(static_cast<int32_t>(HeaderBytes(count))) {
  SetWord(data_, 0, static_cast<int32_t>(count));
  SetWord(data_, 1, end_);
}

void StringsWriter::Append(std::string_view text) {
  ++written_;
  Extend(text);
}

void StringsWriter::Extend(std::string_view text) {
  end_ += static_cast<int32_t>(text.copy(data_ + end_, text.size()));
  SetWord(data_, written_ + 1, end_);
}

}  // namespace darter
