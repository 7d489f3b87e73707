#include "cli/run/detections.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <ranges>

#include "base/flex.h"
#include "cli/run/drawing.h"

namespace darter::cli {
namespace {

// The position of the output that holds `tensor`, perhaps after changes of quantization.
std::optional<size_t> OutputOf(const Subgraph& subgraph, int32_t tensor) {
  for (const Node& node : subgraph.nodes) {
    if ((node.code == OpCode::kQuantize || node.code == OpCode::kDequantize) &&
        node.inputs.size() == 1 && node.outputs.size() == 1 && node.inputs[0] == tensor) {
      tensor = node.outputs[0];
    }
  }
  const auto found = std::ranges::find(subgraph.outputs, tensor);
  if (found == subgraph.outputs.end()) return std::nullopt;
  return found - subgraph.outputs.begin();
}

// Also turns NaN into `low`.
double Within(double value, double low, double high) {
  return value > low ? std::min(value, high) : low;
}

}  // namespace

std::optional<Detector> Detector::Find(const Subgraph& subgraph) {
  const auto node =
      std::ranges::find(subgraph.nodes, "TFLite_Detection_PostProcess", &Node::custom_name);
  if (node == subgraph.nodes.end() || node->outputs.size() != 4) return std::nullopt;
  const auto boxes = OutputOf(subgraph, node->outputs[0]);
  const auto classes = OutputOf(subgraph, node->outputs[1]);
  const auto scores = OutputOf(subgraph, node->outputs[2]);
  const auto count = OutputOf(subgraph, node->outputs[3]);
  const Result<FlexValue> options = FlexValue::Map(node->custom_options);
  if (!boxes || !classes || !scores || !count || !options.ok()) return std::nullopt;
  return Detector{*boxes, *classes, *scores, *count, (*options)["num_classes"].Int64()};
}

std::vector<Detection> ReadDetections(const Detector& detector, std::span<const Array> outputs,
                                      double threshold) {
  const std::vector<double> boxes = RealValues(outputs[detector.boxes].tensor());
  const std::vector<double> classes = RealValues(outputs[detector.classes].tensor());
  const std::vector<double> scores = RealValues(outputs[detector.scores].tensor());
  const std::vector<double> count = RealValues(outputs[detector.count].tensor());
  const size_t room = std::min({boxes.size() / 4, classes.size(), scores.size()});
  std::vector<Detection> detections;
  for (size_t i = 0; i < room && !count.empty() && i < count[0]; ++i) {
    if (!(scores[i] >= threshold)) continue;
    // Stored as top, left, bottom, right.
    const auto edge = [&](int which) { return Within(boxes[4 * i + which], 0, 1); };
    detections.push_back({static_cast<int64_t>(Within(classes[i], 0, detector.class_count)),
                          scores[i],
                          {edge(1), edge(0), edge(3), edge(2)}});
  }
  std::ranges::stable_sort(detections, std::greater(), &Detection::score);
  return detections;
}

Image DrawDetections(Image image, std::span<const Detection> detections, const Labels& labels) {
  const auto x = [&](double share) { return static_cast<int32_t>(share * image.width); };
  const auto y = [&](double share) { return static_cast<int32_t>(share * image.height); };
  for (const auto& [index, score, box] : std::views::reverse(detections)) {
    const std::string name = NameOf(labels, index);
    DrawBox(image, {x(box[0]), y(box[1]), x(box[2]), y(box[3])},
            fmt::format("{} {:.2f}", name.empty() ? std::to_string(index) : name, score),
            ColourOfClass(index));
  }
  return image;
}

}  // namespace darter::cli
