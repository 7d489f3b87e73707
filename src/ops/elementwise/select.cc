// SELECT and SELECT_V2 take each element from one of two inputs, as a condition says.

#include <cstring>

#include "ops/elementwise/broadcast.h"
#include "ops/elementwise/numbers.h"
#include "ops/operands.h"

namespace darter::ops {
namespace {

struct Selection {
  Shape condition;  // The shape in which the condition broadcasts to the output.
};

Status Prepare(OpContext& node, const Shape& condition) {
  RETURN_IF_ERROR(RequireType(node.input(0), DType::kBool, "the condition"));
  RETURN_IF_ERROR(RequireType(node.input(2), node.input(1).type, "the second choice"));
  RETURN_IF_ERROR(RequireType(node.output(0), node.input(1).type, "the output"));
  ASSIGN_OR_RETURN(const Shape choices, BroadcastShape(node.input(1).shape, node.input(2).shape));
  ASSIGN_OR_RETURN(const Shape shape, BroadcastShape(condition, choices));
  RETURN_IF_ERROR(node.SetParams(Selection{condition}));
  return node.SetShape(0, shape);
}

Status PrepareV2(OpContext& node) { return Prepare(node, node.input(0).shape); }

// The choices have one shape, and a condition of rank 1 goes with their first axis.
Status PrepareV1(OpContext& node) {
  const Shape& shape = node.input(1).shape;
  Shape condition = node.input(0).shape;
  if (condition.elements() == 1 && shape.elements() == 1 && node.input(2).elements() == 1) {
    return PrepareV2(node);
  }
  RETURN_IF_ERROR(RequireShape(node.input(2), shape, "the second choice"));
  REQUIRE(condition == shape || (condition.rank() <= 1 && condition.rank() <= shape.rank() &&
                                 condition == shape.slice(0, condition.rank())),
          "condition {} must be a scalar, or match the first axis or all of choices {}", condition,
          shape);
  while (condition.rank() < shape.rank()) condition.push_back(1);
  return Prepare(node, condition);
}

template <size_t kBytes>
Status Select(OpContext& node) {
  const Tensor& yes = node.input(1);
  const Tensor& no = node.input(2);
  Tensor& output = node.output(0);
  const Shape& condition = node.params<Selection>().condition;
  for (BroadcastRuns run(output.shape, {condition, yes.shape, no.shape}); !run.done(); run.Next()) {
    const uint8_t* test = Elements<uint8_t>(node.input(0)) + run.offset(0);
    const std::byte* a = Elements<std::byte>(yes) + run.offset(1) * kBytes;
    const std::byte* b = Elements<std::byte>(no) + run.offset(2) * kBytes;
    std::byte* out = Elements<std::byte>(output) + run.start() * kBytes;
    const int64_t test_step = run.step(0);
    const size_t a_step = run.step(1) * kBytes;
    const size_t b_step = run.step(2) * kBytes;
    for (int64_t left = run.length(); left > 0; --left) {
      std::memmove(out, *test != 0 ? a : b, kBytes);
      test += test_step;
      a += a_step;
      b += b_step;
      out += kBytes;
    }
  }
  return {};
}

Status Eval(OpContext& node) {
  switch (ElementBytes(node.output(0))) {
    case 1:
      return Select<1>(node);
    case 2:
      return Select<2>(node);
    case 4:
      return Select<4>(node);
    case 8:
      return Select<8>(node);
    default:
      return Select<16>(node);
  }
}

constexpr Operator Selecting(OpCode code, Status (*prepare)(OpContext&)) {
  return {.code = code,
          .inputs = {3},
          .types = kWholeByteTypes,
          .typed_input = 1,
          .in_place = {1, 2},
          .prepare = prepare,
          .eval = Eval};
}

}  // namespace

extern const Operator kSelect = Selecting(OpCode::kSelect, PrepareV1);
extern const Operator kSelectV2 = Selecting(OpCode::kSelectV2, PrepareV2);

}  // namespace darter::ops
