#pragma once

// Runs a model in two ways, and finds the node at which they part. Link darter::diff.
// docs/diff.md describes the sides, the tolerances and the method.
//
//   Result<diff::Report> report = diff::Compare({.model = "model.tflite", .subject = "litert"});
//   if (report.ok() && !report->agrees()) puts(diff::Verdict(*report).c_str());

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "darter/export.h"
#include "darter/status.h"
#include "darter/tensor.h"

namespace darter::diff {

// What is not set has the default of the rule.
struct Tolerance {
  enum class Rule : uint8_t {
    kByType,    // Integers exact; floats within 1e-4 of the tensor's peak, plus 1e-3 of the value.
    kTestSpec,  // LiteRT's test driver: 1%, or 1e-4 near zero, or 4 quantization steps.
  };
  Rule rule = Rule::kByType;
  std::optional<double> absolute{};
  std::optional<double> relative{};
  std::optional<double> steps{};  // Of a quantized value.
};

struct Mismatch {
  int run = 0;
  Index index{};
  std::string expected{};
  std::string actual{};
};

// How the subject's tensor differs from the reference's, over one or more runs. Quantized values
// count in real units.
struct DARTER_API Difference {
  static constexpr size_t kMaxExamples = 5;

  int64_t elements = 0;
  int64_t mismatches = 0;  // Elements out of tolerance, the next two among them.
  int64_t nans = 0;        // Where only one side has NaN.
  int64_t infinities = 0;
  std::string layout{};  // How the shapes or types differ, if they do.
  double worst_absolute = 0;
  double worst_relative = 0;
  std::optional<double> worst_steps{};
  std::vector<Mismatch> examples{};

  // Sums over the finite elements.
  double expected_squared = 0;
  double actual_squared = 0;
  double error_squared = 0;
  double product = 0;

  bool agrees() const { return mismatches == 0 && layout.empty(); }
  double cosine() const;
  // Infinite where there is no error.
  double snr_db() const;
  void Add(const Difference& other);
};

struct OutputDifference {
  std::string name{};
  std::string type{};  // With its shape.
  Difference difference{};
};

struct Pass {
  std::string name{};
  int runs = 0;
  int failed_runs = 0;
  std::vector<OutputDifference> outputs{};
};

// The largest error in each cell of a grid over two axes of a tensor.
struct HeatMap {
  Shape shape{};
  int row_axis = -1;  // Negative when there is just one row.
  int column_axis = -1;
  int rows = 0;
  int columns = 0;
  std::vector<double> cells{};
};

struct Layer {
  int32_t subgraph = 0;
  int32_t node = 0;
  std::string op{};
  std::string name{};      // Of its first output.
  Difference added{};      // When the node is given the reference's inputs.
  Difference inherited{};  // Of its inputs, in the subject's own run.
  Difference total{};      // Of its outputs, in that run.
  double saturated = 0;    // The share of the reference's values past the quantized range.
  HeatMap heat{};          // Of `added`, if that does not agree.
};

struct Divergence {
  Layer layer{};
  // The nodes that must run together for it to show; the last is the layer's.
  std::vector<int32_t> nodes{};
  int run = 0;  // How many runs on the same interpreter come before it.
};

struct DARTER_API Report {
  std::string model{};
  std::string reference{};
  std::string subject{};
  std::vector<Pass> passes{};
  std::vector<Layer> layers{};  // In execution order.
  std::optional<Divergence> first_divergence{};
  // Whether all that is out of tolerance was traced to float rounding that the model amplifies.
  bool only_rounding = false;
  std::vector<std::string> notes{};

  bool outputs_agree() const;
  bool agrees() const { return only_rounding || (outputs_agree() && !first_divergence); }
};

struct SideOptions {
  double timeout_seconds = 120;    // For each load and each run.
  std::string python = "python3";  // One that has LiteRT or TensorFlow, for those sides.
  int threads = 1;
  std::vector<std::pair<std::string, std::string>> delegate_options{};
};

struct Options {
  std::string model{};
  std::string reference = "reference";
  std::string subject = "cpu";
  std::string signature{};  // Empty means the main subgraph.

  // For each run, a tensor for each input, in the subgraph's order. Without any, they are random.
  std::vector<std::vector<Tensor>> inputs{};
  int runs = 3;  // In each pass.
  uint64_t seed = 0;
  std::vector<Shape> shapes{};  // None, or one for each input.
  std::optional<std::pair<double, double>> range{};

  // None, or what a TensorFlow model calls each input and output. An output without a name is not
  // compared.
  std::vector<std::string> tensorflow_inputs{};
  std::vector<std::string> tensorflow_outputs{};

  Tolerance tolerance{};
  bool locate = true;
  std::string record{};      // A test spec to write, with the reference's outputs.
  std::string reproducer{};  // A folder for the smallest model and spec that show the fault.
  SideOptions sides{};
};

// Fails when it could not compare. Each side runs in a child process.
DARTER_API Result<Report> Compare(const Options& options);

// One or two sentences.
DARTER_API std::string Verdict(const Report& report);
DARTER_API std::string ToJson(const Report& report);
DARTER_API std::string ToHtml(const Report& report);

struct ReplayOptions {
  std::string subject = "cpu";
  std::string model{};    // In place of those that the spec loads.
  Tolerance tolerance{};  // What is set here overrides the spec.
  SideOptions sides{};
};

// One `invoke` block.
struct Invocation {
  std::string id{};
  int line = 0;
  std::vector<OutputDifference> failures{};
};

// Fails for a spec that is malformed, cannot run, or expects nothing.
DARTER_API Result<std::vector<Invocation>> Replay(const std::string& spec,
                                                  const ReplayOptions& options = {});

}  // namespace darter::diff
