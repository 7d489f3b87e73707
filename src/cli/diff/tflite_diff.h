#pragma once

#include "cli/diff/commands.h"
#include "toolkit/entry_point.h"

namespace darter::cli {

// Checks tflite_diff's flags against the model, and sets what they stand for in `options`.
Status ApplyTfliteDiff(const TfliteDiffOptions& flags, const EntryPoint& entry,
                       diff::Options& options);

// The lines that tflite_diff ends with.
void PrintErrorCounts(const diff::Report& report);

}  // namespace darter::cli
