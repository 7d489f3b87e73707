#pragma once

// Turns the nodes of a stage into layers. It works from the last node to the first and lowers only
// those whose results are still wanted, so a rule fuses a producer simply by reading its inputs.

#include <cstdint>
#include <vector>

#include "cpu/layers/image.h"
#include "cpu/passes/uses.h"
#include "cpu/schedule/layer.h"
#include "cpu/target.h"
#include "stage/stage.h"
#include "stage/step.h"

namespace darter::cpu {

// A layer or, if that is null, a step that needs whole tensors.
struct Lowered {
  LayerPtr layer{};
  Step step{};
};

class Lowering {
 public:
  // In the order to run them.
  static Result<std::vector<Lowered>> Lower(Stage& stage, Target& target);

  Stage& stage() const { return stage_; }
  Target& target() const { return target_; }
  Isa isa() const { return target_.isa; }
  const Tensor& tensor(ValueId id) const { return stage_.tensor(id); }

  // Rank 4 is itself and higher ranks have more batches. Lower ranks are one column of pixels.
  // Rules only see nodes whose operands are not empty and have under 2^30 elements.
  Image ImageOf(ValueId id) const;

  // Null if `id` is omitted or not a constant.
  const Tensor* Constant(ValueId id) const;
  // The same, but for float32 weights it may give the float16 constant that they come from.
  const Value* Weights(ValueId id) const;

  // As in Uses, for the node being lowered.
  const StageNode* Producer(ValueId id) const;
  const StageNode* SoleProducer(ValueId id) const;

  // A new value with the extents of `like`, and kReadableSlack.
  Image Temporary(Image like);
  // `image`, or a copy of it, after any row of which kReadableSlack bytes may be read.
  Image WithSlack(const Image& image);

  // Appends to the work for the node being lowered, whose name it takes if it has no label.
  void Emit(LayerPtr layer);
  void Emit(Step step);
  // Appends a layer that only prepares an operand.
  void EmitHelper(LayerPtr layer);

 private:
  Lowering(Stage& stage, Target& target);

  Status LowerNode(const StageNode& node);
  bool HasOrdinarySizes(const StageNode& node) const;

  Stage& stage_;
  Target& target_;
  Uses uses_;
  int32_t current_ = 0;
  std::vector<Lowered> emitted_;
};

}  // namespace darter::cpu
