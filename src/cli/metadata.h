#pragma once

// The TFLITE_METADATA record, which says what a model's inputs and outputs mean.

#include <cstdint>
#include <string_view>
#include <vector>

#include "darter/graph.h"
#include "darter/status.h"

namespace darter::cli {

// value = (pixel - mean) / std, with one figure for all channels or one for each.
struct Normalization {
  std::vector<double> mean{};
  std::vector<double> std{};
};

struct PortMetadata {
  std::string_view description{};
  Normalization normalization{};
  int64_t sample_rate = 0;
  std::string_view labels_file{};  // In the zip archive at the end of the model's file.
};

// All of it is empty where the model has none. The text belongs to the graph.
struct ModelMetadata {
  std::string_view name{};
  std::string_view description{};
  std::string_view version{};
  std::string_view author{};
  std::string_view license{};
  // One for each input and output of the subgraph.
  std::vector<PortMetadata> inputs{};
  std::vector<PortMetadata> outputs{};
};

Result<ModelMetadata> ReadMetadata(const Graph& graph, int32_t subgraph);

}  // namespace darter::cli
