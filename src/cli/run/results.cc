#include "cli/run/results.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "base/check.h"
#include "cli/files/npy.h"
#include "cli/run/detections.h"
#include "cli/run/mask.h"
#include "darter/packed_views.h"

namespace darter::cli {
namespace {

constexpr int64_t kMaxValuesShown = 16;

Json DescribeClass(int64_t index, const Labels& labels, const char* measure, double value) {
  Json entry = {{"index", index}};
  if (labels.contains(index)) entry["label"] = labels.at(index);
  entry[measure] = value;
  return entry;
}

// The positions of the `count` greatest values, greatest first, with NaN last.
std::vector<size_t> Greatest(const std::vector<double>& values, size_t count) {
  std::vector<size_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  count = std::min(count, order.size());
  std::ranges::partial_sort(order, order.begin() + count, {}, [&](size_t i) {
    return std::pair(std::isnan(values[i]) ? HUGE_VAL : -values[i], i);
  });
  order.resize(count);
  return order;
}

// They are NaN only if all the values are.
struct Extremes {
  double least = NAN;
  double greatest = NAN;
  int64_t greatest_at = 0;
};

Extremes ExtremesOf(const Tensor& tensor) {
  Extremes found;
  InPieces(tensor.elements(), [&](int64_t first, std::span<double> values) {
    ReadRealValues(tensor, first, values);
    for (int64_t i = 0; i < std::ssize(values); ++i) {
      if (std::isnan(values[i])) continue;
      if (!(values[i] >= found.least)) found.least = values[i];
      if (values[i] <= found.greatest) continue;
      found.greatest = values[i];
      found.greatest_at = first + i;
    }
  });
  return found;
}

Json Summary(const Tensor& tensor) {
  Json summary = Json::object();
  if (tensor.type == DType::kString) {
    const StringsView strings(tensor);
    for (int64_t i = 0; i < strings.size(); ++i) summary["values"].push_back(strings[i]);
  } else if (IsNumeric(tensor.type) && tensor.elements() > 0) {
    if (tensor.elements() <= kMaxValuesShown) summary["values"] = RealValues(tensor);
    const Extremes extremes = ExtremesOf(tensor);
    summary["min"] = extremes.least;
    summary["max"] = extremes.greatest;
    const Index where = tensor.shape.IndexAt(extremes.greatest_at);
    summary["argmax"] = where.span();
  }
  return summary;
}

class Describer {
 public:
  Describer(const Outcome& outcome, const LabelSource& labels, const ResultOptions& options)
      : outcome_(outcome), labels_(labels), options_(options) {}

  Result<Json> Describe(const Session& session) {
    Json result = {{"outputs", Json::array()}};
    const auto detector = Detector::Find(session.graph().subgraphs[session.entry.subgraph]);
    const bool detects = detector && options_.kind == OutputKind::kAuto && !outcome_.stacked;
    if (detects) {
      ASSIGN_OR_RETURN(result["detections"], Detections(*detector));
    }
    for (size_t i = 0; i < outcome_.outputs.size(); ++i) {
      const Tensor tensor = outcome_.outputs[i].tensor();
      Json output = {{"name", session.entry.outputs[i].name},
                     {"type", Name(tensor.type)},
                     {"shape", tensor.shape.span()}};
      output.update(Summary(tensor));
      if (!detects) RETURN_IF_ERROR(Interpret(i, tensor, output));
      RETURN_IF_ERROR(Save(fmt::format("output{}.npy", i),
                           [&](const std::string& path) { return WriteNpy(path, tensor); }));
      result["outputs"].push_back(std::move(output));
    }
    if (!interpreted_ && options_.kind != OutputKind::kTensor) {
      RETURN_IF_ERROR(misfit_);
      REQUIRE(options_.kind != OutputKind::kMask, "no output has the shape of a mask");
      REQUIRE(options_.kind != OutputKind::kClasses && options_.labels.empty(),
              "no output is a list of class scores");
    }
    if (!saved_.empty()) result["saved"] = saved_;
    return result;
  }

 private:
  template <typename Write>
  Status Save(std::string_view ending, Write write) {
    if (outcome_.save_as.empty()) return {};
    return write(saved_.emplace_back(fmt::format("{}.{}", outcome_.save_as, ending)));
  }

