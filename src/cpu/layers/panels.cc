#include "cpu/layers/panels.h"

#include <algorithm>
#include <cstring>
#include <span>

#include "base/check.h"
#include "cpu/integer_math.h"
#include "cpu/kernels/convert.h"
#include "cpu/layers/remainders.h"
#include "cpu/layers/round_limits.h"

namespace darter::cpu {
namespace {

// Gives one column of the matrix at a time, as packed words.
class ColumnReader {
 public:
  ColumnReader(Isa isa, const Convolution& convolution, const MatrixPlan& plan)
      : convolution_(convolution),
        plan_(plan),
        weights_(convolution.filter.constant->tensor),
        element_bytes_(BitsOf(convolution.filter.type) / 8),
        run_(static_cast<size_t>(plan.run_pixels) * convolution.filter.channels),
        run_words_(convolution.integer() ? (run_ * (plan.widened ? 2 : element_bytes_) + 3) / 4
                                         : run_),
        widen_float16_(ConvertKernelsAt(isa).widen_float16) {}

  size_t words() const { return run_words_ * plan_.segments; }

  // A word of weights that add nothing, once remainders are taken.
  uint32_t padding() const {
    return plan_.with_remainders
               ? static_cast<uint8_t>(-PackedWeightsOffset(convolution_)) * 0x01010101U
               : 0;
  }

  WeightSums Read(int32_t column, uint32_t* words) {
    WeightSums sums;
    for (int32_t segment = 0; segment < plan_.segments; ++segment, words += run_words_) {
      words[run_words_ - 1] = padding();
      if (convolution_.filter.derive) {
        convolution_.filter.derive(column, words);
        continue;
      }
      if (weights_.type == DType::kFloat16) {
        halves_.resize(run_);
        Gather(column, segment, reinterpret_cast<uint8_t*>(halves_.data()));
        widen_float16_(halves_.data(), run_, reinterpret_cast<float*>(words));
        continue;
      }
      Gather(column, segment, reinterpret_cast<uint8_t*>(words));
      if (convolution_.integer()) FinishIntegers(words, sums);
    }
    return sums;
  }

 private:
  void Gather(int32_t column, int32_t segment, uint8_t* run) const {
    const Filter& filter = convolution_.filter;
    const int32_t outputs = convolution_.output.channels;
    const size_t first_tap =
        (size_t{1} * (column / outputs) * plan_.segments + segment) * plan_.run_pixels;
    const size_t tap_bytes = filter.channels * element_bytes_;
    for (const int32_t tap : std::span(plan_.taps).subspan(first_tap, plan_.run_pixels)) {
      const int64_t first =
          filter.first + column % outputs * filter.output_stride + tap * filter.tap_stride;
      if (tap == MatrixPlan::kNoTap) {
        std::memset(run, filter.zero_point, tap_bytes);
      } else if (filter.is_narrow()) {
        const SubByteView weights(weights_);
        for (int32_t c = 0; c < filter.channels; ++c)
          run[c] = static_cast<uint8_t>(weights[first + c * filter.channel_stride]);
      } else if (filter.channel_stride == 1) {
        std::memcpy(run, Element(first), tap_bytes);
      } else {
        for (size_t c = 0; c < size_t{1} * filter.channels; ++c) {
          std::memcpy(run + c * element_bytes_, Element(first + c * filter.channel_stride),
                      element_bytes_);
        }
      }
      run += tap_bytes;
    }
  }

  const std::byte* Element(int64_t index) const { return &weights_.raw()[index * element_bytes_]; }

  void FinishIntegers(uint32_t* words, WeightSums& sums) const {
    const std::span run(reinterpret_cast<uint8_t*>(words), run_);
    // As unsigned bytes, both sums are sums of absolute differences, which compilers vectorize.
    const uint8_t to_unsigned = convolution_.filter.type == DType::kInt8 ? 0x80 : 0;
    const auto zero = static_cast<uint8_t>(128 - PackedWeightsOffset(convolution_));
    constexpr size_t kBlock = 1 << 20;
    for (size_t first = 0; first < run_; first += kBlock) {
      const std::span block = run.subspan(first, std::min(kBlock, run_ - first));
      int32_t total = 0;
      int32_t absolute = 0;
      for (const uint8_t stored : block) {
        const uint8_t weight = stored ^ to_unsigned;
        total += weight;
        absolute += std::abs(weight - zero);
      }
      sums.plain += total - zero * std::ssize(block);
      sums.absolute += absolute;
    }
    if (plan_.widened) {
      for (size_t i = run_; i-- > 0;) {
        const auto weight = static_cast<int16_t>((run[i] ^ to_unsigned) - zero);
        std::memcpy(run.data() + 2 * i, &weight, sizeof(weight));
      }
      return;
    }
    if ((convolution_.filter.type == DType::kUInt8) != (plan_.rounds == Rounds::kSigned)) {
      for (uint8_t& weight : run) weight ^= 0x80;
    }
    if (plan_.form == Form::kPairs) OrderForPairs({words, run_words_});
  }

