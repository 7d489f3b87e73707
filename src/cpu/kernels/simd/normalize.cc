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

// For a beta above zero.
template <bool kLog>
void FloatSoftmax(const Softmax& params, const MapCall& call) {
  const size_t length = params.length;
  const Run run(length);
  const F32 beta = Floats(params.beta);
  const float* const end = static_cast<float*>(call.output) + call.count * length;
  auto* const scratch = static_cast<float*>(call.scratch);
  ForEachGroup<float, float>(call, length, [&](const float* input, size_t units, float* output) {
    F32 largest[kMostInGroup];
    F32 totals[kMostInGroup];
    for (size_t i = 0; i < units; ++i) largest[i] = LargestOf(run, input + i * length);
    const auto shifted = [&](size_t i, size_t at) {
      return hn::Sub(LoadWide(input + i * length + at), largest[i]);
    };
    for (size_t i = 0; i < units; ++i) {
      totals[i] = SumOf(run, [&](size_t at) DARTER_INLINE_LAMBDA {
        const F32 exps = ExpOfNonPositive(hn::Mul(shifted(i, at), beta));
        if (!kLog) hn::Store(exps, kF32, scratch + i * run.padded_length() + at);
        return exps;
      });
    }
    for (size_t i = 0; i < units; ++i) {
      const F32 factor = kLog ? Log(totals[i]) : hn::Div(Floats(1), totals[i]);
      run.Write(output + i * length, end, [&](size_t at) DARTER_INLINE_LAMBDA {
        return kLog ? hn::Sub(shifted(i, at), factor)
                    : hn::Mul(hn::Load(kF32, scratch + i * run.padded_length() + at), factor);
      });
    }
  });
}

// Stores the exponentials of a unit, and returns the sum of their summands.
template <typename T>
HWY_INLINE int64_t LookUpExps(const ByteSoftmax& softmax, const T* x, int32_t* exps) {
  constexpr int kDropped = 31 - ops::SoftmaxParams::kTotalFractionBits;
  const auto read = [&](size_t at) { return LoadWide(x + at); };
  const int32_t largest =
      hn::ReduceMax(kI32, Run(softmax.length).Fold(hn::Set(kI32, INT32_MIN), read, kMax));
  const int32_t* const table = softmax.params->exps + largest;
  int64_t total = 0;
  // Scalar loads are as fast as gathers.
  for (size_t i = 0, length = softmax.length; i < length; ++i) {
    const int32_t exp = table[-x[i]];
    exps[i] = exp;
    total += (int64_t{exp} + (1 << (kDropped - 1))) >> kDropped;
  }
  return total;
}

template <typename In, typename Out>
void QuantizedSoftmax(const ByteSoftmax& softmax, const MapCall& call) {
  const size_t length = softmax.length;
  const Run run(length);
  const I32 zero_point = hn::Set(kI32, softmax.params->zero_point);
  const I32 one = hn::Set(kI32, 1);
  const Out* const end = static_cast<Out*>(call.output) + call.count * length;
  auto* const scratch = static_cast<int32_t*>(call.scratch);
  ForEachGroup<In, Out>(call, length, [&](const In* input, size_t units, Out* output) {
    Multiplier reciprocals[kMostInGroup];
    for (size_t i = 0; i < units; ++i) {
      reciprocals[i] = ops::Reciprocal(
          LookUpExps(softmax, input + i * length, scratch + i * run.padded_length()));
    }
    for (size_t i = 0; i < units; ++i) {
      const I32 mantissa = hn::Set(kI32, reciprocals[i].mantissa);
      const int shift = 31 + 8 - ops::SoftmaxParams::kTotalFractionBits - reciprocals[i].exponent -
                        softmax.step_bits;
      run.Write(output + i * length, end, [&](size_t at) DARTER_INLINE_LAMBDA {
        const I32 share = MulQ31(hn::Load(kI32, scratch + i * run.padded_length() + at), mantissa);
        const I32 half_steps = hn::ShiftRightSame(share, Least(shift - 1, 31));
        return hn::Add(hn::ShiftRight<1>(hn::Add(half_steps, one)), zero_point);
      });
    }
  });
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
          means[i] = norm.centred ? hn::Div(SumOf(run, read), divisor) : Floats(0);
        }
        const auto centred = [&](size_t i, size_t at) {
          return hn::Sub(LoadWide(input + i * norm.length + at), means[i]);
        };
        for (size_t i = 0; i < units; ++i) {
          const F32 squares =
              SumOf(run, [&](size_t at) { return hn::Mul(centred(i, at), centred(i, at)); });
          const F32 root = hn::Sqrt(hn::Add(hn::Div(squares, divisor), Floats(norm.epsilon)));
          factors[i] = hn::Div(Floats(1), AtLeast(root, Floats(norm.least_root)));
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
    .norm = {Normalize, PerVector(4)},
};

}  // namespace darter::cpu::DARTER_ISA
