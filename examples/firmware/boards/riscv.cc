// The 32-bit RISC-V processor of QEMU's `virt` board, with no boot loader.

#include "board.h"
#include "boards/processor.h"

asm(R"(
  .option arch, +zicsr
  .pushsection .boot, "ax"
  .globl _start
_start:
  la sp, stack_top
  la t0, 1f
  csrw mtvec, t0
  tail Start
  .balign 4
1:
  tail OnFault
  .popsection
)");

namespace board {

uintptr_t Semihost(uintptr_t call, const void* argument) {
  register uintptr_t a0 asm("a0") = call;
  register const void* a1 asm("a1") = argument;
  // The host knows the call by these three instructions, at full length and in one page.
  asm volatile(R"(
    .balign 16
    .option push
    .option norvc
    slli zero, zero, 31
    ebreak
    srai zero, zero, 7
    .option pop
  )"
               : "+r"(a0)
               : "r"(a1)
               : "memory");
  return a0;
}

[[gnu::naked]] uint32_t* StackPointer() { asm("mv a0, sp\nret"); }

uint64_t Instructions() {
  while (true) {
    uint32_t high = 0;
    uint32_t low = 0;
    uint32_t high_after = 0;
    asm volatile("csrr %0, minstreth\ncsrr %1, minstret\ncsrr %2, minstreth"
                 : "=r"(high), "=r"(low), "=r"(high_after));
    if (high == high_after) return uint64_t{high} << 32 | low;
  }
}

}  // namespace board
