#include "cpu/layers/remainders.h"

#include <algorithm>
#include <utility>

#include "cpu/layers/panels.h"

namespace darter::cpu {
namespace {

// As much of two adjacent weights as one instruction multiplies exactly.
std::pair<int16_t, int16_t> Fit(int16_t first, int16_t second, bool pairs_saturate) {
  const int16_t fitted = std::clamp<int16_t>(first, -128, 127);
  const int16_t taken = pairs_saturate ? fitted : 0;
  return {fitted, std::clamp<int16_t>(second, std::max<int16_t>(-128 - taken, -128),
                                      std::min<int16_t>(128 - taken, 127))};
}

// Moves what fits from `left` to `group`, and returns whether anything is still left.
bool Peel(std::span<int16_t> left, int8_t* group, bool pairs_saturate) {
  int16_t any = 0;
  for (size_t i = 0; i < left.size() / 2; ++i) {
    const auto [first, second] = Fit(left[2 * i], left[2 * i + 1], pairs_saturate);
    group[2 * i] = static_cast<int8_t>(first);
    group[2 * i + 1] = static_cast<int8_t>(second);
    any |= left[2 * i] -= first;
    any |= left[2 * i + 1] -= second;
  }
  return any != 0;
}

}  // namespace

bool PrefersRemainders(const Convolution& convolution, const GemmKernels& kernels) {
  const Filter& filter = convolution.filter;
  const GemmKernels::Set& quads = kernels.of(Form::kQuads);
  const bool pairs_saturate = kernels.byte_form != Form::kQuads;
  if (BitsOf(convolution.type) != 8 || quads.usual_vectors == 0 || filter.output_stride < 4 ||
      (!pairs_saturate && PackedWeightsOffset(convolution) == 0)) {
    return false;
  }
  constexpr int kSamples = 48;
  const int32_t outputs = convolution.output.channels;
  const int32_t width = std::min(quads.usual_vectors * kernels.lanes, outputs);
  const auto overflows = [&](int64_t at) {
    const std::pair weights(static_cast<int16_t>(filter.Centred(at)),
                            static_cast<int16_t>(filter.Centred(at + 1)));
    return Fit(weights.first, weights.second, pairs_saturate) != weights;
  };
  int found = 0;
  for (int64_t sample = 0; sample < kSamples; ++sample) {
    const int64_t first = (outputs - width) * sample / kSamples;
    const int64_t group = sample * 37 % (filter.output_stride / 4);
    for (int64_t output = first; output < first + width; ++output) {
      const int64_t at = output * filter.output_stride + group * 4;
      if (!overflows(at) && !overflows(at + 2)) continue;
      ++found;
      break;
    }
  }
  // Against pairs there is a third to win, and against one sum per pixel less.
  return found <= kSamples / (pairs_saturate ? 5 : 16);
}

Remainders TakeRemainders(std::span<int8_t> panel, size_t group_bytes, size_t segment_groups,
                          int32_t offset, bool pairs_saturate) {
  Remainders remainders;
  std::vector<int16_t> left(group_bytes);
  for (size_t index = 0; index * group_bytes < panel.size(); ++index) {
    int8_t* group = &panel[index * group_bytes];
    std::transform(group, group + group_bytes, left.begin(),
                   [offset](int8_t weight) { return static_cast<int16_t>(weight + offset); });
    while (Peel(left, group, pairs_saturate)) {
      remainders.places.push_back({static_cast<int32_t>(index / segment_groups),
                                   static_cast<int32_t>(index % segment_groups * 4)});
      remainders.weights.resize(remainders.weights.size() + group_bytes);
      group = &remainders.weights[remainders.weights.size() - group_bytes];
    }
  }
  return remainders;
}

}  // namespace darter::cpu
