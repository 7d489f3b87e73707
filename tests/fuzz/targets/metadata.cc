// The TFLITE_METADATA record of a model. The same bytes also go to the command's other readers that
// no library stands behind: those of labels, .npy arrays, BMP images and Exif blocks.

#include "cli/metadata.h"

#include <cstdlib>
#include <string>

#include "cli/files/image.h"
#include "cli/files/npy.h"
#include "cli/run/labels.h"
#include "darter/packed_views.h"

namespace darter::cli {
namespace {

void TryMetadata(std::span<const std::byte> record) {
  const Graph graph{.subgraphs = {{.inputs = {0, 1}, .outputs = {2, 3}}},
                    .metadata = {{"TFLITE_METADATA", record}}};
  const Result<ModelMetadata> metadata = ReadMetadata(graph, 0);
  if (!metadata.ok()) return;
  // Copying the text shows whether it lies within the record.
  std::string text;
  text.append(metadata->name).append(metadata->description).append(metadata->version);
  text.append(metadata->author).append(metadata->license);
  for (const auto* ports : {&metadata->inputs, &metadata->outputs}) {
    for (const auto& port : *ports) text.append(port.description).append(port.labels_file);
  }
}

void TryArray(std::string_view bytes) {
  const Result<Array> array = DecodeNpy(std::string(bytes));
  if (!array.ok()) return;
  const Tensor tensor = array->tensor();
  const bool whole = tensor.type == DType::kString
                         ? StringsView::Check(tensor.raw(), tensor.elements()).ok()
                         : tensor.bytes == *ByteSize(tensor.type, tensor.shape);
  if (!whole) std::abort();
}

}  // namespace
}  // namespace darter::cli

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace cli = darter::cli;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  cli::TryMetadata(std::as_bytes(std::span(bytes)));
  cli::TryArray(bytes);
  static_cast<void>(cli::ParseLabels(bytes, 3, std::nullopt));
  if (bytes.starts_with("BM")) static_cast<void>(cli::DecodeBmp(bytes));
  if (bytes.starts_with("MM") || bytes.starts_with("II")) {
    cli::Upright(*cli::Image::Black(3, 2), bytes);
  }
  return 0;
}
