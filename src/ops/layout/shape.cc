// SHAPE and RANK describe a tensor without reading its elements.

#include <algorithm>

#include "ops/operands.h"

namespace darter::ops {
namespace {

using ExtentTypes = TypeList<int32_t, int64_t>;

Status PrepareShape(OpContext& node) { return node.SetShape(0, {node.input(0).rank()}); }

Status EvalShape(OpContext& node) {
  return ExtentTypes::Visit(node.output(0).type, [&]<typename T>(T /*tag*/) {
    std::ranges::copy(node.input(0).shape, node.output(0).view<T>().data());
  });
}

Status PrepareRank(OpContext& node) { return node.SetShape(0, {}); }

Status EvalRank(OpContext& node) {
  node.output(0).view<int32_t>()() = node.input(0).rank();
  return {};
}

}  // namespace

extern const Operator kShape = {.code = OpCode::kShape,
                                .types = ExtentTypes::kSet,
                                .typed_input = -1,
                                .shape_inputs = {0},
                                .prepare = PrepareShape,
                                .eval = EvalShape};

extern const Operator kRank = {.code = OpCode::kRank,
                               .types = {DType::kInt32},
                               .typed_input = -1,
                               .shape_inputs = {0},
                               .prepare = PrepareRank,
                               .eval = EvalRank};

}  // namespace darter::ops
