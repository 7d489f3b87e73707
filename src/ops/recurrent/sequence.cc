#include "ops/recurrent/sequence.h"

#include "ops/operands.h"

namespace darter::ops {

Status RequireState(const Tensor& state, DType type, int64_t batches, int64_t width) {
  RETURN_IF_ERROR(RequireType(state, type, "the state"));
  REQUIRE(state.elements() == batches * width,
          "the state has shape {}, but a batch of {} needs {} elements for each", state.shape,
          batches, width);
  return {};
}

Result<Sequence> Sequence::OneStep(const OpContext& node) {
  RETURN_IF_ERROR(RequireRank(node.input(0), 2, "the input"));
  Sequence sequence;
  sequence.batches = node.input(0).dim(0);
  return sequence;
}

Result<Sequence> Sequence::Forward(const OpContext& node, bool time_major) {
  const Tensor& input = node.input(0);
  RETURN_IF_ERROR(RequireRank(input, 3, "the input"));
  Sequence sequence;
  sequence.batches = input.dim(time_major ? 1 : 0);
  sequence.steps = input.dim(time_major ? 0 : 1);
  sequence.time_major = time_major;
  return sequence;
}

Result<Sequence> Sequence::BothWays(const OpContext& node, bool time_major, int aux_input,
                                    bool has_aux_weights, bool merge_outputs) {
  ASSIGN_OR_RETURN(Sequence sequence, Forward(node, time_major));
  REQUIRE(node.num_outputs() == (merge_outputs ? 1 : 2),
          "there must be one output with merge_outputs and two without, not {}",
          node.num_outputs());
  sequence.directions = 2;
  auto& [forward, backward] = sequence.passes;
  backward = {.output = merge_outputs ? 0 : 1, .backward = true};
  const Tensor* aux = node.optional_input(aux_input);
  if (aux == nullptr) {
    REQUIRE(!has_aux_weights, "there are auxiliary weights, but no auxiliary input");
    return sequence;
  }
  const Tensor& input = node.input(0);
  RETURN_IF_ERROR(RequireType(*aux, input.type, "the auxiliary input"));
  REQUIRE(aux->rank() == 3 && aux->shape.slice(0, 2) == input.shape.slice(0, 2),
          "auxiliary input {} must have the batches and steps of input {}", aux->shape,
          input.shape);
  if (has_aux_weights) {
    forward.aux_input = backward.aux_input = aux_input;
  } else {
    backward.input = aux_input;
  }
  return sequence;
}

Status Sequence::SetOutputShapes(OpContext& node) {
  Shape shape = node.input(0).shape;
  if (directions == 2 && passes[1].output == 0) passes[1].first_column = passes[0].width;
  for (const Pass& pass : std::span(passes, directions)) {
    RETURN_IF_ERROR(RequireType(node.output(pass.output), node.input(0).type, "the output"));
    ASSIGN_OR_RETURN(shape.back(), CheckedExtent(int64_t{pass.first_column} + pass.width));
    RETURN_IF_ERROR(node.SetShape(pass.output, shape));
  }
  return {};
}

}  // namespace darter::ops
