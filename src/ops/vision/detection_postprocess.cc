// TFLite_Detection_PostProcess turns an SSD's box offsets and class scores into detections.
//
// Anchors are taken best first until the outputs are full, so only their best scores are computed
// for all of them: classes are ranked, and boxes decoded, for the few that are taken.

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/flex.h"
#include "ops/activation.h"
#include "ops/operands.h"
#include "ops/vision/boxes.h"

namespace darter::ops {
namespace {

using InputTypes = TypeList<float, uint8_t, int8_t>;

enum Input : uint8_t { kOffsets, kScores, kAnchors };
enum Output : uint8_t { kBoxes, kClasses, kBestScores, kCount };

struct Params {
  int32_t max_detections;
  int32_t classes_per_detection;
  int32_t detections_per_class;
  int32_t classes;
  bool per_class;  // Boxes suppress only those of their own class.
  float score_threshold;
  float overlap_threshold;
  float offset_scales[4];  // y, x, height, width
};

constexpr int32_t kNoClass = -1;

// Equal scores go in the order of class, then anchor. So one whose class is yet to be found comes
// first, in time to be put back in its proper place.
struct Candidate {
  float score;
  int32_t label;
  int32_t anchor;

  friend bool operator<(const Candidate& a, const Candidate& b) {
    if (a.score != b.score) return a.score < b.score;
    return a.label != b.label ? a.label > b.label : a.anchor > b.anchor;
  }
};

Result<Params> ReadOptions(std::span<const uint8_t> bytes) {
  ASSIGN_OR_RETURN(const FlexValue map, FlexValue::Map(bytes));
  const Params params{.max_detections = map["max_detections"].Int32(),
                      .classes_per_detection = map["max_classes_per_detection"].Int32(),
                      .detections_per_class = map["detections_per_class"].Int32(100),
                      .classes = map["num_classes"].Int32(),
                      .per_class = map["use_regular_nms"].Bool(),
                      .score_threshold = map["nms_score_threshold"].Float(),
                      .overlap_threshold = map["nms_iou_threshold"].Float(),
                      .offset_scales = {map["y_scale"].Float(), map["x_scale"].Float(),
                                        map["h_scale"].Float(), map["w_scale"].Float()}};
  REQUIRE(params.classes > 0 && params.classes_per_detection > 0,
          "num_classes {} and max_classes_per_detection {} must be positive", params.classes,
          params.classes_per_detection);
  REQUIRE(!params.per_class || params.detections_per_class > 0,
          "detections_per_class {} must be positive", params.detections_per_class);
  REQUIRE(params.overlap_threshold > 0 && params.overlap_threshold <= 1,
          "nms_iou_threshold {} must be above 0 and at most 1", params.overlap_threshold);
  return params;
}

Status RequireReals(const Tensor& tensor, int rank, const char* role) {
  RETURN_IF_ERROR(RequireRank(tensor, rank, role));
  REQUIRE(InputTypes::kSet.contains(tensor.type), "{} must be float32, uint8 or int8, not {}", role,
          tensor.type);
  return tensor.type == DType::kFloat32 ? Status() : RequirePerTensorQuantization(tensor, role);
}

Status Prepare(OpContext& node) {
  ASSIGN_OR_RETURN(const Params params, ReadOptions(node.custom_options()));
  const Tensor& offsets = node.input(kOffsets);
  const Tensor& scores = node.input(kScores);
  RETURN_IF_ERROR(RequireReals(offsets, 3, "the box encodings"));
  RETURN_IF_ERROR(RequireReals(scores, 3, "the scores"));
  RETURN_IF_ERROR(RequireReals(node.input(kAnchors), 2, "the anchors"));
  const int32_t anchors = offsets.dim(1);
  REQUIRE(offsets.dim(0) == 1 && offsets.dim(2) >= 4,
          "box encodings {} must be one batch of at least four numbers per anchor", offsets.shape);
  RETURN_IF_ERROR(RequireShape(node.input(kAnchors), {anchors, 4}, "the anchors"));
  const int32_t background = scores.dim(2) - params.classes;
  REQUIRE(scores.dim(0) == 1 && scores.dim(1) == anchors && (background == 0 || background == 1),
          "scores {} must be one batch of {} anchors by {} classes, or one more for the background",
          scores.shape, anchors, params.classes);
  ASSIGN_OR_RETURN(const int32_t slots,
                   CheckedExtent(int64_t{params.max_detections} * params.classes_per_detection));
  const Shape shapes[] = {{1, slots, 4}, {1, slots}, {1, slots}, {1}};
  for (int i = 0; i < node.num_outputs(); ++i) {
    RETURN_IF_ERROR(RequireType(node.output(i), DType::kFloat32, "each output"));
    RETURN_IF_ERROR(node.SetShape(i, shapes[i]));
  }
  RETURN_IF_ERROR(node.SetParams(params));
  return node.RequestScratch(anchors * sizeof(Candidate));
}

template <typename T>
float ToReal(T value, const Quantization& quantization) {
  if constexpr (std::is_same_v<T, float>) {
    return value;
  } else {
    return static_cast<float>(value - quantization.zero_point()) * quantization.scale();
  }
}

float RealAt(const Tensor& tensor, int64_t offset) {
  if (tensor.type == DType::kFloat32) return tensor.flat<float>()[offset];
  return tensor.type == DType::kUInt8 ? ToReal(tensor.flat<uint8_t>()[offset], tensor.quantization)
                                      : ToReal(tensor.flat<int8_t>()[offset], tensor.quantization);
}

Box DecodeBox(const OpContext& node, int64_t anchor) {
  const Tensor& offsets = node.input(kOffsets);
  const auto offset = [&](int i) {
    return double{RealAt(offsets, anchor * offsets.dim(2) + i)} /
           node.params<Params>().offset_scales[i];
  };
  float centre[2];
  float half[2];
  for (int axis = 0; axis < 2; ++axis) {
    const double anchor_centre = RealAt(node.input(kAnchors), anchor * 4 + axis);
    const double anchor_size = RealAt(node.input(kAnchors), anchor * 4 + 2 + axis);
    centre[axis] = static_cast<float>(offset(axis) * anchor_size + anchor_centre);
    half[axis] = static_cast<float>(0.5 * std::exp(offset(2 + axis)) * anchor_size);
  }
  return {centre[0] - half[0], centre[1] - half[1], centre[0] + half[0], centre[1] + half[1]};
}

// Skips NaN. Independent lanes, the last group of which overlaps, let compilers use vectors.
template <typename T>
T Largest(std::span<const T> values) {
  constexpr size_t kLanes = 16;
  using Limits = std::numeric_limits<T>;
  T largest = Limits::has_infinity ? -Limits::infinity() : Limits::min();
  T lanes[kLanes];
  if (values.size() > kLanes) {
    std::fill_n(lanes, kLanes, largest);
    for (size_t at = 0; at < values.size(); at += kLanes) {
      const T* group = &values[std::min(at, values.size() - kLanes)];
      for (size_t i = 0; i < kLanes; ++i) lanes[i] = std::max(lanes[i], group[i]);
    }
    for (const T lane : lanes) largest = std::max(largest, lane);
    return largest;
  }
  for (const T value : values) largest = std::max(largest, value);
  return largest;
}

template <typename T>
class Scores {
 public:
  Scores(const Tensor& tensor, int32_t classes) : tensor_(tensor), classes_(classes) {}

