#include "runtime/node_services.h"

#include <algorithm>

#include "base/check.h"
#include "runtime/engine.h"
#include "runtime/frame.h"

namespace darter {
namespace {

// Operators see their inputs as const, but who holds a block is not part of a tensor's value.
Slot& SlotOf(const Tensor& tensor) { return static_cast<Slot&>(const_cast<Tensor&>(tensor)); }

}  // namespace

Result<Subroutine*> NodeServices::FindSubroutine(int32_t subgraph) {
  ASSIGN_OR_RETURN(Subroutine * frame, engine_.Callee(subgraph));
  return frame;
}

Result<ScalarCombiner> NodeServices::FindCombiner(int32_t subgraph) {
  const Graph& graph = engine_.model.graph();
  REQUIRE(subgraph >= 0 && subgraph < std::ssize(graph.subgraphs), "there is no subgraph {}",
          subgraph);
  const Subgraph& body = graph.subgraphs[subgraph];
  REQUIRE(body.inputs.size() == 2 && body.outputs.size() == 1,
          "subgraph {} must have two inputs and one output", subgraph);
  using enum ScalarCombiner::Kind;
  if (body.outputs[0] == body.inputs[0]) return ScalarCombiner{.kind = kFirst};
  if (body.outputs[0] == body.inputs[1]) return ScalarCombiner{.kind = kSecond};
  if (body.nodes.size() == 1 && std::ranges::equal(body.nodes[0].outputs, body.outputs) &&
      std::ranges::is_permutation(body.nodes[0].inputs, body.inputs)) {
    return ScalarCombiner{.code = body.nodes[0].code};
  }
  return Unsupported("subgraph {} must return an input, or apply one operator to the two",
                     subgraph);
}

Result<int32_t> NodeServices::ResourceId(const ResourceName& name) {
  return engine_.state.ResourceId(name);
}

Result<Tensor*> NodeServices::FindResource(int32_t id, ResourceKind kind) {
  return engine_.state.FindResource(id, kind);
}

void NodeServices::ExpectShape(Tensor& output, const Shape& shape) {
  output.shape = shape;
  ++expected_shapes;
}

Status NodeServices::Share(const Tensor& from, Tensor& to) {
  SlotOf(to).Share(SlotOf(from));
  return SlotOf(from).may_change() ? SlotOf(to).Own(engine_.pool) : Status();
}

void NodeServices::Release(const Tensor& tensor) {
  if (!SlotOf(tensor).read_later) SlotOf(tensor).Drop();
}

Status NodeServices::MakeWritable(Tensor& tensor, size_t bytes) {
  return SlotOf(tensor).MakeWritable(engine_.pool, bytes);
}

Status NodeServices::Load(const Tensor& resource, Tensor& to) {
  SlotOf(resource).block->lent = lends_variable_;
  return Share(resource, to);
}

Status NodeServices::Store(const Tensor& from, Tensor& resource) {
  Slot value = SlotOf(from);
  RETURN_IF_ERROR(value.Own(engine_.pool));
  Slot& cell = SlotOf(resource);
  if (cell.block) cell.block->lent = false;
  cell.type = value.type;
  cell.Share(value);
  return {};
}

}  // namespace darter
