#include "flex/native.h"

#include <algorithm>
#include <array>

#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "flex/node_def.h"
#include "flex/operators.h"
#include "graph/operand_types.h"
#include "ops/operands.h"
#include "ops/table.h"

namespace darter::flex {
namespace {

using enum OpCode;

// A node on its way to becoming a builtin's.
struct Draft {
  // An integer attribute. One that does not fit leaves the node to TensorFlow.
  int32_t Int(std::string_view name, int32_t fallback = 0) {
    return Narrow(def.Int(name, fallback));
  }
  bool Flag(std::string_view name, bool fallback = false) const {
    return def.Int(name, fallback ? 1 : 0) != 0;
  }
  // Removes the last input, which must be a constant scalar, and gives its value.
  int32_t TakeAxis() {
    if (node.inputs.empty()) return Refuse();
    const TensorInfo& axis = subgraph.tensors[node.inputs.back()];
    node.inputs = node.inputs.first(node.inputs.size() - 1);
    const Result<ops::Ints> values = ops::Ints::Of(axis.tensor, "the axis");
    const bool is_known = axis.is_constant() && axis.sparsity == nullptr && values.ok();
    return is_known && values->size() == 1 ? Narrow((*values)[0]) : Refuse();
  }
  DType OutputType() const { return subgraph.tensors[node.outputs[0]].tensor.type; }

  int32_t Narrow(int64_t value) {
    return std::in_range<int32_t>(value) ? static_cast<int32_t>(value) : Refuse();
  }
  int32_t Refuse() {
    fits = false;
    return 0;
  }

