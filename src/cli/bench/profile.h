#pragma once

#include <span>
#include <string>

#include "cli/console.h"
#include "darter/cpu.h"
#include "darter/interpreter.h"

namespace darter::cli {

// What the step is, without its timing.
Json DescribeStep(const StepProfile& step);
// "3-7,9" for such a step, after "2:" if it is in subgraph 2.
std::string NodesOfStep(const Json& step);

// The mean time and speed of each step over `runs` runs. `peak` is that of all threads together,
// or zero if there is none to compare with.
Json DescribeProfile(std::span<const StepProfile> steps, int64_t runs, const PeakRates& peak);

// Both take what DescribeProfile gave.
void PrintProfile(const Json& profile);
// The mean run, in Chrome's trace event format, with a track per subgraph.
std::string ChromeTrace(const Json& profile);

}  // namespace darter::cli
