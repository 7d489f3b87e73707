// TensorFlow's operators that are a builtin under another name.

#include <algorithm>
#include <array>
#include <memory>
#include <utility>
#include <vector>

#include "flex/operators.h"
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
  // The values for the spatial axes, of a list that has 1 for the batch and for the channels.
  template <size_t kAxes>
  std::array<int32_t, kAxes> Spatial(std::string_view name) {
    const std::vector<int64_t> all = def.Ints(name).value_or(std::vector<int64_t>(kAxes + 2, 1));
    std::array<int32_t, kAxes> values{};
    fits &= all.size() == kAxes + 2 && all.front() == 1 && all.back() == 1;
    for (size_t axis = 0; fits && axis < kAxes; ++axis) values[axis] = Narrow(all[axis + 1]);
    return values;
  }
  Padding PaddingKind() {
    const std::string_view padding = def.String("padding", {});
    fits &= padding == "SAME" || padding == "VALID";
    return padding == "SAME" ? Padding::kSame : Padding::kValid;
  }
  void RequireChannelsLast() {
    const std::string_view format = def.String("data_format", "NHWC");
    fits &= format == "NHWC" || format == "NDHWC";
  }
  DType TypeOf(int32_t tensor) const { return subgraph.tensors[tensor].tensor.type; }
  DType OutputType() const { return TypeOf(node.outputs.back()); }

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
  std::shared_ptr<std::vector<int32_t>> list{};  // That the options point to.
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
Options Indexing(Draft& draft) {
  draft.fits &= draft.def.String("bad_indices_policy", {}) != "IGNORE";
  return {};
}
Options Pooling(Draft& draft) {
  draft.RequireChannelsLast();
  const auto [stride_h, stride_w] = draft.Spatial<2>("strides");
  const auto [filter_h, filter_w] = draft.Spatial<2>("ksize");
  return Pool2DOptions{draft.PaddingKind(), stride_w, stride_h, filter_w, filter_h};
}
Options Convolving3D(Draft& draft) {
  draft.RequireChannelsLast();
  const auto [stride_d, stride_h, stride_w] = draft.Spatial<3>("strides");
  const auto [dilation_d, dilation_h, dilation_w] = draft.Spatial<3>("dilations");
  return Conv3DOptions{draft.PaddingKind(), stride_d,   stride_w,   stride_h,
                       Activation::kNone,   dilation_d, dilation_w, dilation_h};
}
template <typename BlockOptions>
Options MovingBlocks(Draft& draft) {
  draft.RequireChannelsLast();
  return BlockOptions{draft.Int("block_size")};
}
Options Squeezing(Draft& draft) {
  draft.list = std::make_shared<std::vector<int32_t>>();
  for (const int64_t axis : draft.def.Ints("squeeze_dims").value_or(std::vector<int64_t>())) {
    draft.list->push_back(draft.Narrow(axis));
  }
  return SqueezeOptions{*draft.list};
}

// These compute, and take 8- and 16-bit integers to be quantized, which TensorFlow does not.
constexpr Alias kArithmetic[] = {
    {"Abs", kAbs},
    {"Add", kAdd},
    {"AddN", kAddN},
    {"AddV2", kAdd},
    {"All", kReduceAll, Reducing},
    {"Any", kReduceAny, Reducing},
    {"ArgMax", kArgMax, [](Draft& draft) -> Options { return ArgMaxOptions{draft.OutputType()}; }},
    {"ArgMin", kArgMin, [](Draft& draft) -> Options { return ArgMinOptions{draft.OutputType()}; }},
    {"Atan2", kAtan2},
    {"AvgPool", kAveragePool2D, Pooling},
    {"BatchMatMul", kBatchMatmul, Multiplying},
    {"BatchMatMulV2", kBatchMatmul, Multiplying},
    {"BiasAdd", kAdd,
     [](Draft& draft) {
       draft.RequireChannelsLast();
       return Options();
     }},
    {"BitwiseXor", kBitwiseXor},
    {"Cast", kCast,
     [](Draft& draft) {
       draft.fits &= !draft.Flag("Truncate");
       return Options();
     }},
    {"Ceil", kCeil},
    {"ComplexAbs", kComplexAbs},
    {"Conv3D", kConv3D, Convolving3D},
    {"Cos", kCos},
    {"Cumsum", kCumsum,
     [](Draft& draft) -> Options {
       return CumsumOptions{draft.Flag("exclusive"), draft.Flag("reverse")};
     }},
    {"Div", kDiv},
    {"Elu", kElu},
    {"Equal", kEqual, Comparing},
    {"Exp", kExp},
    {"Floor", kFloor},
    {"FloorDiv", kFloorDiv},
    {"FloorMod", kFloorMod},
    {"Greater", kGreater},
    {"GreaterEqual", kGreaterEqual},
    {"Imag", kImag},
    {"LRN", kLocalResponseNormalization,
     [](Draft& draft) -> Options {
       return LocalResponseNormalizationOptions{
           draft.Int("depth_radius", 5), draft.def.Float("bias", 1), draft.def.Float("alpha", 1),
           draft.def.Float("beta", 0.5F)};
     }},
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
    {"MaxPool", kMaxPool2D, Pooling},
    {"Maximum", kMaximum},
    {"Mean", kMean, Reducing},
    {"Min", kReduceMin, Reducing},
    {"Minimum", kMinimum},
    {"Mul", kMul},
    {"Neg", kNeg},
    {"NotEqual", kNotEqual, Comparing},
    {"Pow", kPow},
    {"Prod", kReduceProd, Reducing},
    {"RFFT2D", kRfft2D},
    {"Range", kRange},
    {"Real", kReal},
    {"RealDiv", kDiv},
    {"Relu", kRelu},
    {"Relu6", kRelu6},
    {"RightShift", kRightShift},
    {"Round", kRound},
    {"Rsqrt", kRsqrt},
    {"ScatterNd", kScatterNd, Indexing},
    {"SegmentSum", kSegmentSum},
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
    {"TopKV2", kTopkV2},
    {"Unique", kUnique, [](Draft& draft) -> Options { return UniqueOptions{draft.OutputType()}; }},
    {"UnsortedSegmentMax", kUnsortedSegmentMax},
    {"UnsortedSegmentMin", kUnsortedSegmentMin},
    {"UnsortedSegmentProd", kUnsortedSegmentProd},
    {"UnsortedSegmentSum", kUnsortedSegmentSum},
    {"Where", kWhere},
};

