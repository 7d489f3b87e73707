#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/commands.h"
#include "cli/metadata.h"
#include "cli/run/labels.h"

namespace darter::cli {

// The labels of each output: those of the user's file, or else those that are packed in the model.
class LabelSource {
 public:
  static Result<LabelSource> Open(const RunOptions& options, const ModelMetadata& metadata);

  bool IsPacked(size_t output) const { return !packed_[output].empty(); }
  // Empty when there are none. Fails when the user's are not those of so many classes.
  Result<Labels> For(size_t output, std::optional<int64_t> classes) const;

 private:
  const ResultOptions* options_ = nullptr;
  std::string users_;
  std::vector<std::string> packed_;
};

}  // namespace darter::cli