  const Convolution& convolution_;
  const MatrixPlan& plan_;
  const Tensor& weights_;
  size_t element_bytes_;
  size_t run_;
  size_t run_words_;
  decltype(ConvertKernels::widen_float16) widen_float16_;
  std::vector<uint16_t> halves_;
};

}  // namespace

std::vector<Panel> CutPanels(const GemmKernels& kernels, Form form, int32_t groups,
                             int32_t group_columns, size_t words) {
  const GemmKernels::Set& set = kernels.of(form);
  const int64_t vectors = CeilDivide(group_columns, kernels.lanes);
  const int64_t count =
      std::max(CeilDivide(vectors, set.most_vectors), vectors / set.usual_vectors);
  std::vector<Panel> panels;
  size_t offset = 0;
  for (int32_t group = 0; group < groups; ++group) {
    for (int32_t i = 0, column = 0; i < count; ++i) {
      const auto size = static_cast<int32_t>(vectors / count + (i < vectors % count ? 1 : 0));
      const int32_t columns = std::min(size * kernels.lanes, group_columns - column);
      panels.push_back({group * group_columns + column, columns, size, group, offset});
      column += columns;
      offset += words * size * kernels.lanes * 4;
    }
  }
  return panels;
}

void OrderForPairs(std::span<uint32_t> words) {
  for (uint32_t& word : words) {
    word = (word & 0xFF0000FF) | ((word >> 8) & 0xFF00) | ((word << 8) & 0xFF0000);
  }
}

int32_t PackedWeightsOffset(const Convolution& convolution) {
  const Filter& filter = convolution.filter;
  return (filter.type == DType::kUInt8 ? 128 : 0) - filter.zero_point;
}

Result<PackedMatrix> PackMatrix(Target& target, const Convolution& convolution,
                                const MatrixPlan& plan) {
  const GemmKernels& kernels = GemmKernelsAt(target.isa);
  ColumnReader reader(target.isa, convolution, plan);
  const size_t words = reader.words();
  const int32_t columns = plan.pixels * convolution.output.channels;
  PackedMatrix matrix{
      CutPanels(kernels, plan.form, convolution.groups, columns / convolution.groups, words), {}};

  const auto pack = [&](PackedWeights& packed) {
    if (convolution.integer()) packed.sums.resize(columns);
    std::vector<uint32_t> four(4 * words);
    WeightExtremes extremes(plan.rounds != Rounds::kNone ? words : 0,
                            plan.rounds != Rounds::kSigned);
    if (plan.with_remainders) packed.remainders.resize(matrix.panels.size());
    // Across the groups first, since derived ones all read the same weights.
    const size_t groups = convolution.groups;
    for (size_t turn = 0; turn < matrix.panels.size(); ++turn) {
      const size_t index = turn % groups * (matrix.panels.size() / groups) + turn / groups;
      const Panel& panel = matrix.panels[index];
      const int32_t width = panel.vectors * kernels.lanes;
      for (int32_t i = 0; i < width; ++i) {
        uint32_t* const column = four.data() + i % 4 * words;
        if (i < panel.columns) {
          const WeightSums sums = reader.Read(panel.first_column + i, column);
          if (convolution.integer()) packed.sums[panel.first_column + i] = sums;
          extremes.Include(column);
        } else {
          std::fill_n(column, words, reader.padding());
        }
        if (i % 4 != 3) continue;
        kernels.write_columns(four.data(), words,
                              reinterpret_cast<uint32_t*>(packed.data + panel.offset) + i - 3,
                              width);
      }
      if (!plan.with_remainders) continue;
      const size_t group_bytes = width * size_t{4};
      packed.remainders[index] = TakeRemainders(
          {reinterpret_cast<int8_t*>(packed.data + panel.offset), words * group_bytes}, group_bytes,
          words / std::max(plan.segments, 1), PackedWeightsOffset(convolution),
          kernels.byte_form != Form::kQuads);
    }
    packed.limits = extremes.Limits();
  };

  const Filter& filter = convolution.filter;
  WeightCache::Key key = {filter.constant->constant_id,
                          'M',
                          static_cast<int64_t>(target.isa),
                          static_cast<int64_t>(plan.form),
                          plan.with_remainders ? 1 : 0,
                          plan.widened ? 1 : 0,
                          static_cast<int64_t>(plan.rounds),
                          static_cast<int64_t>(filter.type),
                          filter.derive ? 1 : 0,
                          convolution.filter.constant->tensor.quantization.zero_point(),
                          filter.first,
                          filter.output_stride,
                          filter.tap_stride,
                          filter.channel_stride,
                          filter.channels,
                          PackedWeightsOffset(convolution),
                          convolution.groups,
                          columns,
                          plan.segments,
                          plan.run_pixels};
  key.insert(key.end(), plan.taps.begin(), plan.taps.end());
  const Panel& last = matrix.panels.back();
  const size_t bytes = last.offset + words * last.vectors * kernels.lanes * 4;
  ASSIGN_OR_RETURN(matrix.weights, target.weights->Get(key, bytes, pack));
  return matrix;
}

}  // namespace darter::cpu
