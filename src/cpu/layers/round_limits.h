#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "cpu/kernels/rounds.h"

namespace darter::cpu {

// The largest magnitudes of each packed weight, and of the sum of each pair, among the columns of a
// matrix.
class WeightExtremes {
 public:
  WeightExtremes(size_t words, bool are_signed)
      : are_signed_(are_signed), firsts_(2 * words), seconds_(2 * words), sums_(2 * words) {}

  void Include(const uint32_t* column);
  std::vector<RoundLimits> Limits() const;

 private:
  bool are_signed_;
  std::vector<int16_t> firsts_;
  std::vector<int16_t> seconds_;
  std::vector<int16_t> sums_;
};

}  // namespace darter::cpu
