#include "board.h"

#include <algorithm>
#include <initializer_list>

// From mps2.ld.
extern "C" uint32_t data_in_flash[], data_start[], data_end[], bss_end[], stack_limit[],
    stack_top[];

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
  register uintptr_t r0 asm("r0") = static_cast<uintptr_t>(call);
  register const void* r1 asm("r1") = argument;
  asm volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
  return r0;
}

uintptr_t CallHost(Call call, std::initializer_list<uintptr_t> arguments) {
  return CallHost(call, arguments.begin());
}

uintptr_t AddressOf(const void* data) { return reinterpret_cast<uintptr_t>(data); }

[[noreturn]] void Exit(uintptr_t status) {
  constexpr uintptr_t kApplicationExit = 0x20026;
  while (true) CallHost(Call::kExit, {kApplicationExit, status});
}

volatile uint32_t& Register(uintptr_t address) {
  return *reinterpret_cast<volatile uint32_t*>(address);
}
constexpr uintptr_t kCoprocessorAccess = 0xE000ED88;
constexpr uintptr_t kTimerControl = 0x40000000;  // It counts down at 25 MHz.
constexpr uintptr_t kTimerValue = 0x40000004;
constexpr uintptr_t kTimerReload = 0x40000008;

void OnReset() {
  Register(kCoprocessorAccess) = 0xF << 20;  // Turns on the floating-point unit.
  asm volatile("dsb\nisb" ::: "memory");
  std::copy_n(data_in_flash, data_end - data_start, data_start);
  std::fill(data_end, bss_end, 0);
  Register(kTimerReload) = UINT32_MAX;
  Register(kTimerValue) = UINT32_MAX;
  Register(kTimerControl) = 1;
  Main();
  Exit(0);
}

void OnFault() { Check({darter::StatusCode::kInvalid, "the processor took a fault"}); }

struct Vectors {
  const void* stack;
  void (*handlers[3])();
};
[[gnu::used, gnu::section(".vectors")]] constexpr Vectors kVectors = {stack_top,
                                                                      {OnReset, OnFault, OnFault}};

}  // namespace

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

uint64_t Instructions() { return uint64_t{UINT32_MAX - Register(kTimerValue)} * 40; }

size_t StackOf(void (*work)(void*), void* argument) {
  constexpr uint32_t kPaint = 0x5AC35AC3;
  volatile uint32_t* top = nullptr;
  asm volatile("mov %0, sp" : "=r"(top));
  volatile uint32_t* word = stack_limit;
  while (word != top) *word++ = kPaint;
  work(argument);
  for (word = stack_limit; word != top && *word == kPaint;) ++word;
  return (top - word) * sizeof(uint32_t);
}

}  // namespace board
