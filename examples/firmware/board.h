#pragma once

// One of QEMU's boards. The console and the files are the host's, through semihosting.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "darter/status.h"

// The program, which the board runs after a reset.
void Main();

namespace board {

void Print(std::string_view text);
void Print(uint64_t number);
// Prints the message of a failure, and stops the board.
void Check(const darter::Status& status);

class File {
 public:
  enum class Mode : uint8_t { kRead = 1, kWrite = 5 };

  // Stops the board if the file cannot be opened. Its name is `stem` followed by `extension`.
  File(std::string_view stem, std::string_view extension, Mode mode = Mode::kRead);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  // False if the file ends first.
  bool Read(std::span<std::byte> bytes) const;
  void Write(std::span<const std::byte> bytes) const;
  void Seek(size_t position) const;

 private:
  uintptr_t handle_;
};

// Since the reset, to within 40. Needs QEMU's `-icount shift=0`.
uint64_t Instructions();

// Runs work(), and gives the most stack that it used.
size_t StackOf(void (*work)(void*), void* argument);

}  // namespace board
