#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/run/feed.h"

namespace darter::cli {

// The files of one run: one for each input of the model, or one .npz archive for all.
using Job = std::vector<std::string>;

// With a single input, each file, alone or in a folder, is a job. So is each .npz archive.
Result<std::vector<Job>> PlanJobs(std::span<const std::string> words, const EntryPoint& entry);

// One feed for each input.
Result<std::vector<Feed>> ReadJob(const Job& job, const EntryPoint& entry,
                                  const ModelMetadata& metadata, const InputOptions& options);

}  // namespace darter::cli
