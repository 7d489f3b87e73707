#pragma once

// Says what the outputs of a run mean: classes, detections, masks or plain tensors.

#include <string>
#include <vector>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/run/feed.h"
#include "cli/run/label_source.h"
#include "cli/session.h"
#include "toolkit/array.h"

namespace darter::cli {

struct Outcome {
  std::vector<Array> outputs{};
  bool stacked = false;              // Whether outputs have a first axis of audio windows.
  const Picture* picture = nullptr;  // The first input that was an image.
  std::string save_as{};             // How the paths of saved files start; empty for none.
};

// Also saves the files that `outcome` asks for.
Result<Json> DescribeOutcome(const Outcome& outcome, const Session& session,
                             const LabelSource& labels, const ResultOptions& options);

// Takes what DescribeOutcome gave.
void PrintOutcome(const Json& result);

}  // namespace darter::cli
