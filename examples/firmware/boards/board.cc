#include "board.h"

#include <algorithm>
#include <initializer_list>

#include "boards/processor.h"

namespace board {
namespace {

enum class Call : uint8_t {
  kOpen = 1,
  kClose,
  kPutChar,
  kWrite = 5,
  kRead,
  kSeek = 10,
  kExit = 32
};

uintptr_t CallHost(Call call, const void* argument) {
  return Semihost(static_cast<uintptr_t>(call), argument);
}

uintptr_t CallHost(Call call, std::initializer_list<uintptr_t> arguments) {
  return CallHost(call, arguments.begin());
}

uintptr_t AddressOf(const void* data) { return reinterpret_cast<uintptr_t>(data); }

[[noreturn]] void Exit(uintptr_t status) {
  constexpr uintptr_t kApplicationExit = 0x20026;
  while (true) CallHost(Call::kExit, {kApplicationExit, status});
}

}  // namespace

void Start() {
  std::copy_n(data_in_flash, data_end - data_start, data_start);
  std::fill(data_end, bss_end, 0);
  Main();
  Exit(0);
}

void OnFault() { Check({darter::StatusCode::kInvalid, "the processor took a fault"}); }

void Print(std::string_view text) {
  for (const char& c : text) CallHost(Call::kPutChar, &c);
}

void Print(uint64_t number) {
  if (number >= 10) Print(number / 10);
  const char digit = static_cast<char>('0' + number % 10);
  Print({&digit, 1});
}

void Check(const darter::Status& status) {
  if (status.ok()) return;
  Print(status.message());
  Print("\n");
  Exit(1);
}

File::File(std::string_view stem, std::string_view extension, Mode mode) {
  char name[128] = {};
  const size_t size = stem.size() + extension.size();
  if (size >= sizeof(name)) Check({darter::StatusCode::kIo, "a file's name is too long"});
  std::ranges::copy(extension, std::ranges::copy(stem, name).out);
  handle_ = CallHost(Call::kOpen, {AddressOf(name), static_cast<uintptr_t>(mode), size});
  if (handle_ != UINTPTR_MAX) return;
  Print({name, size});
  Check({darter::StatusCode::kIo, " cannot be opened"});
}

File::~File() { CallHost(Call::kClose, {handle_}); }

bool File::Read(std::span<std::byte> bytes) const {
  return CallHost(Call::kRead, {handle_, AddressOf(bytes.data()), bytes.size()}) == 0;
}

void File::Write(std::span<const std::byte> bytes) const {
  CallHost(Call::kWrite, {handle_, AddressOf(bytes.data()), bytes.size()});
}

void File::Seek(size_t position) const { CallHost(Call::kSeek, {handle_, position}); }

size_t StackOf(void (*work)(void*), void* argument) {
  constexpr uint32_t kPaint = 0x5AC35AC3;
  const volatile uint32_t* top = StackPointer();
  volatile uint32_t* word = stack_limit;
  while (word != top) *word++ = kPaint;
  work(argument);
  for (word = stack_limit; word != top && *word == kPaint;) ++word;
  return (top - word) * sizeof(uint32_t);
}

}  // namespace board