  const Subgraph& subgraph;
  const NodeDef& def;
  Node node;
  bool fits = true;
};

// A builtin under TensorFlow's name.
struct Alias {
  std::string_view name;
  OpCode code;
  Options (*options)(Draft&) = nullptr;
};

Options Reducing(Draft& draft) { return ReducerOptions{draft.Flag("keep_dims")}; }
Options Multiplying(Draft& draft) {
  return BatchMatMulOptions{draft.Flag("adj_x") || draft.Flag("transpose_a"),
                            draft.Flag("adj_y") || draft.Flag("transpose_b")};
}
Options Comparing(Draft& draft) {
  draft.fits &= draft.Flag("incompatible_shape_error", true);
  return {};
}

// These compute, and take 8- and 16-bit integers to be quantized, which TensorFlow does not.
constexpr Alias kArithmetic[] = {
    {"Abs", kAbs},
    {"Add", kAdd},
    {"AddN", kAddN},
    {"AddV2", kAdd},
    {"All", kReduceAll, Reducing},
    {"Any", kReduceAny, Reducing},
    {"Atan2", kAtan2},
    {"BatchMatMul", kBatchMatmul, Multiplying},
    {"BatchMatMulV2", kBatchMatmul, Multiplying},
    {"BiasAdd", kAdd,
     [](Draft& draft) {
       draft.fits &= draft.def.String("data_format", "NHWC") == "NHWC";
       return Options();
     }},
    {"Ceil", kCeil},
    {"Cos", kCos},
    {"Cumsum", kCumsum,
     [](Draft& draft) -> Options {
       return CumsumOptions{draft.Flag("exclusive"), draft.Flag("reverse")};
     }},
    {"Elu", kElu},
    {"Equal", kEqual, Comparing},
    {"Exp", kExp},
    {"Floor", kFloor},
    {"FloorDiv", kFloorDiv},
    {"FloorMod", kFloorMod},
    {"Greater", kGreater},
    {"GreaterEqual", kGreaterEqual},
    {"LeakyRelu", kLeakyRelu,
     [](Draft& draft) -> Options { return LeakyReluOptions{draft.def.Float("alpha", 0.2F)}; }},
    {"Less", kLess},
    {"LessEqual", kLessEqual},
    {"Log", kLog},
    {"LogSoftmax", kLogSoftmax},
    {"LogicalAnd", kLogicalAnd},
    {"LogicalNot", kLogicalNot},
    {"LogicalOr", kLogicalOr},
    {"MatMul", kBatchMatmul, Multiplying},
    {"Max", kReduceMax, Reducing},
    {"Maximum", kMaximum},
    {"Mean", kMean, Reducing},
    {"Min", kReduceMin, Reducing},
    {"Minimum", kMinimum},
    {"Mul", kMul},
    {"Neg", kNeg},
    {"NotEqual", kNotEqual, Comparing},
    {"Pow", kPow},
    {"Prod", kReduceProd, Reducing},
    {"Range", kRange},
    {"RealDiv", kDiv},
    {"Relu", kRelu},
    {"Relu6", kRelu6},
    {"Round", kRound},
    {"Rsqrt", kRsqrt},
    {"Sigmoid", kLogistic},
    {"Sign", kSign},
    {"Sin", kSin},
    {"Softmax", kSoftmax, [](Draft& /*draft*/) -> Options { return SoftmaxOptions{1}; }},
    {"Sqrt", kSqrt},
    {"Square", kSquare},
    {"SquaredDifference", kSquaredDifference},
    {"Sub", kSub},
    {"Sum", kSum, Reducing},
    {"Tanh", kTanh},
};

constexpr Alias kMovements[] = {
    {"BroadcastTo", kBroadcastTo},
    {"ConcatV2", kConcatenation,
     [](Draft& draft) -> Options { return ConcatenationOptions{draft.TakeAxis()}; }},
    {"ExpandDims", kExpandDims},
    {"Fill", kFill},
    {"GatherNd", kGatherNd},
    {"GatherV2", kGather,
     [](Draft& draft) -> Options {
       return GatherOptions{draft.TakeAxis(), draft.Int("batch_dims")};
     }},
    {"Pack", kPack,
     [](Draft& draft) -> Options { return PackOptions{draft.Int("N"), draft.Int("axis")}; }},
    {"Pad", kPad},
    {"PadV2", kPadv2},
    {"Reshape", kReshape},
    {"ReverseV2", kReverseV2},
    {"SelectV2", kSelectV2},
    {"Shape", kShape, [](Draft& draft) -> Options { return ShapeOptions{draft.OutputType()}; }},
    {"Slice", kSlice},
    {"StridedSlice", kStridedSlice,
     [](Draft& draft) -> Options {
       return StridedSliceOptions{draft.Int("begin_mask"), draft.Int("end_mask"),
                                  draft.Int("ellipsis_mask"), draft.Int("new_axis_mask"),
                                  draft.Int("shrink_axis_mask")};
     }},
    {"Tile", kTile},
    {"Transpose", kTranspose},
    {"Unpack", kUnpack,
     [](Draft& draft) -> Options { return UnpackOptions{draft.Int("num"), draft.Int("axis")}; }},
    {"ZerosLike", kZerosLike},
};

constexpr TypeSet kCommonTypes = {DType::kFloat32, DType::kInt32, DType::kInt64, DType::kBool};
constexpr TypeSet kArithmeticTypes =
    kCommonTypes | TypeSet{DType::kFloat16, DType::kFloat64, DType::kComplex64};

template <typename Predicate>
bool AllOperands(const Subgraph& subgraph, const Node& node, Predicate holds) {
  const auto holds_for = [&](int32_t index) {
    return index != kOmitted && holds(subgraph.tensors[index].tensor);
  };
  return std::ranges::all_of(node.inputs, holds_for) &&
         std::ranges::all_of(node.outputs, holds_for);
}

std::optional<NativeNode> AsBuiltin(const Alias& alias, TypeSet types, Draft draft) {
  const Operator& op = *ops::FindOperator(alias.code, {});
  if (op.types.empty()) types = kCommonTypes;
  const bool is_plain = AllOperands(draft.subgraph, draft.node, [&](const Tensor& tensor) {
    return types.contains(tensor.type) && tensor.quantization.empty();
  });
  if (!is_plain || draft.node.outputs.empty()) return std::nullopt;
  draft.node.code = alias.code;
  draft.node.custom_options = {};
  if (alias.options != nullptr) draft.node.options = alias.options(draft);
  return draft.fits ? std::optional(NativeNode{&op, draft.node}) : std::nullopt;
}

std::optional<NativeNode> AsListOperator(const Operator& op, Draft draft) {
  static constexpr auto kTypeBytes = [] {
    std::array<uint8_t, kNumDTypes> bytes{};
    std::iota(bytes.begin(), bytes.end(), 0);
    return bytes;
  }();
  const int32_t items = draft.Int("element_dtype", TensorFlowType(DType::kInt32));
  for (const uint8_t& byte : kTypeBytes) {
    const auto type = static_cast<DType>(byte);
    if (TensorFlowType(type) != items || !ops::kWholeByteTypes.contains(type)) continue;
    if (op.custom_name == "TensorListElementShape" &&
        draft.Int("shape_type") != TensorFlowType(DType::kInt32)) {
      break;
    }
    draft.node.custom_options = {&byte, 1};
    return NativeNode{&op, draft.node};
  }
  return std::nullopt;
}

template <typename Table, typename Projection>
auto Lookup(const Table& table, std::string_view name, Projection name_of) {
  const auto found = std::ranges::find(table, name, name_of);
  return found == std::ranges::end(table) ? nullptr : &*found;
}

std::optional<NativeNode> Translate(const Subgraph& subgraph, const Node& node) {
  const Result<NodeDef> def = NodeDef::Of(node);
  if (!def.ok()) return std::nullopt;
  const Draft draft{subgraph, *def, node};
  if (const Alias* alias = Lookup(kArithmetic, def->op, &Alias::name)) {
    return AsBuiltin(*alias, kArithmeticTypes, draft);
  }
  if (const Alias* alias = Lookup(kMovements, def->op, &Alias::name)) {
    return AsBuiltin(*alias, ops::kWholeByteTypes | TypeSet{DType::kString}, draft);
  }
  if (const Operator* op = Lookup(Curves(), def->op, &Operator::custom_name)) {
    return NativeNode{op, node};
  }
  const Operator* op = Lookup(ListOperators(), def->op, &Operator::custom_name);
  if (op == nullptr && def->op.starts_with("TensorList")) op = ops::FindOperator(kCustom, def->op);
  return op != nullptr ? AsListOperator(*op, draft) : std::nullopt;
}

}  // namespace

NativeNodes::NativeNodes(const Graph& graph) {
  // TensorFlow's lists are not ours, so either all that use a list are native or none is.
  std::vector<const Node*> list_users;
  bool lists_are_native = true;
  for (const Subgraph& subgraph : graph.subgraphs) {
    for (const Node& node : subgraph.nodes) {
      if (!IsFlex(node)) continue;
      const std::optional<NativeNode> native = Translate(subgraph, node);
      const bool is_native = native && TakesTypes(*native->op, subgraph, native->node);
      if (is_native) nodes_.emplace(&node, *native);
      if (AllOperands(subgraph, node, [](const Tensor& t) { return t.type != DType::kVariant; })) {
        continue;
      }
      list_users.push_back(&node);
      lists_are_native &= is_native;
    }
  }
  if (lists_are_native) return;
  for (const Node* node : list_users) nodes_.erase(node);
}

}  // namespace darter::flex
