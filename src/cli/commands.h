#pragma once

// What each command is asked to do. Only main.cc knows how flags are spelled.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "darter/delegate.h"
#include "darter/status.h"

namespace darter::cli {

struct SessionOptions {
  std::string model;
  std::string signature;
  bool reference = false;
  int threads = 1;
  std::string isa;
  std::vector<std::string> plugins;
  std::vector<PluginOptions> plugin_options;  // Of the first plugins, in their order.
  DelegationOptions delegation;
  bool require_full_delegation = false;
};

// How a file becomes an input tensor, where the model does not say.
struct InputOptions {
  std::vector<double> pixel_range;  // What black and white become.
  std::vector<double> mean;
  std::vector<double> std;
  bool bgr = false;
  bool antialias = true;
  int sample_rate = 0;
  int hop = 0;
  bool reshape = false;
};

enum class OutputKind : uint8_t { kAuto, kClasses, kMask, kTensor };

struct ResultOptions {
  OutputKind kind = OutputKind::kAuto;
  std::string labels;
  std::optional<int> label_offset;
  int top = 5;
  double threshold = 0.4;
  std::string folder;
};

struct RunOptions {
  SessionOptions session;
  std::vector<std::string> inputs;
  InputOptions input;
  ResultOptions result;
  bool json = false;
};

// Runs go on until both minimums are reached.
struct Repetition {
  int min_runs = 0;
  double min_seconds = 0;
};

// In the notation of benchmark_model's --input_layer flags.
struct BenchInputs {
  std::vector<std::string> names;
  std::vector<std::string> shapes;
  std::vector<std::string> ranges;
  std::vector<std::string> files;
};

struct BenchOptions {
  SessionOptions session;
  BenchInputs inputs;
  Repetition warmup{1, 0.5};
  Repetition timed{50, 1};
  double max_seconds = 150;
  double delay_seconds = 0;
  double runs_per_second = 0;
  bool dry_run = false;
  bool list_signatures = false;
  bool profile = false;
  std::string trace_file;
  std::string outputs_file;
  bool json = false;
};

struct InspectOptions {
  SessionOptions session;
  bool json = false;
};

struct EmbedOptions {
  std::string model;
  std::string target = "host";
  std::string folder;
  std::string name = "model";
  bool json = false;
};

Status Run(const RunOptions& options);
Status Bench(const BenchOptions& options);
Status Inspect(const InspectOptions& options);
Status Embed(const EmbedOptions& options);

}  // namespace darter::cli
