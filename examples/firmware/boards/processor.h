#pragma once

// What board.cc and the file of each processor give each other.

#include <cstdint>

// From sections.ld.
extern "C" uint32_t data_in_flash[], data_start[], data_end[], bss_end[], stack_limit[],
    stack_top[];

namespace board {

// The processor calls the first when it has a stack.
extern "C" void Start();
extern "C" void OnFault();

uintptr_t Semihost(uintptr_t call, const void* argument);
// The caller's.
uint32_t* StackPointer();

}  // namespace board
