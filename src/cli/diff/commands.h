#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/commands.h"
#include "darter/diff.h"

namespace darter::cli {

// In the notation of tflite_diff's flags.
struct TfliteDiffOptions {
  std::string tensorflow_model;
  std::string reference_model;
  std::string delegate;
  std::optional<std::string> input_names;
  std::optional<std::string> input_types;
  std::optional<std::string> input_shapes;
  std::optional<std::string> output_names;
};

struct DiffOptions {
  diff::Options comparison;
  std::vector<std::string> inputs;
  InputOptions input;
  std::vector<std::string> shapes;
  std::optional<TfliteDiffOptions> tflite_diff;
  std::string page;
  bool json = false;
};

struct TestOptions {
  std::vector<std::string> specs;
  diff::ReplayOptions replay;
  std::string junit;
};

// These return whether all agreed.
Result<bool> Diff(const DiffOptions& options);
Result<bool> Test(const TestOptions& options);

}  // namespace darter::cli
