#pragma once

// Kernels are leaf functions of plain arguments. Each header here declares a table of them, and
// its namesake in simd/ defines that table once per instruction-set level.

#include "cpu/built_isas.h"
#include "cpu/isa.h"

#define DARTER_DECLARE_KERNELS_AT(isa, Table) \
  namespace isa {                             \
  extern const Table k##Table;                \
  }
#define DARTER_RETURN_KERNELS_AT(isa, Table) \
  case Isa::isa:                             \
    return isa::k##Table;

// Declares `const Table& TableAt(Isa)`, for a level from ChooseIsa.
#define DARTER_DECLARE_KERNELS(Table)                    \
  DARTER_BUILT_ISAS(DARTER_DECLARE_KERNELS_AT, Table)    \
  inline const Table& Table##At(Isa level) {             \
    switch (level) {                                     \
      DARTER_BUILT_ISAS(DARTER_RETURN_KERNELS_AT, Table) \
      default:                                           \
        __builtin_unreachable();                         \
    }                                                    \
  }
