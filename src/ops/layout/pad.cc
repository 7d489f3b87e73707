// PAD and PADV2 surround a tensor with a value, and MIRROR_PAD with its own reflection.

#include "ops/layout/pad.h"

#include "ops/elementwise/numbers.h"

namespace darter::ops {
namespace {

Result<PadParams> PrepareMargins(OpContext& node) {
  const Tensor& input = node.input(0);
  Tensor operand = node.input(1);
  if (operand.type == DType::kBool) operand.type = DType::kInt8;
  ASSIGN_OR_RETURN(const Ints paddings, Ints::Of(operand, "the paddings"));
  RETURN_IF_ERROR(RequireShape(operand, {input.rank(), 2}, "the paddings"));
  PadParams params;
  Shape shape = input.shape;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const int64_t before = paddings[int64_t{2} * axis];
    const int64_t after = paddings[int64_t{2} * axis + 1];
    REQUIRE(before >= 0 && after >= 0 && before <= INT32_MAX && after <= INT32_MAX,
            "paddings {} and {} of axis {} must be from 0 to 2147483647", before, after, axis);
    ASSIGN_OR_RETURN(shape[axis], CheckedExtent(before + shape[axis] + after));
    params.before.push_back(static_cast<int32_t>(before));
    params.after.push_back(static_cast<int32_t>(after));
  }
  RETURN_IF_ERROR(SetMovedShape(node, 0, input, shape));
  return params;
}

Status PreparePad(OpContext& node) {
  ASSIGN_OR_RETURN(PadParams params, PrepareMargins(node));
  const Tensor& output = node.output(0);
  ASSIGN_OR_RETURN(params.zero, ZeroOf(output));
  if (const Tensor* value = node.optional_input(2); value != nullptr) {
    RETURN_IF_ERROR(RequireScalar(*value, output.type, "the padding value"));
    REQUIRE(!kQuantizedTypes.contains(output.type) ||
                (value->quantization.scale() == output.quantization.scale() &&
                 value->quantization.zero_point() == output.quantization.zero_point()),
            "the padding value must have the output's scale {} and zero point {}",
            output.quantization.scale(), output.quantization.zero_point());
  }
  return node.SetParams(params);
}

// How many elements at the edge a reflection leaves out.
int32_t EdgeOf(MirrorPadMode mode) { return mode == MirrorPadMode::kReflect ? 1 : 0; }

Status PrepareMirrorPad(OpContext& node) {
  ASSIGN_OR_RETURN(PadParams params, PrepareMargins(node));
  params.mode = node.options<MirrorPadOptions>().mode;
  const Shape& shape = node.input(0).shape;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const int32_t limit = shape[axis] == 0 ? 0 : shape[axis] - EdgeOf(params.mode);
    REQUIRE(params.before[axis] <= limit && params.after[axis] <= limit,
            "paddings {} and {} of axis {} must not pass the {} elements that can be mirrored",
            params.before[axis], params.after[axis], axis, limit);
  }
  return node.SetParams(params);
}

// Copies the input to the middle of the output, and then grows that box an axis at a time, from the
// last. pad(axis, is_before, box, corner) writes one margin.
template <typename Padder>
Status Surround(OpContext& node, Padder pad) {
  const auto& params = node.params<PadParams>();
  const Tensor& input = node.input(0);
  Tensor& output = node.output(0);
  Shape box = input.shape;
  Index corner = params.before;
  Copy(input, output, {box, Placement::In(box), Placement::In(output.shape, corner)});
  for (int axis = box.rank() - 1; axis >= 0; --axis) {
    box[axis] = params.after[axis];
    corner[axis] += input.dim(axis);
    if (box[axis] > 0) pad(axis, false, box, corner);
    box[axis] = params.before[axis];
    corner[axis] = 0;
    if (box[axis] > 0) pad(axis, true, box, corner);
    box[axis] = output.dim(axis);
  }
  return {};
}

Status EvalPad(OpContext& node) {
  const Tensor* operand = node.optional_input(2);
  const void* value = operand != nullptr ? operand->data : node.params<PadParams>().zero.bytes;
  Tensor& output = node.output(0);
  return Surround(node, [&](int /*axis*/, bool /*is_before*/, const Shape& box, Index corner) {
    Fill(value, output, box, Placement::In(output.shape, corner));
  });
}

Status EvalMirrorPad(OpContext& node) {
  const int32_t edge = EdgeOf(node.params<PadParams>().mode);
  Tensor& output = node.output(0);
  return Surround(node, [&](int axis, bool is_before, const Shape& box, Index corner) {
    const Placement margin = Placement::In(output.shape, corner);
    corner[axis] += is_before ? 2 * box[axis] - 1 + edge : -1 - edge;
    Placement mirrored = Placement::In(output.shape, corner);
    mirrored.strides[axis] *= -1;
    Copy(output, output, {box, mirrored, margin});
  });
}

}  // namespace

extern const Operator kPad = {.code = OpCode::kPad,
                              .inputs = {2, 3},
                              .types = kWholeByteTypes,
                              .value_inputs = {1},
                              .prepare = PreparePad,
                              .eval = EvalPad};

extern const Operator kPadv2 = {.code = OpCode::kPadv2,
                                .inputs = {2, 3},
                                .types = kWholeByteTypes,
                                .value_inputs = {1},
                                .prepare = PreparePad,
                                .eval = EvalPad};

extern const Operator kMirrorPad = {.code = OpCode::kMirrorPad,
                                    .inputs = {2},
                                    .types = kWholeByteTypes,
                                    .value_inputs = {1},
                                    .prepare = PrepareMirrorPad,
                                    .eval = EvalMirrorPad};

}  // namespace darter::ops
