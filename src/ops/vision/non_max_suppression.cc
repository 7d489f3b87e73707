// NON_MAX_SUPPRESSION_V4 picks the best boxes that overlap no better one. V5 can also lower the
// scores of boxes that overlap a little (Soft-NMS), and gives the scores. Outputs are padded with
// zeros to the greatest count.

#include <algorithm>
#include <cmath>

#include "ops/operands.h"
#include "ops/vision/boxes.h"

namespace darter::ops {
namespace {

enum Input : uint8_t { kBoxes, kScores, kMaxCount, kOverlapThreshold, kScoreThreshold, kSigma };

struct Candidate {
  float score;
  int32_t box;
  int32_t compared;  // With this many of the picks.

  friend bool operator<(const Candidate& a, const Candidate& b) {
    return a.score != b.score ? a.score < b.score : a.box > b.box;
  }
};

bool IsSoft(const OpContext& node) { return node.num_inputs() > kSigma; }

Status Prepare(OpContext& node) {
  const Tensor& scores = node.input(kScores);
  RETURN_IF_ERROR(RequireType(scores, DType::kFloat32, "the scores"));
  RETURN_IF_ERROR(RequireRank(scores, 1, "the scores"));
  RETURN_IF_ERROR(RequireShape(node.input(kBoxes), {scores.dim(0), 4}, "the boxes"));
  for (int i = kOverlapThreshold; i < node.num_inputs(); ++i) {
    RETURN_IF_ERROR(RequireType(node.input(i), DType::kFloat32, "each threshold and sigma"));
    RETURN_IF_ERROR(RequireRank(node.input(i), 0, "each threshold and sigma"));
  }
  RETURN_IF_ERROR(RequireType(node.input(kMaxCount), DType::kInt32, "the greatest count"));
  RETURN_IF_ERROR(RequireRank(node.input(kMaxCount), 0, "the greatest count"));
  ASSIGN_OR_RETURN(const int32_t slots, CheckedExtent(node.input(kMaxCount).flat<int32_t>()[0]));
  const int count = node.num_outputs() - 1;
  RETURN_IF_ERROR(RequireType(node.output(0), DType::kInt32, "the picked indices"));
  RETURN_IF_ERROR(RequireType(node.output(count), DType::kInt32, "the count"));
  if (IsSoft(node)) {
    RETURN_IF_ERROR(RequireType(node.output(1), DType::kFloat32, "the picked scores"));
    RETURN_IF_ERROR(node.SetShape(1, {slots}));
  }
  RETURN_IF_ERROR(node.SetShape(0, {slots}));
  RETURN_IF_ERROR(node.SetShape(count, {}));
  return node.RequestScratch(scores.dim(0) * sizeof(Candidate));
}

struct Suppression {
  const float* corners;
  float overlap_threshold;
  float score_threshold;
  float sigma;

  // Any two opposite corners describe a box.
  Box BoxAt(int64_t index) const {
    const Box box = Box::At(corners + 4 * index);
    return {std::min(box.top, box.bottom), std::min(box.left, box.right),
            std::max(box.top, box.bottom), std::max(box.left, box.right)};
  }

  // Lowers the score for each pick that is new to the candidate, and says whether it survives.
  bool Survives(Candidate& candidate, std::span<const int32_t> picks) const {
    const Box box = BoxAt(candidate.box);
    for (int64_t i = std::ssize(picks) - 1; i >= candidate.compared; --i) {
      const float overlap = Overlap(box, BoxAt(picks[i]));
      if (overlap >= overlap_threshold) return false;
      if (sigma > 0) {
        // In float64, so that the choice of boxes does not hang on the last bit of exp.
        candidate.score *= static_cast<float>(std::exp(double{-0.5F / sigma * overlap * overlap}));
      }
      if (!(candidate.score > score_threshold)) return false;
    }
    candidate.compared = static_cast<int32_t>(picks.size());
    return true;
  }
};

Status Eval(OpContext& node) {
  const auto scalar = [&](int i) { return node.input(i).flat<float>()[0]; };
  const Suppression suppression{.corners = node.input(kBoxes).flat<float>().data(),
                                .overlap_threshold = scalar(kOverlapThreshold),
                                .score_threshold = scalar(kScoreThreshold),
                                .sigma = IsSoft(node) ? scalar(kSigma) : 0};
  REQUIRE(suppression.sigma >= 0, "sigma {} must not be negative", suppression.sigma);
  const std::span<const float> scores = node.input(kScores).flat<float>();
  auto* last = node.scratch<Candidate>();
  for (int32_t i = 0; i < std::ssize(scores); ++i) {
    if (scores[i] > suppression.score_threshold) *last++ = {scores[i], i, 0};
  }
  CandidateQueue queue(node.scratch<Candidate>(), last);

  for (int i = 0; i < node.num_outputs(); ++i) {
    std::ranges::fill(node.output(i).raw(), std::byte{0});
  }
  const std::span<int32_t> picks = node.output(0).flat<int32_t>();
  int32_t count = 0;
  while (count < std::ssize(picks) && !queue.empty()) {
    Candidate candidate = queue.Take();
    const float queued_score = candidate.score;
    if (!suppression.Survives(candidate, picks.first(count))) continue;
    if (candidate.score != queued_score) {
      queue.PutBack(candidate);
      continue;
    }
    if (IsSoft(node)) node.output(1).flat<float>()[count] = candidate.score;
    picks[count++] = candidate.box;
  }
  node.output(node.num_outputs() - 1).flat<int32_t>()[0] = count;
  return {};
}

}  // namespace

extern const Operator kNonMaxSuppressionV4 = {.code = OpCode::kNonMaxSuppressionV4,
                                              .inputs = {5},
                                              .outputs = {2},
                                              .types = {DType::kFloat32},
                                              .value_inputs = {kMaxCount},
                                              .prepare = Prepare,
                                              .eval = Eval};

extern const Operator kNonMaxSuppressionV5 = {.code = OpCode::kNonMaxSuppressionV5,
                                              .inputs = {6},
                                              .outputs = {3},
                                              .types = {DType::kFloat32},
                                              .value_inputs = {kMaxCount},
                                              .prepare = Prepare,
                                              .eval = Eval};

}  // namespace darter::ops