  // Fills `candidates` with the anchors whose best score passes, and gives their end.
  Candidate* Passing(float threshold, Candidate* candidates) const {
    for (int32_t anchor = 0; anchor < tensor_.dim(1); ++anchor) {
      const float score = ToReal(Largest(Of(anchor)), tensor_.quantization);
      if (score >= threshold) *candidates++ = {score, kNoClass, anchor};
    }
    return candidates;
  }

  // The next class of the same anchor; kNoClass if there is none.
  Candidate After(const Candidate& previous) const {
    const std::span<const T> row = Of(previous.anchor);
    Candidate best = {-std::numeric_limits<float>::infinity(), kNoClass, previous.anchor};
    for (int32_t label = 0; label < classes_; ++label) {
      const float score = ToReal(row[label], tensor_.quantization);
      const bool later =
          score < previous.score || (score == previous.score && label > previous.label);
      if (later && (best.label == kNoClass || score > best.score)) {
        best = {score, label, best.anchor};
      }
    }
    return best;
  }

 private:
  std::span<const T> Of(int64_t anchor) const {
    return {static_cast<const T*>(tensor_.data) + (anchor + 1) * tensor_.dim(2) - classes_,
            static_cast<size_t>(classes_)};
  }

  const Tensor& tensor_;
  int32_t classes_;
};

// The outputs, which also serve as the list of boxes that later ones must not overlap.
class Detections {
 public:
  explicit Detections(const OpContext& node)
      : boxes_(node.output(kBoxes).flat<float>()),
        classes_(node.output(kClasses).flat<float>()),
        scores_(node.output(kBestScores).flat<float>()) {
    for (const std::span<float> output : {boxes_, classes_, scores_}) std::ranges::fill(output, 0);
  }

