#include "cpu/layers/dense_method.h"

#include <algorithm>
#include <bit>
#include <span>

#include "cpu/kernels/rounds.h"
#include "cpu/layers/dense_axis.h"
#include "cpu/layers/remainders.h"

namespace darter::cpu {
namespace {

// Pairs are multiplied sooner if they need no widening, which is worth twice this much memory.
constexpr int64_t kMostWidenedWeights = 1 << 15;

int32_t OutputsPerPosition(const Convolution& convolution) {
  return convolution.output.channels * (convolution.transposed ? convolution.window.x.stride : 1);
}

bool MayGroupPixels(const Convolution& convolution, int32_t lanes) {
  return convolution.groups == 1 && convolution.window.x.dilation == 1 &&
         OutputsPerPosition(convolution) < 2 * lanes &&
         (!convolution.is_product || convolution.samples.value == kOmitted) &&
         !convolution.has_uniform_residual() &&
         (!convolution.has_residual() ||
          convolution.residual.channels == convolution.output.channels);
}

// How many adjacent positions of the window make the cheapest matrix.
int32_t PixelsPerColumnGroup(const Convolution& convolution, Form form, int32_t lanes) {
  if (convolution.output.width < 4 * lanes) return 1;
  const ops::WindowAxis& x = convolution.window.x;
  const int32_t outputs = OutputsPerPosition(convolution);
  const int64_t rows = CeilDivide(convolution.window.y.size,
                                  convolution.transposed ? convolution.window.y.stride : 1);
  const auto cost = [&](int32_t pixels) {
    const DenseAxis axis(x, convolution.transposed, pixels, convolution.output.width);
    const int64_t run =
        (axis.last_offset() - axis.first_offset() + int64_t{1}) * convolution.filter.channels;
    const int64_t words = rows * CeilDivide(run, ElementsPerWord(form));
    const int64_t vectors = CeilDivide(pixels * outputs, lanes);
    const int partial = pixels * outputs % lanes != 0 ? 12 : 0;
    return ((vectors + 0.15) * (words + 6.0) + partial) / pixels;
  };
  int32_t best = 1;
  for (int32_t pixels = 2; pixels * outputs <= 3 * lanes; ++pixels) {
    if (cost(pixels) < 0.95 * cost(best)) best = pixels;
  }
  return best;
}

// Listing rounds is repaid in large matrices, later still against quads with remainders. Most
// activations lie near their zero point, which has to be near that of a byte. Those of transformers
// are normalized, and so fill the range of signed bytes.
Rounds RoundsFor(const Convolution& convolution, Isa isa, bool with_remainders) {
  constexpr int64_t kMostTaps = 9;  // Lists hold a copy of each window.
  constexpr int64_t kLeastWeights = 6000;
  constexpr int32_t kNear = 32;
  const int64_t taps = int64_t{convolution.window.y.size} * convolution.window.x.size;
  const int64_t depth = taps * convolution.filter.channels;
  const int32_t outputs = convolution.output.channels;
  const int64_t least = with_remainders ? 128 : 32;
  if (RoundKernelsAt(isa).list_signed == nullptr || BitsOf(convolution.type) != 8 ||
      convolution.arithmetic.scheme != ops::Scheme::kInteger || convolution.groups > 1 ||
      convolution.filter.channels % Round::kBytes != 0 || taps > kMostTaps || outputs < least ||
      depth < least || depth * outputs < kLeastWeights) {
    return Rounds::kNone;
  }
  const int32_t zero =
      convolution.arithmetic.input_zero_point - ops::StoredRange(convolution.type).low;
  if (zero <= kNear) return Rounds::kUnsigned;
  return std::abs(zero - 128) <= kNear && !convolution.is_product ? Rounds::kSigned : Rounds::kNone;
}

bool AreFinite(const PackedWeights& floats) {
  constexpr int32_t kExponent = 0x7F800000;
  int32_t most = 0;
  for (const float weight :
       std::span(reinterpret_cast<const float*>(floats.data), floats.bytes / 4)) {
    most = std::max(most, std::bit_cast<int32_t>(weight) & kExponent);
  }
  return most != kExponent;
}

}  // namespace

DenseMethod DenseMethod::Choose(const Lowering& lowering, const Convolution& convolution) {
  const GemmKernels& kernels = GemmKernelsAt(lowering.isa());
  const bool with_remainders =
      convolution.integer() && Settle(lowering, convolution, 'R',
                                      [&] { return PrefersRemainders(convolution, kernels); }) != 0;
  if (const Rounds rounds = RoundsFor(convolution, lowering.isa(), with_remainders);
      rounds != Rounds::kNone) {
    return {.form = Form::kQuads, .rounds = rounds};
  }
  const Form form = !convolution.integer()              ? Form::kFloat
                    : with_remainders                   ? Form::kQuads
                    : convolution.type == DType::kInt16 ? Form::kPairs
                                                        : kernels.byte_form;
  const auto cheapest = [&] { return PixelsPerColumnGroup(convolution, form, kernels.lanes); };
  const int32_t pixels =
      MayGroupPixels(convolution, kernels.lanes) ? Settle(lowering, convolution, 'P', cheapest) : 1;
  const bool widened = form == Form::kPairs && convolution.filter.type != DType::kInt16 &&
                       convolution.filter.constant->tensor.elements() <= kMostWidenedWeights;
  return {form, with_remainders, widened, Rounds::kNone, pixels};
}

const GemmKernels::Set& DenseMethod::Kernels(const GemmKernels& level,
                                             const Convolution& convolution) const {
  if (rounds == Rounds::kSigned) return level.signed_rounds;
  if (rounds == Rounds::kUnsigned) return level.unsigned_rounds;
  return widened || convolution.filter.type == DType::kInt16 ? level.wide_pairs : level.of(form);
}

Encoding DenseMethod::InputEncoding(const Convolution& convolution) const {
  const int32_t zero_point = convolution.arithmetic.input_zero_point;
  return rounds == Rounds::kSigned
             ? Encoding::OfBytes(convolution.type, zero_point, /*to_signed=*/true)
             : Encoding::For(form, convolution.type, zero_point);
}

int32_t DenseMethod::WeightsOffset(const Convolution& convolution) const {
  if (with_remainders || widened) return 0;
  return PackedWeightsOffset(convolution) - (rounds == Rounds::kSigned ? 128 : 0);
}

bool DenseMethod::SkipsZeros(const Lowering& lowering, const Convolution& convolution,
                             const PackedWeights& weights) const {
  const bool pays = form == Form::kFloat && convolution.rectified_input &&
                    !convolution.transposed && pixels == 1 && convolution.groups == 1 &&
                    convolution.window.y.size == 1 && convolution.window.x.size == 1 &&
                    convolution.filter.channels >= 64 && convolution.output.channels >= 24 &&
                    GemmKernelsAt(lowering.isa()).list_live_words != nullptr;
  // Zero times an infinite weight is not zero.
  return pays && Settle(lowering, convolution, 'F', [&] { return AreFinite(weights); }) != 0;
}

}  // namespace darter::cpu
