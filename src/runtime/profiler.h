#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "darter/interpreter.h"

namespace darter {

class Profiler {
 public:
  bool on() const { return on_; }
  void Switch(bool on);

  // The one entry for steps that are described alike. It keeps its address.
  StepProfile& EntryFor(StepProfile description);

  // Counts a call of `work`, less the time of steps inside it.
  template <typename Work>
  Status Time(StepProfile& entry, Work work) {
    const double counted_before = counted_;
    const auto start = std::chrono::steady_clock::now();
    Status status = work();
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    entry.seconds += elapsed.count() - (counted_ - counted_before);
    ++entry.calls;
    counted_ = counted_before + elapsed.count();
    return status;
  }

  // The steps that ran, in the order in which they first did.
  std::vector<StepProfile> Report() const;

 private:
  using Key = std::tuple<int32_t, std::vector<int32_t>, std::string, int64_t>;

  bool on_ = false;
  double counted_ = 0;
  std::deque<StepProfile> entries_;
  std::map<Key, StepProfile*> by_key_;
};

}  // namespace darter
