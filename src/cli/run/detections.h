#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "cli/files/image.h"
#include "cli/run/labels.h"
#include "darter/graph.h"
#include "toolkit/array.h"

namespace darter::cli {

// The positions of the outputs that come from a TFLite_Detection_PostProcess node.
struct Detector {
  size_t boxes = 0;
  size_t classes = 0;
  size_t scores = 0;
  size_t count = 0;
  int64_t class_count = 0;

  static std::optional<Detector> Find(const Subgraph& subgraph);
};

struct Detection {
  int64_t index = 0;
  double score = 0;
  std::array<double, 4> box{};  // Left, top, right and bottom, as shares of the image.
};

// Those that score at least `threshold`, best first.
std::vector<Detection> ReadDetections(const Detector& detector, std::span<const Array> outputs,
                                      double threshold);

Image DrawDetections(Image image, std::span<const Detection> detections, const Labels& labels);

}  // namespace darter::cli
