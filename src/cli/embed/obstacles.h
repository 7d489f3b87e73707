#pragma once

#include <set>
#include <string>
#include <vector>

#include "micro/load/make_plan.h"

namespace darter::cli {

// Gathers the causes that keep a model from a microcontroller, and leaves out their consequences.
class Obstacles final : public micro::FaultListener {
 public:
  explicit Obstacles(const std::set<std::string>& missing_operators)
      : missing_(missing_operators) {}

  void OnFault(const micro::Frame& frame, const micro::NodeRecord& node,
               const Status& fault) override;

  // One failure that names them all. `outcome` is how planning ended.
  Status Explain(const Status& outcome) const;

 private:
  const std::set<std::string>& missing_;
  bool heard_ = false;
  std::vector<std::string> nodes_;
};

}  // namespace darter::cli
