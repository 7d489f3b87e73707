#pragma once

#include <string_view>
#include <vector>

#include "darter/export.h"
#include "darter/status.h"

namespace darter {

// The instruction-set levels that this build has and this CPU runs, slowest first.
DARTER_API std::vector<std::string_view> AvailableIsas();

// Multiply-adds per second of one core, with operands in registers.
struct PeakRates {
  double float32 = 0;
  double int8 = 0;
};

// Takes some tens of milliseconds. `isa` is as in InterpreterOptions.
DARTER_API Result<PeakRates> MeasurePeakRates(std::string_view isa = {});

}  // namespace darter
