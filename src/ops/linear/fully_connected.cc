// FULLY_CONNECTED multiplies each row of the input by a matrix with one row per output.

#include "ops/linear/block_product.h"
#include "ops/linear/float_activation.h"
#include "ops/linear/layer.h"
#include "ops/linear/matmul.h"

namespace darter::ops {
namespace {

using Layout = FullyConnectedParams::Layout;

constexpr int32_t kTileUnits = 4;
constexpr int32_t kTileDepth = 16;

Result<Layout> LayoutOf(const OpContext& node, WeightsFormat format) {
  const Tensor& weights = node.input(1);
  const bool shuffled = format == WeightsFormat::kShuffled4x16Int8;
  REQUIRE(shuffled || format == WeightsFormat::kDefault, "weights format {} is unknown",
          static_cast<int>(format));
  REQUIRE(node.num_outputs() == (shuffled ? 2 : 1),
          "there must be a second output if, and only if, the weights are shuffled");
  if (shuffled) {
    RETURN_IF_ERROR(RequireType(node.input(0), DType::kUInt8, "the input of shuffled weights"));
    RETURN_IF_ERROR(RequireType(node.output(1), DType::kUInt8, "the second output"));
    REQUIRE(weights.dim(0) % kTileUnits == 0 && weights.dim(1) % kTileDepth == 0,
            "shuffled weights {} must be whole tiles of 4 by 16", weights.shape);
    return Layout::kShuffled;
  }
  return Layout::kRows;
}

Result<Shape> OutputShape(const Shape& input, const Shape& weights, bool keep_axes) {
  const int32_t depth = weights[1];
  if (keep_axes || depth == 0) {
    REQUIRE(input.rank() > 0 && input.back() == depth,
            "input {} and weights {} must have the same last extent", input, weights);
  } else {
    REQUIRE(input.elements() % depth == 0, "input {} is not whole rows of weights {}", input,
            weights);
  }
  if (keep_axes) {
    Shape shape = input;
    shape.back() = weights[0];
    return shape;
  }
  ASSIGN_OR_RETURN(
      const int32_t rows,
      CheckedExtent(depth == 0 ? input.elements(0, input.rank() - 1) : input.elements() / depth));
  return Shape{rows, weights[0]};
}

Status PrepareRows(OpContext& node, const FullyConnectedOptions& options,
                   FullyConnectedParams& params) {
  const ArithmeticOptions arithmetic{.activation = options.activation,
                                     .sum_type = options.quantized_bias_type,
                                     .asymmetric_input = options.asymmetric_quantize_inputs,
                                     .float_scale_product = true};
  ASSIGN_OR_RETURN(params.arithmetic,
                   PrepareArithmetic(node, LinearOperands::Of(node), arithmetic));
  return node.RequestScratch(Layer::ScratchBytes(params.arithmetic, params.depth));
}

Status Prepare(OpContext& node) {
  const LinearOperands operands = LinearOperands::Of(node);
  const Tensor& weights = operands.weights;
  RETURN_IF_ERROR(RequireRank(weights, 2, "the weights"));
  auto options = node.options<FullyConnectedOptions>();
  RETURN_IF_ERROR(RequireKnownActivation(options.activation));
  ASSIGN_OR_RETURN(const Shape shape,
                   OutputShape(operands.input.shape, weights.shape, options.keep_num_dims));
  FullyConnectedParams params{.rows = shape.elements(0, shape.rank() - 1),
                              .depth = weights.dim(1),
                              .units = weights.dim(0)};
  ASSIGN_OR_RETURN(params.layout, LayoutOf(node, options.weights_format));
  if (operands.input.type == DType::kFloat32 && weights.type != DType::kFloat32 &&
      options.activation > Activation::kRelu6) {
    std::swap(params.final_activation, options.activation);
  }
  RETURN_IF_ERROR(IsBlockProduct(operands, options) ? PrepareBlockProduct(node, options, params)
                                                    : PrepareRows(node, options, params));
  RETURN_IF_ERROR(node.SetParams(params));
  if (params.layout == Layout::kShuffled) RETURN_IF_ERROR(node.SetShape(1, operands.input.shape));
  return node.SetShape(0, shape);
}

// The format fixes both zero points at 128, and stores the weights with theirs removed.
void MultiplyShuffled(const FullyConnectedParams& params, const uint8_t* row, const Tensor& weights,
                      Layer& layer) {
  const Products products{row, static_cast<const int8_t*>(weights.data), 128};
  for (int32_t first = 0; first < params.units; first += kTileUnits) {
    layer.Emit<uint32_t>({first, first + kTileUnits}, [&](int64_t unit, std::span<uint32_t> sums) {
      for (int64_t at = 0; at < params.depth; at += kTileDepth) {
        products.AddDots(at, unit * params.depth + at * kTileUnits, kTileDepth, kTileDepth, sums);
      }
    });
  }
}

void EvalRows(OpContext& node) {
  const auto& params = node.params<FullyConnectedParams>();
  const LinearOperands operands = LinearOperands::Of(node);
  if (params.layout == Layout::kShuffled) {
    // The second output is a workspace that this kernel has no use for.
    std::ranges::fill(node.output(1).raw(), std::byte{0});
  }
  if (params.units == 0) return;
  Layer layer(params.arithmetic, operands, node.scratch<int8_t>());
  const auto multiply = [&]<typename P>(const P& products) {
    layer.Emit<typename P::Sum>({0, params.units}, [&](int64_t unit, auto sums) {
      products.AddDots(0, unit * params.depth, params.depth, params.depth, sums);
    });
  };
  const auto* row = static_cast<const uint8_t*>(operands.input.data);
  for (int64_t i = 0; i < params.rows; ++i, row += params.depth * ElementBytes(operands.input)) {
    if (params.layout == Layout::kShuffled) {
      MultiplyShuffled(params, row, operands.weights, layer);
    } else {
      layer.WithSample(row, params.depth, multiply);
    }
  }
}

Status Eval(OpContext& node) {
  const auto& params = node.params<FullyConnectedParams>();
  if (params.layout == Layout::kBlockScaled || params.layout == Layout::kQuantSpec) {
    EvalBlockProduct(node);
  } else {
    EvalRows(node);
  }
  if (params.final_activation != Activation::kNone) {
    Activate(params.final_activation, node.output(0).flat<float>());
  }
  return {};
}

}  // namespace

extern const Operator kFullyConnected = {.code = OpCode::kFullyConnected,
                                         .inputs = {2, 3},
                                         .outputs = {1, 2},
                                         .types = kLinearInputTypes,
                                         .prepare = Prepare,
                                         .eval = Eval};

}  // namespace darter::ops
