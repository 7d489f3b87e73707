// The Cortex-M4 of Arm's MPS2 board, and the Cortex-M55 of its MPS3.

#include "board.h"
#include "boards/processor.h"

namespace board {
namespace {

constexpr bool kMps3 = __ARM_ARCH >= 8;
constexpr uintptr_t kCoprocessorAccess = 0xE000ED88;
constexpr uintptr_t kCounter = kMps3 ? 0x59302018 : 0x40028018;
constexpr uint32_t kCounterMegahertz = kMps3 ? 20 : 25;

volatile uint32_t& Register(uintptr_t address) {
  return *reinterpret_cast<volatile uint32_t*>(address);
}

void OnReset() {
  Register(kCoprocessorAccess) = 0xF << 20;  // Turns on the floating-point unit.
  asm volatile("dsb\nisb" ::: "memory");
  Start();
}

struct Vectors {
  const void* stack;
  void (*handlers[3])();
};
[[gnu::used, gnu::section(".boot")]] constexpr Vectors kVectors = {stack_top,
                                                                   {OnReset, OnFault, OnFault}};

}  // namespace

uintptr_t Semihost(uintptr_t call, const void* argument) {
  register uintptr_t r0 asm("r0") = call;
  register const void* r1 asm("r1") = argument;
  asm volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
  return r0;
}

[[gnu::naked]] uint32_t* StackPointer() { asm("mov r0, sp\nbx lr"); }

// An instruction takes a nanosecond.
uint64_t Instructions() { return uint64_t{Register(kCounter)} * 1000 / kCounterMegahertz; }

}  // namespace board
