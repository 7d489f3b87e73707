// Each pass over a unit waits for a total from the one before. So a group of units goes through one
// pass at a time, and their waits overlap.

#include "cpu/kernels/normalize.h"

#include "cpu/kernels/simd/curves.h"
#include "cpu/kernels/simd/elements.h"
#include "cpu/kernels/simd/rescale.h"
#include "ops/elementwise/fixed_math.h"

namespace darter::cpu::DARTER_ISA {
namespace {

constexpr size_t kMostInGroup = NormalizeKernels::kMostInGroup;

// Calls `visit(input, units, output)` for each group.
template <typename In, typename Out, typename Visit>
HWY_INLINE void ForEachGroup(const MapCall& call, size_t length, const Visit& visit) {
  const size_t fitting = NormalizeKernels::kGroupElements / length;
  const size_t most = fitting == 0 ? 1 : Least(fitting, kMostInGroup);
  for (size_t done = 0; done < call.count; done += most) {
    visit(static_cast<const In*>(call.inputs[0]) + done * length, Least(most, call.count - done),
          static_cast<Out*>(call.output) + done * length);
  }
}

// Where there is a NaN, so is the total of the exponentials, whatever this gives.
HWY_INLINE F32 LargestOf(const Run& run, const float* x) {
  const auto read = [&](size_t at) { return LoadWide(x + at); };
  return hn::MaxOfLanes(kF32, run.Fold(Floats(-kInfinity), read, kMax));
}

template <typename Read>
HWY_INLINE F32 SumOf(const Run& run, const Read& read) {
  return hn::SumOfLanes(kF32, run.Fold(Floats(0), read, kAdd));
}

// Units too short for a vector take one lane each.
template <size_t kLength>
void ShortSoftmax(float beta, MapCall call) {
  call.count *= kLength;
  MapBlocks<kLength * kLanes, 1, float, float>(
      call, [&](const float* const* in, float* out) DARTER_INLINE_LAMBDA {
        Batch<kLength> batch;
        auto& v = batch.vectors;
        if constexpr (kLength == 2) hn::LoadInterleaved2(kF32, in[0], v[0], v[1]);
        if constexpr (kLength == 3) hn::LoadInterleaved3(kF32, in[0], v[0], v[1], v[2]);
        if constexpr (kLength == 4) hn::LoadInterleaved4(kF32, in[0], v[0], v[1], v[2], v[3]);
        const auto across = [&](const auto& combine) {
          F32 total = v[0];
          DARTER_UNROLL
          for (size_t i = 1; i < kLength; ++i) total = combine(total, v[i]);
          return total;
        };
        const F32 largest = across(kMax);
        batch = ExpOfNonPositive(
            Each([&](F32 x) { return hn::Mul(hn::Sub(x, largest), Floats(beta)); }, batch));
        const F32 factor = Divide(Floats(1), across(kAdd));
        batch = Each([&](F32 exp) { return hn::Mul(exp, factor); }, batch);
        if constexpr (kLength == 2) hn::StoreInterleaved2(v[0], v[1], kF32, out);
        if constexpr (kLength == 3) hn::StoreInterleaved3(v[0], v[1], v[2], kF32, out);
        if constexpr (kLength == 4) hn::StoreInterleaved4(v[0], v[1], v[2], v[3], kF32, out);
      });
}

// For a beta above zero.
template <bool kLog>
void FloatSoftmax(const Softmax& params, const MapCall& call) {
  if (!kLog && params.length == 2) return ShortSoftmax<2>(params.beta, call);
  if (!kLog && params.length == 3) return ShortSoftmax<3>(params.beta, call);
  if (!kLog && params.length == 4) return ShortSoftmax<4>(params.beta, call);
  const size_t length = params.length;
  const Run run(length);
  const F32 beta = Floats(params.beta);
  const float* const end = static_cast<float*>(call.output) + call.count * length;
  auto* const exps = static_cast<float*>(call.scratch);
  ForEachGroup<float, float>(call, length, [&](const float* input, size_t units, float* output) {
    F32 largest[kMostInGroup];
    F32 factors[kMostInGroup];
    for (size_t i = 0; i < units; ++i) largest[i] = LargestOf(run, input + i * length);
    const auto shifted = [&](size_t i, size_t at) {
      return hn::Sub(LoadWide(input + i * length + at), largest[i]);
    };
    const size_t elements = units * length;
    for (size_t i = 0; i < units; ++i) {
      run.Write(exps + i * length, exps + elements + kLanes,
                [&](size_t at) { return hn::Mul(shifted(i, at), beta); });
    }
    for (size_t at = 0; at < elements; at += kBatchVectors * kLanes) {
      MapBatch(exps + at, exps + at, ExpOfNonPositive<Batch<kBatchVectors>>);
    }
    const auto exp = [&](size_t i, size_t at) { return LoadWide(exps + i * length + at); };
    for (size_t i = 0; i < units; ++i) {
      const F32 total = SumOf(run, [&](size_t at) { return exp(i, at); });
      factors[i] = kLog ? Log(Batch<1>{{total}}).vectors[0] : Divide(Floats(1), total);
    }
    for (size_t i = 0; i < units; ++i) {
      run.Write(output + i * length, end, [&, factor = factors[i]](size_t at) {
        return kLog ? hn::Sub(shifted(i, at), factor) : hn::Mul(exp(i, at), factor);
      });
    }
  });
}

// The sum of the summands of a unit's exponentials, in pieces whose sums fit 32 bits.
template <typename Summand>
HWY_INLINE int64_t TotalOf(const int32_t* exps, size_t length, size_t piece,
                           const Summand& summand) {
  int64_t total = 0;
  for (size_t first = 0; first < length; first += piece) {
    const auto read = [&](size_t at) { return summand(LoadWide(exps + first + at)); };
    total += hn::ReduceSum(kI32, Run(Least(piece, length - first)).Fold(Ints(0), read, kAdd));
  }
  return total;
}

template <typename In, typename Out>
void QuantizedSoftmax(const ByteSoftmax& softmax, const MapCall& call) {
  const size_t length = softmax.length;
  const Run run(length);
  const I32 zero_point = Ints(softmax.params->zero_point);
  const Out* const end = static_cast<Out*>(call.output) + call.count * length;
  auto* const exps = static_cast<int32_t*>(call.scratch);
  ForEachGroup<In, Out>(call, length, [&](const In* input, size_t units, Out* output) {
    for (size_t i = 0; i < units; ++i) {
      const In* const x = input + i * length;
      const auto read = [&](size_t at) { return LoadWide(x + at); };
      const ptrdiff_t largest = hn::ReduceMax(kI32, run.Fold(Ints(INT32_MIN), read, kMax));
      const int32_t* const table = softmax.params->exps;
      LookUpEach(x, length, exps + i * length, [&](In value) { return table[largest - value]; });
    }
    Multiplier reciprocals[kMostInGroup];
    constexpr int kDropped = 31 - ops::SoftmaxParams::kTotalFractionBits;
    const auto summand = [](I32 exp) { return HalveUpward(hn::ShiftRight<kDropped - 1>(exp)); };
    for (size_t i = 0; i < units; ++i) {
      reciprocals[i] =
          ops::Reciprocal(TotalOf(exps + i * length, length, 1 << (kDropped - 1), summand));
    }
    for (size_t i = 0; i < units; ++i) {
      const I32 mantissa = Ints(reciprocals[i].mantissa);
      const int shift = 31 + 8 - ops::SoftmaxParams::kTotalFractionBits - reciprocals[i].exponent -
                        softmax.step_bits;
      run.Write(output + i * length, end, [&](size_t at) DARTER_INLINE_LAMBDA {
        const I32 share = MulQ31(LoadWide(exps + i * length + at), mantissa);
        return hn::Add(HalveUpward(hn::ShiftRightSame(share, Least(shift - 1, 31))), zero_point);
      });
    }
  });
}

void Int16Softmax(const WordSoftmax& softmax, const MapCall& call) {
  const size_t length = softmax.length;
  const Run run(length);
  const auto [mantissa, exponent] = softmax.params->to_exp;
  const VectorMultiplier to_exp(Ints(mantissa), Ints(exponent > 0 ? exponent : 0),
                                Ints(exponent > 0 ? 0 : Least(-exponent, 31)));
  const auto* input = static_cast<const int16_t*>(call.inputs[0]);
  auto* output = static_cast<int16_t*>(call.output);
  const int16_t* const end = output + call.count * length;
  auto* const exps = static_cast<int32_t*>(call.scratch);
  for (; output != end; input += length, output += length) {
    const auto read = [&](size_t at) { return LoadWide(input + at); };
    const I32 largest = hn::MaxOfLanes(kI32, run.Fold(Ints(INT32_MIN), read, kMax));
    run.Write(exps, exps + length + kLanes, [&](size_t at) DARTER_INLINE_LAMBDA {
      const I32 steps = hn::Clamp(to_exp(hn::Sub(read(at), largest)), Ints(-65535), Ints(0));
      const I32 position = hn::Add(steps, Ints(INT16_MAX));
      HWY_ALIGN int32_t words[kLanes];
      hn::Store(hn::ShiftRight<7>(position), kI32, words);
      DARTER_UNROLL
      for (int32_t& word : words) __builtin_memcpy(&word, softmax.knots + word, sizeof(word));
      // Each knot is weighed by the distance to the other.
      const I32 part = hn::And(position, Ints(127));
      const I32 weights = hn::Or(hn::Sub(Ints(128), part), hn::ShiftLeft<16>(part));
      return HalveUpward(hn::ShiftRight<6>(
          hn::WidenMulPairwiseAdd(kI32, LoadBytes(kI16, words), hn::BitCast(kI16, weights))));
    });
    const auto [reciprocal, shift] = softmax.params->DivisorOf(
        TotalOf(exps, length, 1 << 15, [](I32 exp) DARTER_INLINE_LAMBDA { return exp; }));
    run.Write(output, end, [&, factor = Ints(reciprocal), bits = Least(shift - 1, 31)](size_t at) {
      return HalveUpward(hn::ShiftRightSame(hn::Mul(LoadWide(exps + at), factor), bits));
    });
  }
}

void Normalize(const Norm& params, const MapCall& call) {
  const Norm norm = params;
  const Run run(norm.length);
  const F32 divisor = Floats(norm.divisor);
  const float* const end = static_cast<float*>(call.output) + call.count * norm.length;
  ForEachGroup<float, float>(
      call, norm.length, [&](const float* input, size_t units, float* output) {
        F32 means[kMostInGroup];
        F32 factors[kMostInGroup];
        for (size_t i = 0; i < units; ++i) {
          const auto read = [&](size_t at) { return LoadWide(input + i * norm.length + at); };
          means[i] = norm.centred ? Divide(SumOf(run, read), divisor) : Floats(0);
        }
        const auto centred = [&](size_t i, size_t at) {
          return hn::Sub(LoadWide(input + i * norm.length + at), means[i]);
        };
        for (size_t i = 0; i < units; ++i) {
          const F32 squares =
              SumOf(run, [&](size_t at) { return hn::Mul(centred(i, at), centred(i, at)); });
          const F32 root = hn::Sqrt(hn::Add(Divide(squares, divisor), Floats(norm.epsilon)));
          factors[i] = Divide(Floats(1), AtLeast(root, Floats(norm.least_root)));
        }
        for (size_t i = 0; i < units; ++i) {
          run.Write(output + i * norm.length, end, [&](size_t at) DARTER_INLINE_LAMBDA {
            return hn::MulAdd(hn::Mul(centred(i, at), factors[i]), LoadWide(norm.gains + at),
                              LoadWide(norm.biases + at));
          });
        }
      });
}

}  // namespace

constinit const NormalizeKernels kNormalizeKernels = {
    .softmax = {FloatSoftmax<false>, PerVector(10)},
    .log_softmax = {FloatSoftmax<true>, PerVector(10)},
    .byte_softmax = {.int8 = {.int8 = {QuantizedSoftmax<int8_t, int8_t>, 2.5},
                              .int16 = {QuantizedSoftmax<int8_t, int16_t>, 2.5}},
                     .uint8 = {.uint8 = {QuantizedSoftmax<uint8_t, uint8_t>, 2.5},
                               .int16 = {QuantizedSoftmax<uint8_t, int16_t>, 2.5}}},
    .word_softmax = {Int16Softmax, 3},
    .norm = {Normalize, PerVector(7)},
};

}  // namespace darter::cpu::DARTER_ISA