  Box box(int64_t slot) const { return Box::At(&boxes_[4 * slot]); }
  bool has_class(int64_t slot, int32_t label) const {
    return classes_[slot] == static_cast<float>(label);
  }
  void Set(int64_t slot, const Box& box, const Candidate& candidate) {
    CopyBytes(&boxes_[4 * slot], &box, sizeof(box));
    classes_[slot] = static_cast<float>(candidate.label);
    scores_[slot] = candidate.score;
  }

 private:
  std::span<float> boxes_;
  std::span<float> classes_;
  std::span<float> scores_;
};

// Each detection is an anchor, and takes one slot for each of its best classes.
template <typename T>
int64_t DetectAnchors(const OpContext& node, const Scores<T>& scores,
                      CandidateQueue<Candidate>& queue) {
  const auto& params = node.params<Params>();
  const int64_t slots = params.classes_per_detection;
  Detections detections(node);
  int64_t count = 0;
  while (count < params.max_detections && !queue.empty()) {
    Candidate candidate = queue.Take();
    const Box box = DecodeBox(node, candidate.anchor);
    bool suppressed = false;
    for (int64_t i = 0; i < count && !suppressed; ++i) {
      suppressed = Overlap(detections.box(i * slots), box) > params.overlap_threshold;
    }
    if (suppressed) continue;
    for (int64_t slot = 0; slot < slots; ++slot) {
      candidate = scores.After(candidate);
      if (candidate.label == kNoClass) break;
      detections.Set(count * slots + slot, box, candidate);
    }
    ++count;
  }
  return count;
}

// Each detection is one class of an anchor. The queue holds every anchor's best untried class.
template <typename T>
int64_t DetectPerClass(const OpContext& node, const Scores<T>& scores,
                       CandidateQueue<Candidate>& queue) {
  const auto& params = node.params<Params>();
  Detections detections(node);
  const int64_t limit = std::min<int64_t>(params.max_detections,
                                          int64_t{params.classes} * params.detections_per_class);
  int64_t count = 0;
  while (count < limit && !queue.empty()) {
    const Candidate candidate = queue.Take();
    const Candidate next = scores.After(candidate);
    if (next.label != kNoClass && next.score >= params.score_threshold) queue.PutBack(next);
    if (candidate.label == kNoClass) continue;
    const Box box = DecodeBox(node, candidate.anchor);
    int32_t of_class = 0;
    bool suppressed = false;
    for (int64_t i = 0; i < count && !suppressed; ++i) {
      if (!detections.has_class(i, candidate.label)) continue;
      suppressed = ++of_class == params.detections_per_class ||
                   Overlap(detections.box(i), box) > params.overlap_threshold;
    }
    if (!suppressed) detections.Set(count++, box, candidate);
  }
  return count;
}

Status Eval(OpContext& node) {
  const auto& params = node.params<Params>();
  return InputTypes::Visit(node.input(kScores).type, [&]<typename T>(T /*type*/) {
    const Scores<T> scores(node.input(kScores), params.classes);
    auto* candidates = node.scratch<Candidate>();
    CandidateQueue queue(candidates, scores.Passing(params.score_threshold, candidates));
    const int64_t count =
        params.per_class ? DetectPerClass(node, scores, queue) : DetectAnchors(node, scores, queue);
    node.output(kCount).flat<float>()[0] = static_cast<float>(count);
  });
}

}  // namespace

extern const Operator kDetectionPostProcess = {.custom_name = "TFLite_Detection_PostProcess",
                                               .inputs = {3},
                                               .outputs = {4},
                                               .types = InputTypes::kSet,
                                               .typed_input = kScores,
                                               .prepare = Prepare,
                                               .eval = Eval};

}  // namespace darter::ops
