#include "ops/signal/unit_circle.h"

#include <cmath>
#include <numbers>

namespace darter::ops {

// Turns a multiple of 30 degrees by what is left, whose series converge quickly.
Complex<double> OnUnitCircle(double angle) {
  constexpr double kStepHigh = 0x1.0c152382dp-1;  // Short, so that its multiples are exact.
  constexpr double kStepLow = 0x1.cd961196eccb8p-39;
  constexpr double kTall = std::numbers::sqrt3 / 2;
  static constexpr double kCosines[12] = {1,  kTall,  0.5,  0, -0.5, -kTall,
                                          -1, -kTall, -0.5, 0, 0.5,  kTall};
  const auto steps = static_cast<int>(std::lround(angle / kStepHigh));
  const double rest = (angle - steps * kStepHigh) - steps * kStepLow;
  double cosine_less_one = 0;
  double sine_ratio_less_one = 0;
  for (int power = 14; power > 0; power -= 2) {
    cosine_less_one = -rest * rest / (power * (power - 1)) * (1 + cosine_less_one);
    sine_ratio_less_one = -rest * rest / (power * (power + 1)) * (1 + sine_ratio_less_one);
  }
  const double sine = rest + rest * sine_ratio_less_one;
  const double x = kCosines[(steps + 24) % 12];
  const double y = kCosines[(steps + 21) % 12];
  return {x + (x * cosine_less_one - y * sine), y + (y * cosine_less_one + x * sine)};
}

}  // namespace darter::ops
