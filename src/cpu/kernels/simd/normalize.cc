// Each pass over a unit waits for a total from the one before. So a group of units goes through one
// pass at a time, and their waits overlap.

#include "cpu/kernels/normalize.h"

#include "cpu/kernels/simd/curves.h"
#include "cpu/kernels/simd/elements.h"

namespace darter::cpu::DARTER_ISA {
namespace {

constexpr size_t kMostInGroup = NormalizeKernels::kMostInGroup;

// Calls `visit(input, units, output)` for each group.
template <typename Visit>
HWY_INLINE void ForEachGroup(const MapCall& call, size_t length, const Visit& visit) {
  const size_t fitting = NormalizeKernels::kGroupElements / length;
  const size_t most = fitting == 0 ? 1 : Least(fitting, kMostInGroup);
  for (size_t done = 0; done < call.count; done += most) {
    visit(static_cast<const float*>(call.inputs[0]) + done * length, Least(most, call.count - done),
          static_cast<float*>(call.output) + done * length);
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
  ForEachGroup(call, length, [&](const float* input, size_t units, float* output) {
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

void Normalize(const Norm& params, const MapCall& call) {
  const Norm norm = params;
  const Run run(norm.length);
  const F32 divisor = Floats(norm.divisor);
  const float* const end = static_cast<float*>(call.output) + call.count * norm.length;
  ForEachGroup(call, norm.length, [&](const float* input, size_t units, float* output) {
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
    .norm = {Normalize, PerVector(7)},
};

}  // namespace darter::cpu::DARTER_ISA
