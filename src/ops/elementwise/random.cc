// RANDOM_UNIFORM, RANDOM_STANDARD_NORMAL and MULTINOMIAL. Each node keeps one stream, which
// continues from run to run. It starts from the node's two seeds, or by chance if both are zero.

#include <sys/random.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "ops/elementwise/numbers.h"
#include "ops/elementwise/philox.h"
#include "ops/layout/outputs.h"

namespace darter::ops {
namespace {

struct Stream {
  uint64_t started;
  Philox generator;
};

Result<Philox*> GeneratorOf(OpContext& node) {
  Stream& stream = *node.state<Stream>();
  if (stream.started == 0) {
    const auto options = node.options<RandomOptions>();
    // Only the low 32 bits of a seed count.
    const auto widen = [](int64_t seed) {
      return static_cast<uint64_t>(static_cast<int32_t>(seed));
    };
    stream.generator = {.key = widen(options.seed), .counter_high = widen(options.seed2)};
    if (options.seed == 0 && options.seed2 == 0 &&
        getentropy(&stream.generator, sizeof(stream.generator)) != 0) {
      return Fail(StatusCode::kIo, "the system has no entropy to give, so set a seed");
    }
    stream.started = 1;
  }
  return &stream.generator;
}

// In [0, 1), from as many of the lowest bits as the type's fraction has.
float UnitFloat(uint32_t bits) { return static_cast<float>(bits & 0x7FFFFF) * 0x1p-23F; }
double UnitDouble(uint32_t high, uint32_t low) {
  return static_cast<double>(uint64_t{high & 0xFFFFF} << 32 | low) * 0x1p-52;
}

std::array<float, 2> Uniform(uint32_t first, uint32_t second) {
  return {UnitFloat(first), UnitFloat(second)};
}

// By the Box-Muller transform.
std::array<float, 2> Normal(uint32_t first, uint32_t second) {
  const float radius = std::sqrt(-2 * std::log(std::max(UnitFloat(first), 1e-7F)));
  const auto angle = static_cast<float>(2 * std::numbers::pi * UnitFloat(second));
  return {radius * std::sin(angle), radius * std::cos(angle)};
}

Status PrepareFloats(OpContext& node) {
  RETURN_IF_ERROR(RequireRank(node.input(0), 1, "the shape"));
  ASSIGN_OR_RETURN(const Ints extents, Ints::Of(node.input(0), "the shape"));
  ASSIGN_OR_RETURN(const Shape shape, extents.ToShape());
  RETURN_IF_ERROR(node.RequestState(sizeof(Stream)));
  return node.SetShape(0, shape);
}

// Calls use(i, first word, second word) for `count` pairs of words. An odd count wastes a pair.
template <typename Use>
void DrawPairs(Philox& generator, int64_t count, Use use) {
  for (int64_t i = 0; i < count; i += 2) {
    const std::array<uint32_t, 4> block = generator.NextBlock();
    use(i, block[0], block[1]);
    if (i + 1 < count) use(i + 1, block[2], block[3]);
  }
}

template <auto kDistribution>
Status EvalFloats(OpContext& node) {
  ASSIGN_OR_RETURN(Philox* const generator, GeneratorOf(node));
  auto* output = Elements<float>(node.output(0));
  const int64_t count = node.output(0).elements();
  DrawPairs(*generator, (count + 1) / 2, [&](int64_t i, uint32_t first, uint32_t second) {
    const std::array<float, 2> pair = kDistribution(first, second);
    std::copy_n(pair.begin(), std::min<int64_t>(2, count - 2 * i), output + 2 * i);
  });
  return {};
}

Status PrepareMultinomial(OpContext& node) {
  const Tensor& logits = node.input(0);
  RETURN_IF_ERROR(RequireRank(logits, 2, "the logits"));
  REQUIRE(logits.dim(1) > 0, "logits {} must have at least one class", logits.shape);
  RETURN_IF_ERROR(RequireScalar(node.input(1), DType::kInt32, "the number of samples"));
  RETURN_IF_ERROR(RequireWideIndices(node.output(0)));
  ASSIGN_OR_RETURN(const int32_t samples, CheckedExtent(node.input(1).flat<int32_t>()[0]));
  RETURN_IF_ERROR(node.RequestState(sizeof(Stream)));
  RETURN_IF_ERROR(node.RequestScratch(logits.dim(0) == 0 ? 0 : logits.dim(1) * sizeof(double)));
  return node.SetShape(0, {logits.dim(0), samples});
}

// The running total of the classes' weights. A class whose logit is not finite has none.
void AccumulateWeights(std::span<const float> logits, double* totals) {
  double largest = -INFINITY;
  for (const float logit : logits) {
    if (std::isfinite(logit)) largest = std::max<double>(largest, logit);
  }
  double total = 0;
  for (const float logit : logits) {
    if (std::isfinite(logit)) total += std::exp(logit - largest);
    *totals++ = total;
  }
}

Status EvalMultinomial(OpContext& node) {
  ASSIGN_OR_RETURN(Philox* const stream, GeneratorOf(node));
  const TensorView<const float> logits = node.input(0).view<float>();
  Tensor& output = node.output(0);
  const int64_t samples = output.dim(1);
  // A run draws from the start of a stretch of the stream that is far longer than it needs.
  Philox generator = *stream;
  stream->Skip(output.dim(0) * ((samples + 3) / 4 * 4) * 512);

  auto* totals = node.scratch<double>();
  const int32_t last = logits.dim(1) - 1;
  int32_t row = 0;
  int64_t row_end = 0;
  Status status;
  DrawPairs(generator, output.elements(), [&](int64_t i, uint32_t high, uint32_t low) {
    if (i == row_end) {
      AccumulateWeights(logits.slice({row}).flat(), totals);
      if (totals[last] == 0 && status.ok()) status = Invalid("row {} has no finite logit", row);
      ++row;
      row_end += samples;
    }
    const double target = UnitDouble(high, low) * totals[last];
    SetIndex(output, i, std::upper_bound(totals, totals + last, target) - totals);
  });
  return status;
}

constexpr Operator RandomFloats(OpCode code, Status (*eval)(OpContext&)) {
  return {.code = code,
          .types = {DType::kFloat32},
          .typed_input = -1,
          .value_inputs = {0},
          .traits = {OpTrait::kSideEffects},
          .prepare = PrepareFloats,
          .eval = eval};
}

}  // namespace

extern const Operator kRandomUniform = RandomFloats(OpCode::kRandomUniform, EvalFloats<Uniform>);
extern const Operator kRandomStandardNormal =
    RandomFloats(OpCode::kRandomStandardNormal, EvalFloats<Normal>);
extern const Operator kMultinomial = {.code = OpCode::kMultinomial,
                                      .inputs = {2},
                                      .types = {DType::kFloat32},
                                      .value_inputs = {1},
                                      .traits = {OpTrait::kSideEffects},
                                      .prepare = PrepareMultinomial,
                                      .eval = EvalMultinomial};

}  // namespace darter::ops
