// The TFLITE_METADATA record of a model.

#include "cli/metadata.h"

#include <string>

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const darter::Graph graph{
      .subgraphs = {{.inputs = {0, 1}, .outputs = {2, 3}}},
      .metadata = {{"TFLITE_METADATA", std::as_bytes(std::span(data, size))}}};
  const darter::Result<darter::cli::ModelMetadata> metadata = darter::cli::ReadMetadata(graph, 0);
  if (!metadata.ok()) return 0;
  // Copying the text shows whether it lies within the record.
  std::string text;
  text.append(metadata->name).append(metadata->description).append(metadata->version);
  text.append(metadata->author).append(metadata->license);
  for (const auto* ports : {&metadata->inputs, &metadata->outputs}) {
    for (const auto& port : *ports) text.append(port.description).append(port.labels_file);
  }
  return 0;
}