  Result<Json> Detections(const Detector& detector) {
    ASSIGN_OR_RETURN(const Labels labels, labels_.For(detector.classes, detector.class_count));
    const auto detections = ReadDetections(detector, outcome_.outputs, options_.threshold);
    Json list = Json::array();
    for (const Detection& detection : detections) {
      list.push_back(DescribeClass(detection.index, labels, "score", detection.score));
      list.back()["box"] = detection.box;
    }
    if (outcome_.picture != nullptr) {
      RETURN_IF_ERROR(Save("detections.png", [&](const std::string& path) {
        return WritePng(path, DrawDetections(outcome_.picture->original, detections, labels));
      }));
    }
    interpreted_ = true;
    return list;
  }

  // Of several outputs, only those with labels that fit are read as classes or masks.
  Status Interpret(size_t position, const Tensor& tensor, Json& output) {
    const bool labelled = labels_.IsPacked(position) || !options_.labels.empty();
    const bool automatic =
        options_.kind == OutputKind::kAuto && (labelled || outcome_.outputs.size() == 1);
    if (automatic || options_.kind == OutputKind::kClasses) AddTopClasses(position, tensor, output);
    if (outcome_.stacked || (!automatic && options_.kind != OutputKind::kMask)) return {};

    const Picture* const picture = outcome_.picture;
    const auto mask = Mask::From(tensor, picture != nullptr && picture->channels_first);
    if (!mask) return {};
    // Three channels without labels are more likely an image.
    const bool evident = picture != nullptr && mask->height == picture->height &&
                         mask->width == picture->width && (labelled || mask->channels != 3);
    return automatic && !evident ? Status() : AddMask(position, *mask, output);
  }

  std::optional<Labels> FittingLabels(size_t position, std::optional<int64_t> classes) {
    Result<Labels> labels = labels_.For(position, classes);
    if (!labels.ok()) {
      misfit_ = labels.status();
      return std::nullopt;
    }
    interpreted_ = true;
    return *std::move(labels);
  }

  // Scores are averaged over windows.
  void AddTopClasses(size_t position, const Tensor& tensor, Json& output) {
    const Shape shape = tensor.shape.slice(outcome_.stacked ? 1 : 0, tensor.rank());
    const int64_t classes = shape.elements();
    if (classes < 2 || std::ranges::max(shape) != classes ||
        !(IsFloat(tensor.type) || (IsNumeric(tensor.type) && !tensor.quantization.empty()))) {
      return;
    }
    const std::optional<Labels> labels = FittingLabels(position, classes);
    if (!labels) return;
    const std::vector<double> values = RealValues(tensor);
    const size_t windows = values.size() / classes;
    std::vector<double> scores(classes);
    for (size_t i = 0; i < values.size(); ++i) scores[i % classes] += values[i] / windows;
    for (const size_t index : Greatest(scores, options_.top)) {
      output["top"].push_back(DescribeClass(index, *labels, "score", scores[index]));
    }
  }

  Status AddMask(size_t position, const Mask& mask, Json& output) {
    const auto labels = FittingLabels(
        position, mask.channels > 1 ? std::optional<int64_t>(mask.channels) : std::nullopt);
    if (!labels) return {};
    std::vector<double> areas(256);
    for (const uint8_t index : mask.classes) ++areas[index];
    for (const size_t index : Greatest(areas, areas.size() - std::ranges::count(areas, 0))) {
      output["mask"].push_back(
          DescribeClass(index, *labels, "share", areas[index] / mask.classes.size()));
    }
    return Save(fmt::format("mask{}.png", position), [&](const std::string& path) {
      if (outcome_.picture == nullptr) return WriteMask(path, mask, mask.height, mask.width);
      const Image& image = outcome_.picture->original;
      return WriteMask(path, mask, image.height, image.width);
    });
  }

  const Outcome& outcome_;
  const LabelSource& labels_;
  const ResultOptions& options_;
  bool interpreted_ = false;
  Status misfit_;
  std::vector<std::string> saved_;
};

}  // namespace

Result<Json> DescribeOutcome(const Outcome& outcome, const Session& session,
                             const LabelSource& labels, const ResultOptions& options) {
  return Describer(outcome, labels, options).Describe(session);
}

}  // namespace darter::cli
