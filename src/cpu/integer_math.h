#pragma once

#include <cstdint>

namespace darter::cpu {

// For a positive divisor and a dividend of either sign.
constexpr int64_t FloorDivide(int64_t a, int64_t b) { return a / b - (a % b < 0 ? 1 : 0); }
constexpr int64_t CeilDivide(int64_t a, int64_t b) { return FloorDivide(a + b - 1, b); }
constexpr int64_t RoundUp(int64_t a, int64_t multiple) {
  return CeilDivide(a, multiple) * multiple;
}

}  // namespace darter::cpu
