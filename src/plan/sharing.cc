#include "plan/sharing.h"

#include <algorithm>
#include <limits>

namespace darter::plan {
namespace {

using enum ValueUse::Kind;

// A union-find forest over `owner`. A root holds the facts of its whole buffer.
class Buffers {
 public:
  explicit Buffers(std::span<ValueUse> values) : values_(values) {}

  int32_t Owner(int32_t value) const {
    while (values_[value].owner != value) value = values_[value].owner;
    return value;
  }

  void Touch(int32_t value, int32_t step) {
    ValueUse& use = values_[value];
    if (use.owner == kNone) use.first = step;
    use.owner = value;
    use.last = use.kind == kOutput ? std::numeric_limits<int32_t>::max() : step;
  }

  void Share(const StepAccess& step, int32_t index) {
    const int32_t result = step.writes[0];
    if (step.is_view && Join(Owner(step.reads[0]), result)) return;
    for (const int32_t candidate : step.in_place) {
      const int32_t owner = Owner(candidate);
      const ValueUse& buffer = values_[owner];
      if (buffer.last != index || buffer.bytes != values_[result].bytes) continue;
      // Under another shape, the same bytes could be read after they are overwritten.
      if (std::ranges::any_of(step.reads, [&](int32_t read) {
            return read != candidate && Owner(read) == owner;
          })) {
        continue;
      }
      if (buffer.kind == kInternal && Join(owner, result)) return;
      if (buffer.kind == kInput && values_[result].donor == kNone) values_[result].donor = owner;
    }
  }

 private:
  bool Join(int32_t owner, int32_t newcomer) {
    ValueUse& buffer = values_[owner];
    ValueUse& value = values_[newcomer];
    if (buffer.kind == kMutable || buffer.bytes != value.bytes) return false;
    if (value.kind == kOutput) {
      if (buffer.kind != kInternal || buffer.needs_arena) return false;
      value.first = buffer.first;
      value.donor = buffer.donor;
      buffer.owner = newcomer;
      return true;
    }
    if (value.kind != kInternal || (buffer.kind != kInternal && value.needs_arena)) return false;
    buffer.last = std::max(buffer.last, value.last);
    buffer.needs_arena |= value.needs_arena;
    value.owner = owner;
    return true;
  }

  std::span<ValueUse> values_;
};

}  // namespace

void ShareBuffers(std::span<const StepAccess> steps, std::span<ValueUse> values) {
  Buffers buffers(values);
  const auto count = static_cast<int32_t>(steps.size());
  for (int32_t i = 0; i < count; ++i) {
    for (const int32_t value : steps[i].reads) buffers.Touch(value, i);
    for (const int32_t value : steps[i].writes) buffers.Touch(value, i);
  }
  for (int32_t i = 0; i < count; ++i) {
    // A value that several steps write is given its buffer by the first.
    if (!steps[i].writes.empty() && values[steps[i].writes[0]].first == i) {
      buffers.Share(steps[i], i);
    }
  }
  for (ValueUse& value : values) {
    if (value.owner != kNone) value.owner = buffers.Owner(value.owner);
  }
}

}  // namespace darter::plan
