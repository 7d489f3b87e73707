#include "ops/indexing/combine.h"

#include <cassert>
#include <type_traits>

#include "ops/elementwise/numbers.h"
#include "ops/operands.h"

namespace darter::ops {
namespace {

using Types = TypeList<float, Float16, BFloat16, double, int8_t, int16_t, int32_t, int64_t, uint8_t,
                       uint16_t, uint32_t, uint64_t>;

template <Combination kHow, typename T>
T Combine(T a, T b) {
  using enum Combination;
  if constexpr (kHow == kKeep || kHow == kReplace) {
    return kHow == kKeep ? a : b;
  } else if constexpr (std::is_class_v<T>) {
    return T(Combine<kHow>(static_cast<float>(a), static_cast<float>(b)));
  } else if constexpr (kHow == kAdd || kHow == kMultiply) {
    return kHow == kAdd ? kPlus(a, b) : kTimes(a, b);
  } else if constexpr (kHow == kMinimum || kHow == kMaximum) {
    return kHow == kMinimum ? kSmaller(a, b) : kLarger(a, b);
  } else {
    return static_cast<T>(kHow == kAll ? a != 0 && b != 0 : a != 0 || b != 0);
  }
}

template <Combination kHow, typename T>
void CombineRun(const void* from, int64_t from_offset, void* to, int64_t to_offset,
                Walk::Loop loop) {
  const T* source = static_cast<const T*>(from) + from_offset;
  T* target = static_cast<T*>(to) + to_offset;
  for (int64_t i = 0; i < loop.count; ++i) {
    target[i * loop.to] = Combine<kHow>(target[i * loop.to], source[i * loop.from]);
  }
}

}  // namespace

Accumulator::Accumulator(Combination combination, const Tensor& from, Tensor& to)
    : from_(from.data), to_(to.data) {
  using enum Combination;
  DType stored = to.type;
  if (stored == DType::kBool) {
    stored = DType::kUInt8;
    if (combination == kAdd || combination == kMaximum) combination = kAny;
    if (combination == kMultiply || combination == kMinimum) combination = kAll;
  }
  [[maybe_unused]] const Status status = Types::Visit(stored, [&]<typename T>(T /*tag*/) {
    static constexpr decltype(run_) kRuns[] = {CombineRun<kKeep, T>,    CombineRun<kReplace, T>,
                                               CombineRun<kAdd, T>,     CombineRun<kMultiply, T>,
                                               CombineRun<kMinimum, T>, CombineRun<kMaximum, T>,
                                               CombineRun<kAll, T>,     CombineRun<kAny, T>};
    run_ = kRuns[static_cast<int>(combination)];
  });
  assert(status.ok());
}

void Accumulator::Run(Walk walk) const {
  const Walk::Loop loop = walk.RemoveInnermost();
  walk.ForEach([&](int64_t from, int64_t to) { Run(from, to, loop); });
}

}  // namespace darter::ops
