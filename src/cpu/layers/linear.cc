// Recognizes a convolution or matrix product, and the nodes around it that it can absorb.

#include <algorithm>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "cpu/layers/convolution.h"
#include "cpu/layers/rules.h"
#include "ops/elementwise/arithmetic.h"
#include "ops/layout/pad.h"
#include "ops/linear/conv.h"
#include "ops/linear/matmul.h"

namespace darter::cpu {
namespace {

using Kind = Epilogue::Kind;
constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr int64_t kFewElements = 1 << 22;

bool IsUnbounded(ops::Bounds<float> bounds) {
  return bounds.low <= std::numeric_limits<float>::lowest() &&
         bounds.high >= std::numeric_limits<float>::max();
}

void Absorb(Convolution& convolution, const StageNode& node) {
  convolution.label += "+" + std::string(node.op->name());
  convolution.model_nodes.push_back(node.model_node);
}

// The parameters of the PAD with real zeros that computes `id`, which then becomes its input.
const ops::PadParams* LookThroughPad(const Lowering& lowering, ValueId& id) {
  const StageNode* pad = lowering.Producer(id);
  if (pad == nullptr || pad->op->code != OpCode::kPad || pad->optional_input(2) != kOmitted) {
    return nullptr;
  }
  id = pad->inputs[0];
  return &pad->params<ops::PadParams>();
}

void AbsorbPadding(const Lowering& lowering, Convolution& convolution) {
  ValueId source = convolution.input.value;
  const ops::PadParams* pad = LookThroughPad(lowering, source);
  if (pad == nullptr) return;
  const Image image = lowering.ImageOf(source);
  if (image.batches != convolution.input.batches || image.channels != convolution.input.channels) {
    return;
  }
  convolution.model_nodes.push_back(lowering.Producer(convolution.input.value)->model_node);
  convolution.input = image;
  convolution.window.y.pad_before += pad->before[1];
  convolution.window.x.pad_before += pad->before[2];
}

void DescribeConvolution(const Lowering& lowering, const StageNode& node, Convolution& result) {
  const auto& params = node.params<ops::ConvParams>();
  const int32_t channels = result.input.channels / params.groups;
  result.window = params.window;
  result.groups = params.groups;
  result.arithmetic = params.arithmetic;
  result.group_stride = result.filter.channels = channels;
  if (node.op->code == OpCode::kDepthwiseConv2D) {
    result.filter.output_stride = 1;
    result.filter.tap_stride = result.output.channels;
  } else {
    result.filter.output_stride = int64_t{params.window.y.size} * params.window.x.size * channels;
    result.filter.tap_stride = channels;
  }
  if (!result.transposed) AbsorbPadding(lowering, result);
}

std::optional<Convolution> Recognize(const Lowering& lowering, const StageNode& node) {
  const OpCode code = node.op->code;
  const bool transposed =
      code == OpCode::kTransposeConv || node.op->custom_name == "Convolution2DTransposeBias";
  const bool windowed = transposed || code == OpCode::kConv2D || code == OpCode::kDepthwiseConv2D;
  if (!windowed && code != OpCode::kFullyConnected && code != OpCode::kBatchMatmul) return {};

  const ValueId input = node.inputs[code == OpCode::kTransposeConv ? 2 : 0];
  const ValueId bias = node.optional_input(code == OpCode::kTransposeConv ? 3 : 2);
  Convolution result{.input = lowering.ImageOf(input),
                     .output = lowering.ImageOf(node.outputs[0]),
                     .transposed = transposed,
                     .filter = {.constant = lowering.Weights(node.inputs[1])},
                     .bias = lowering.Constant(bias),
                     .type = lowering.tensor(input).type,
                     .output_type = lowering.tensor(node.outputs[0]).type,
                     .label = std::string(node.op->name()),
                     .model_nodes = {node.model_node}};
  if (result.filter.constant == nullptr || (bias != kOmitted && result.bias == nullptr)) return {};

  if (windowed) {
    DescribeConvolution(lowering, node, result);
  } else if (code == OpCode::kFullyConnected) {
    const auto& params = node.params<ops::FullyConnectedParams>();
    if (params.layout != ops::FullyConnectedParams::Layout::kRows ||
        params.final_activation != Activation::kNone) {
      return {};
    }
    result.arithmetic = params.arithmetic;
    DescribeProduct(params.depth, params.units, result);
  } else {
    const auto& params = node.params<ops::BatchMatMulParams>();
    if (params.left_transposed || params.right_batch.elements() != 1) return {};
    result.arithmetic = params.arithmetic;
    DescribeProduct(params.depth, params.columns, result);
    if (!params.right_transposed) {
      result.filter.output_stride = 1;
      result.filter.channel_stride = params.columns;
    }
  }

  using enum ops::Scheme;
  const ops::Scheme scheme = result.arithmetic.scheme;
  Filter& filter = result.filter;
  filter.type = filter.constant->tensor.type;
  if (scheme == kFloat) return result;
  if (BitsOf(filter.type) > 8 || scheme == kRawInteger) return {};
  if (scheme == kDynamicRange || filter.is_narrow()) filter.type = DType::kInt8;
  filter.zero_point = result.arithmetic.weights_zero_point;
  return result;
}

// A float convolution with no activation that has the shape of `result` and gives only `id`.
using Matcher = std::optional<Convolution> (*)(const Lowering&, const StageNode&);
std::optional<Convolution> OpenEnded(const Lowering& lowering, ValueId id, ValueId result,
                                     Matcher match) {
  const StageNode* producer = lowering.SoleProducer(id);
  if (producer == nullptr || lowering.tensor(id).shape != lowering.tensor(result).shape) return {};
  std::optional<Convolution> convolution = match(lowering, *producer);
  if (!convolution || convolution->arithmetic.scheme != ops::Scheme::kFloat ||
      !IsUnbounded(convolution->arithmetic.float_bounds) ||
      convolution->output.channels != lowering.ImageOf(result).channels) {
    return {};
  }
  convolution->output.value = result;
  return convolution;
}

std::optional<Convolution> RecognizeWithResidual(const Lowering& lowering, const StageNode& node) {
  if (node.op->code != OpCode::kAdd) return Recognize(lowering, node);
  // The later operand is the likelier to be next to the ADD in a chain.
  const int later = lowering.Producer(node.inputs[1]) > lowering.Producer(node.inputs[0]) ? 1 : 0;
  for (const int side : {later, 1 - later}) {
    ValueId other = node.inputs[1 - side];
    if (lowering.tensor(other).shape != lowering.tensor(node.outputs[0]).shape) continue;
    auto convolution = OpenEnded(lowering, node.inputs[side], node.outputs[0], Recognize);
    if (!convolution || convolution->depthwise()) continue;

    convolution->residual = lowering.ImageOf(other);
    if (const ops::PadParams* pad = LookThroughPad(lowering, other)) {
      const Image narrow = lowering.ImageOf(other);
      if (pad->before.back() == 0 && narrow.pixels() == convolution->output.pixels()) {
        convolution->residual = narrow;
      }
    }
    convolution->arithmetic.float_bounds = node.params<ops::AddParams>().real_bounds;
    Absorb(*convolution, node);
    return convolution;
  }
  return {};
}

std::optional<Convolution> RecognizeWithActivation(const Lowering& lowering,
                                                   const StageNode& node) {
  Kind kind = Kind::kClamp;
  ops::Bounds<float> bounds{0, kInfinity};
  std::vector<float> slopes;
  switch (node.op->code) {
    case OpCode::kRelu:
      break;
    case OpCode::kRelu6:
      bounds.high = 6;
      break;
    case OpCode::kHardSwish:
      kind = Kind::kHardSwish;
      break;
    case OpCode::kLeakyRelu:
      kind = Kind::kPRelu;
      slopes = {node.options.as<LeakyReluOptions>().alpha};
      break;
    case OpCode::kPrelu: {
      const Tensor* alpha = lowering.Constant(node.inputs[1]);
      if (alpha == nullptr || alpha->type != DType::kFloat32 ||
          (alpha->elements() > 1 && alpha->elements() != alpha->shape.back()))
        return {};
      kind = Kind::kPRelu;
      slopes.assign(alpha->flat<float>().begin(), alpha->flat<float>().end());
      break;
    }
    default:
      return RecognizeWithResidual(lowering, node);
  }
  auto convolution = OpenEnded(lowering, node.inputs[0], node.outputs[0], RecognizeWithResidual);
  if (!convolution) return {};
  convolution->activation = kind;
  convolution->arithmetic.float_bounds = bounds;
  convolution->slopes = std::move(slopes);
  Absorb(*convolution, node);
  return convolution;
}

// Kernels work along rows, so a sequence that is stored as a column is better seen as a row.
void LayColumnFlat(Convolution& convolution) {
  auto& [y, x] = convolution.window;
  const bool is_column = convolution.input.width == 1 && convolution.output.width == 1 &&
                         x.size == 1 && x.pad_before == 0;
  if (!is_column || (y.size == 1 && y.stride == 1 && y.pad_before == 0 && !convolution.depthwise()))
    return;
  std::swap(y, x);
  for (Image* image : {&convolution.input, &convolution.output, &convolution.residual}) {
    std::swap(image->height, image->width);
  }
}

// Padding is written out, so a window far larger than its image would waste memory.
bool HasModestPadding(const Convolution& convolution) {
  const auto& [y, x] = convolution.window;
  const Image& in = convolution.input;
  const auto modest = [](const ops::WindowAxis& axis, int32_t input) {
    return int64_t{axis.span()} + axis.pad_before + axis.stride <= 8 * int64_t{input} + 128;
  };
  const int64_t padded_pixels = (int64_t{in.height} + y.span()) * (int64_t{in.width} + x.span());
  const int64_t own_pixels = int64_t{in.height} * in.width + int64_t{y.size} * x.size;
  return modest(y, in.height) && modest(x, in.width) &&
         padded_pixels <= std::max<int64_t>(64 * own_pixels, kFewElements / in.channels);
}

}  // namespace

bool IsRectified(const Lowering& lowering, ValueId id) {
  const StageNode* producer = lowering.Producer(id);
  if (producer == nullptr) return false;
  switch (producer->op->code) {
    case OpCode::kRelu:
    case OpCode::kRelu6:
      return true;
    case OpCode::kConv2D:
    case OpCode::kDepthwiseConv2D:
      return producer->params<ops::ConvParams>().arithmetic.float_bounds.low == 0;
    case OpCode::kFullyConnected:
      return producer->params<ops::FullyConnectedParams>().arithmetic.float_bounds.low == 0;
    case OpCode::kAdd:
      return producer->params<ops::AddParams>().real_bounds.low == 0;
    default:
      return false;
  }
}

int32_t Settle(const Lowering& lowering, const Convolution& convolution, char kind,
               const std::function<int32_t()>& choose) {
  if (convolution.model_nodes.empty() || convolution.input.height * convolution.input.width == 1) {
    return choose();
  }
  return lowering.target().weights->Settle(
      {convolution.filter.constant->constant_id, kind, static_cast<int64_t>(lowering.isa()),
       lowering.stage().subgraph, convolution.model_nodes.front(), convolution.filter.first,
       convolution.filter.channels, static_cast<int64_t>(convolution.type)},
      choose);
}

void DescribeProduct(int32_t depth, int32_t units, Convolution& result) {
  if (result.output.channels != units) {
    const int64_t rows = result.output.pixels() * result.output.channels / units;
    result.output = {result.output.value,        1, static_cast<int32_t>(rows), 1, units,
                     result.output.element_bytes};
  }
  result.input = {result.input.value,
                  result.output.batches,
                  result.output.height,
                  result.output.width,
                  depth,
                  result.input.element_bytes};
  result.window = {.y = {.output = result.output.height}, .x = {.output = result.output.width}};
  result.is_product = true;
  result.filter.channels = depth;
  result.filter.output_stride = depth;
}

Result<bool> LowerLinear(Lowering& lowering, const StageNode& node) {
  std::optional<Convolution> convolution = RecognizeWithActivation(lowering, node);
  if (!convolution || !HasModestPadding(*convolution)) return false;
  LayColumnFlat(*convolution);
  convolution->rectified_input = IsRectified(lowering, convolution->input.value);
  if (convolution->arithmetic.scheme == ops::Scheme::kDynamicRange)
    EmitSampling(lowering, *convolution);
  if (convolution->depthwise()) return EmitDepthwise(lowering, *convolution);
  for (const auto emit :
       {EmitWithImageFeatures, EmitVectorProduct, EmitOneChannel, EmitLongFilter}) {
    ASSIGN_OR_RETURN(const bool taken, emit(lowering, *convolution));
    if (taken) return true;
  }
  ASSIGN_OR_RETURN(const bool transformed, EmitWinograd(lowering, *convolution));
  if (transformed) return true;
  return EmitDense(lowering, *convolution);
}

Result<bool> LowerDeepLinear(Lowering& lowering, const StageNode& node) {
  std::optional<Convolution> convolution = Recognize(lowering, node);
  if (!convolution || !HasModestPadding(*convolution)) return false;
  LayColumnFlat(*convolution);
  return EmitSplitSums(lowering, *convolution);
}

}  // namespace darter::cpu
