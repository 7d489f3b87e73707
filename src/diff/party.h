#pragma once

#include <optional>
#include <string>
#include <vector>

#include "darter/diff.h"
#include "diff/sides/side.h"
#include "diff/spec/spec.h"

namespace darter::diff {

// The reference or the subject of a comparison: a side, and the model that it runs. Its arrays are
// in the order of the compared model's ports, whatever the order of its own.
class Party {
 public:
  static Result<Party> Open(const std::string& name, const Target& model, const Options& options);

  SideKind kind() const { return kind_; }
  const Target& target() const { return target_; }
  // Whether it is a runtime, and not a model or a record.
  bool runs_any_model() const { return kind_ == SideKind::kNamed || kind_ == SideKind::kLibrary; }
  // Whether it can run a part of a .tflite model.
  bool runs_cuts() const { return runs_any_model() || kind_ == SideKind::kModel; }
  Side& side() { return *side_; }
  // Empty unless it is a spec.
  const std::vector<Script>& scripts() const { return scripts_; }

  const Tensor& input(size_t position) const {
    return target_.entry.inputs[input_order_[position]].declared->tensor;
  }
  std::vector<int32_t> InputTensors() const;
  Result<Arrays> Run(const SpecRun& run);

 private:
  Party(SideKind kind, Target target) : kind_(kind), target_(std::move(target)) {}

  SideKind kind_;
  Target target_;
  std::optional<Side> side_;
  std::vector<Script> scripts_;
  std::vector<size_t> input_order_;
  std::vector<size_t> output_order_;
};

}  // namespace darter::diff
