#pragma once

// Random draws that favour the values at which checks and arithmetic go wrong.

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <limits>
#include <random>

namespace darter::fuzz {

class Choices {
 public:
  explicit Choices(uint32_t seed) : random_(seed) {}

  int32_t Below(size_t count) { return static_cast<int32_t>(random_() % count); }
  bool OneIn(size_t count) { return Below(count) == 0; }
  // The range must not be empty.
  template <typename Range>
  auto& Among(Range&& range) {
    return std::begin(range)[Below(std::size(range))];
  }
  template <typename T>
  T OneOf(std::initializer_list<T> values) {
    return Among(values);
  }

  // In place of `old`. Narrowing it to any width leaves values of interest.
  int64_t Integer(int64_t old) {
    const auto near = [&](uint64_t value) { return static_cast<int64_t>(value + Below(3) - 1); };
    switch (Below(8)) {
      case 0:
      case 1:
        return near(old);
      case 2:
      case 3:
        return Below(14) - 4;
      case 4:
        return near(uint64_t{1} << Below(32));
      case 5:
        return near(-(uint64_t{1} << OneOf({7, 15, 16, 30, 31, 31, 62, 63})));
      default:
        return near((uint64_t{1} << OneOf({7, 8, 15, 16, 30, 31, 31, 31, 32, 62, 63})) - 1);
    }
  }

  float Real(float old) {
    using Limits = std::numeric_limits<float>;
    if (OneIn(2)) return old * OneOf({0.5F, 2.0F, 1e-3F, 1e3F, 1e-6F, 1e6F, 1e-12F, 1e12F});
    const float magnitude = OneOf({0.0F, 1.0F, 0.5F, 0x1p31F, 0x1p63F, Limits::min(), Limits::max(),
                                   Limits::denorm_min(), Limits::infinity(), Limits::quiet_NaN()});
    return OneIn(4) ? -magnitude : magnitude;
  }

 private:
  std::mt19937 random_;
};

}  // namespace darter::fuzz
