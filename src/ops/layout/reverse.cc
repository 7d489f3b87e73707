// REVERSE_V2 reverses whole axes. REVERSE_SEQUENCE reverses a leading part of each batch's
// sequence.

#include "ops/layout/outputs.h"

namespace darter::ops {
namespace {

void Flip(Placement& placement, const Shape& box, int axis) {
  placement.offset += (box[axis] - 1) * placement.strides[axis];
  placement.strides[axis] *= -1;
}

Status PrepareReverse(OpContext& node) {
  const Tensor& input = node.input(0);
  ASSIGN_OR_RETURN(const Ints listed, Ints::Of(node.input(1), "the axes"));
  OperandSet axes;
  for (int64_t i = 0; i < listed.size(); ++i) {
    ASSIGN_OR_RETURN(const int axis, ResolveAxis(listed[i], input.rank()));
    REQUIRE(!axes.contains(axis), "axis {} is named twice", axis);
    axes = axes | OperandSet{axis};
  }
  RETURN_IF_ERROR(node.SetParams(axes));
  return SetMovedShape(node, 0, input, input.shape);
}

Status EvalReverse(OpContext& node) {
  const Tensor& input = node.input(0);
  Placement from = Placement::In(input.shape);
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (node.params<OperandSet>().contains(axis)) Flip(from, input.shape, axis);
  }
  return CopyToOutput(node, input, {input.shape, from, Placement::In(input.shape)});
}

struct SequenceAxes {
  int32_t sequence;
  int32_t batch;
};

Status PrepareReverseSequence(OpContext& node) {
  const auto options = node.options<ReverseSequenceOptions>();
  const Tensor& input = node.input(0);
  ASSIGN_OR_RETURN(const int sequence, ResolveAxis(options.seq_dim, input.rank()));
  ASSIGN_OR_RETURN(const int batch, ResolveAxis(options.batch_dim, input.rank()));
  REQUIRE(sequence != batch, "seq_dim and batch_dim must not both be axis {}", batch);
  RETURN_IF_ERROR(Ints::Of(node.input(1), "the lengths").status());
  RETURN_IF_ERROR(RequireShape(node.input(1), {input.dim(batch)}, "the lengths"));
  RETURN_IF_ERROR(node.SetParams(SequenceAxes{sequence, batch}));
  return SetMovedShape(node, 0, input, input.shape);
}

Status EvalReverseSequence(OpContext& node) {
  const auto [sequence, batch] = node.params<SequenceAxes>();
  const Tensor& input = node.input(0);
  Tensor& output = node.output(0);
  ASSIGN_OR_RETURN(const Ints lengths, Ints::Of(node.input(1), "the lengths"));
  const int32_t steps = input.dim(sequence);
  Shape box = input.shape;
  box[batch] = 1;
  for (int32_t i = 0; i < input.dim(batch); ++i) {
    REQUIRE(lengths[i] >= 0 && lengths[i] <= steps, "length {} must be from 0 to {}", lengths[i],
            steps);
    Placement to = Placement::In(input.shape);
    to.offset = i * to.strides[batch];
    Placement from = to;
    box[sequence] = static_cast<int32_t>(lengths[i]);
    Flip(from, box, sequence);
    Copy(input, output, {box, from, to});
    to.offset += lengths[i] * to.strides[sequence];
    box[sequence] = steps - box[sequence];
    Copy(input, output, {box, to, to});
  }
  return {};
}

}  // namespace

extern const Operator kReverseV2 = {.code = OpCode::kReverseV2,
                                    .inputs = {2},
                                    .types = kMovableTypes,
                                    .value_inputs = {1},
                                    .prepare = PrepareReverse,
                                    .eval = EvalReverse};

extern const Operator kReverseSequence = {.code = OpCode::kReverseSequence,
                                          .inputs = {2},
                                          .types = kWholeByteTypes,
                                          .prepare = PrepareReverseSequence,
                                          .eval = EvalReverseSequence};

}  // namespace darter::ops
