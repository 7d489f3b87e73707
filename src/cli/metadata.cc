#include "cli/metadata.h"

#include <algorithm>

#include "base/check.h"
#include "format/flat_table.h"

namespace darter::cli {
namespace {

// The slots of the fields that are read, by table.
namespace model {
enum { kName, kDescription, kVersion, kSubgraphs, kAuthor, kLicense };
}
namespace subgraph {
enum { kInputs = 2, kOutputs };
}
namespace tensor {
enum { kDescription = 1, kContent = 3, kProcessUnits, kFiles = 6 };
}
namespace file {
enum { kName, kType = 2 };
}
namespace normalization {
enum { kMean, kStd };
}
namespace audio {
enum { kSampleRate };
}

constexpr uint8_t kAudioContent = 4;
constexpr uint8_t kNormalizationUnit = 1;
constexpr uint8_t kAxisLabels = 2;
constexpr uint8_t kValueLabels = 3;

// The member of the union that starts `table`, if it is of this kind.
FlatTable Member(const FlatTable& table, uint8_t kind) {
  return table.Scalar<uint8_t>(0) == kind ? table.Table(1) : FlatTable();
}

std::vector<double> Floats(const FlatTable& table, int slot) {
  const std::span<const std::byte> bytes = table.Vector(slot, sizeof(float));
  std::vector<float> values(bytes.size() / sizeof(float));
  std::ranges::copy(bytes, std::as_writable_bytes(std::span(values)).begin());
  return {values.begin(), values.end()};
}

PortMetadata ReadPort(const FlatTable& table) {
  PortMetadata port{.description = table.String(tensor::kDescription)};
  port.sample_rate =
      Member(table.Table(tensor::kContent), kAudioContent).Scalar<uint32_t>(audio::kSampleRate);
  const FlatTables units = table.Tables(tensor::kProcessUnits);
  for (size_t i = 0; i < units.size(); ++i) {
    if (const FlatTable unit = Member(units[i], kNormalizationUnit); unit.present()) {
      port.normalization = {Floats(unit, normalization::kMean), Floats(unit, normalization::kStd)};
    }
  }
  // Later files of labels are translations.
  const FlatTables files = table.Tables(tensor::kFiles);
  for (size_t i = 0; i < files.size() && port.labels_file.empty(); ++i) {
    const auto type = files[i].Scalar<uint8_t>(file::kType);
    if (type == kAxisLabels || type == kValueLabels)
      port.labels_file = files[i].String(file::kName);
  }
  return port;
}

std::vector<PortMetadata> ReadPorts(const FlatTables& tables, size_t count) {
  std::vector<PortMetadata> ports(count);
  for (size_t i = 0; i < std::min(count, tables.size()); ++i) ports[i] = ReadPort(tables[i]);
  return ports;
}

}  // namespace

Result<ModelMetadata> ReadMetadata(const Graph& graph, int32_t subgraph) {
  const auto record = std::ranges::find(graph.metadata, "TFLITE_METADATA", &Metadata::name);
  const bool present = record != graph.metadata.end();
  FlatBuffer buffer(present ? record->bytes : std::span<const std::byte>());
  REQUIRE(!present || buffer.HasIdentifier("M001"), "the model's metadata is of an unknown kind");
  const FlatTable root = present ? buffer.root() : FlatTable();
  const FlatTables subgraphs = root.Tables(model::kSubgraphs);
  const FlatTable ports =
      static_cast<size_t>(subgraph) < subgraphs.size() ? subgraphs[subgraph] : FlatTable();
  ModelMetadata metadata{
      root.String(model::kName),
      root.String(model::kDescription),
      root.String(model::kVersion),
      root.String(model::kAuthor),
      root.String(model::kLicense),
      ReadPorts(ports.Tables(subgraph::kInputs), graph.subgraphs[subgraph].inputs.size()),
      ReadPorts(ports.Tables(subgraph::kOutputs), graph.subgraphs[subgraph].outputs.size())};
  REQUIRE(buffer.status().ok(), "the model's metadata {}", buffer.status().message());
  return metadata;
}

}  // namespace darter::cli