constexpr Alias kMovements[] = {
    {"BatchToSpaceND", kBatchToSpaceNd},
    {"Bitcast", kBitcast},
    {"BroadcastArgs", kBroadcastArgs},
    {"BroadcastTo", kBroadcastTo},
    {"ConcatV2", kConcatenation,
     [](Draft& draft) -> Options { return ConcatenationOptions{draft.TakeAxis()}; }},
    {"DepthToSpace", kDepthToSpace, MovingBlocks<DepthToSpaceOptions>},
    {"ExpandDims", kExpandDims},
    {"Fill", kFill},
    {"GatherNd", kGatherNd, Indexing},
    {"GatherV2", kGather,
     [](Draft& draft) -> Options {
       return GatherOptions{draft.TakeAxis(), draft.Int("batch_dims")};
     }},
    {"MatrixDiag", kMatrixDiag},
    {"MatrixSetDiag", kMatrixSetDiag},
    {"MirrorPad", kMirrorPad,
     [](Draft& draft) -> Options {
       const bool reflects = draft.def.String("mode", {}) == "REFLECT";
       return MirrorPadOptions{reflects ? MirrorPadMode::kReflect : MirrorPadMode::kSymmetric};
     }},
    {"OneHot", kOneHot,
     [](Draft& draft) -> Options {
       draft.fits &=
           !draft.node.inputs.empty() && draft.TypeOf(draft.node.inputs[0]) != DType::kUInt8;
       return OneHotOptions{draft.Int("axis", -1)};
     }},
    {"Pack", kPack,
     [](Draft& draft) -> Options { return PackOptions{draft.Int("N"), draft.Int("axis")}; }},
    {"Pad", kPad},
    {"PadV2", kPadv2},
    {"Rank", kRank},
    {"Reshape", kReshape},
    {"ReverseSequence", kReverseSequence,
     [](Draft& draft) -> Options {
       return ReverseSequenceOptions{draft.Int("seq_dim"), draft.Int("batch_dim")};
     }},
    {"ReverseV2", kReverseV2},
    {"Select", kSelect},
    {"SelectV2", kSelectV2},
    {"Shape", kShape, [](Draft& draft) -> Options { return ShapeOptions{draft.OutputType()}; }},
    {"Slice", kSlice},
    {"SpaceToBatchND", kSpaceToBatchNd},
    {"SpaceToDepth", kSpaceToDepth, MovingBlocks<SpaceToDepthOptions>},
    {"Split", kSplit, [](Draft& draft) -> Options { return SplitOptions{draft.Int("num_split")}; }},
    {"SplitV", kSplitV,
     [](Draft& draft) -> Options { return SplitVOptions{draft.Int("num_split")}; }},
    {"Squeeze", kSqueeze, Squeezing},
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

std::optional<NativeNode> Translate(const Alias& alias, TypeSet types, Draft draft) {
  const Operator& op = *ops::FindOperator(alias.code, {});
  if (op.types.empty()) types = kCommonTypes;
  const bool is_plain = AllOperands(draft.subgraph, draft.node, [&](const Tensor& tensor) {
    return types.contains(tensor.type) && tensor.quantization.empty();
  });
  if (!is_plain || draft.node.outputs.empty()) return std::nullopt;
  draft.node.code = alias.code;
  draft.node.custom_options = {};
  if (alias.options != nullptr) draft.node.options = alias.options(draft);
  return draft.fits ? std::optional(NativeNode{&op, draft.node, draft.list}) : std::nullopt;
}

}  // namespace

std::optional<NativeNode> AsBuiltin(const Subgraph& subgraph, const Node& node,
                                    const NodeDef& def) {
  const Draft draft{subgraph, def, node};
  if (const Alias* alias = Lookup(kArithmetic, def.op, &Alias::name)) {
    return Translate(*alias, kArithmeticTypes, draft);
  }
  if (const Alias* alias = Lookup(kMovements, def.op, &Alias::name)) {
    return Translate(*alias, ops::kWholeByteTypes | TypeSet{DType::kString}, draft);
  }
  return std::nullopt;
}

}  // namespace darter::flex
