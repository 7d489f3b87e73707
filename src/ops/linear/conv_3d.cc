// CONV_3D and CONV_3D_TRANSPOSE, over float32 volumes [batch, depth, height, width, channels].
// The filter is [depth, height, width, in, out] for the first and [..., out, in] for the second.

#include "ops/linear/conv_3d.h"

#include "ops/linear/layer.h"

namespace darter::ops {
namespace {

constexpr int kAxes = 3;

template <bool Transposed>
LinearOperands OperandsOf(const OpContext& node) {
  if (!Transposed) return LinearOperands::Of(node);
  return {node.input(2), node.input(1), node.optional_input(3), node.output(0)};
}

// Checks the operands, and slides the filter over `volume`.
Result<Conv3DParams> PrepareOver(OpContext& node, const LinearOperands& operands,
                                 const Shape& volume, int output_axis) {
  const Tensor& filter = operands.weights;
  RETURN_IF_ERROR(RequireRank(operands.input, 5, "the input"));
  RETURN_IF_ERROR(RequireRank(filter, 5, "the filter"));
  RETURN_IF_ERROR(RequireType(filter, DType::kFloat32, "the filter"));
  REQUIRE(operands.input.dim(4) == filter.dim(output_axis == 4 ? 3 : 4),
          "filter {} does not take the channels of input {}", filter.shape, operands.input.shape);
  const auto options = node.options<Conv3DOptions>();
  const int32_t strides[] = {options.stride_d, options.stride_h, options.stride_w};
  const int32_t dilations[] = {options.dilation_d, options.dilation_h, options.dilation_w};
  Conv3DParams params;
  for (int i = 0; i < kAxes; ++i) {
    ASSIGN_OR_RETURN(params.axes[i], WindowAxis::For(volume[i + 1], filter.dim(i), strides[i],
                                                     dilations[i], options.padding));
  }
  ASSIGN_OR_RETURN(params.arithmetic, PrepareArithmetic(node, operands,
                                                        {.channel_axis = output_axis,
                                                         .activation = options.activation}));
  RETURN_IF_ERROR(node.SetParams(params));
  return params;
}

Shape WindowCounts(const Conv3DParams& params, int32_t batch, int32_t channels) {
  return {batch, params.axes[0].output, params.axes[1].output, params.axes[2].output, channels};
}

Status PrepareForward(OpContext& node) {
  const LinearOperands operands = OperandsOf<false>(node);
  ASSIGN_OR_RETURN(const Conv3DParams params, PrepareOver(node, operands, operands.input.shape, 4));
  return node.SetShape(0, WindowCounts(params, operands.input.dim(0), operands.weights.dim(4)));
}

Status PrepareTransposed(OpContext& node) {
  const LinearOperands operands = OperandsOf<true>(node);
  ASSIGN_OR_RETURN(const Ints extents, Ints::Of(node.input(0), "the output shape"));
  ASSIGN_OR_RETURN(const Shape shape, extents.ToShape());
  REQUIRE(shape.rank() == 5, "output shape {} must have five extents", shape);
  ASSIGN_OR_RETURN(const Conv3DParams params, PrepareOver(node, operands, shape, 3));
  const Shape& input = operands.input.shape;
  REQUIRE(WindowCounts(params, shape[0], input[4]) == input && shape[4] == operands.weights.dim(3),
          "output shape {} is not one that filter {} turns into input {}", shape,
          operands.weights.shape, input);
  return node.SetShape(0, shape);
}

// Calls visit(voxel, tap) for each input voxel that reaches output position `at`, and the tap that
// joins them. Both are numbered in row-major order.
template <bool Transposed, int Axis = 0, typename Visitor>
void ForEachTap(const Conv3DParams& params, const Shape& input, const Index& at,
                const Visitor& visit, int64_t voxel = 0, int64_t tap = 0) {
  if constexpr (Axis == kAxes) {
    visit(voxel, tap);
  } else {
    const WindowAxis& axis = params.axes[Axis];
    const int32_t extent = input[Axis + 1];
    const auto descend = [&](int32_t position, int32_t axis_tap) {
      ForEachTap<Transposed, Axis + 1>(params, input, at, visit, voxel * extent + position,
                                       tap * axis.size + axis_tap);
    };
    const Interval range =
        Transposed ? axis.WindowsOver(at[Axis], extent) : axis.TapsInside(at[Axis], extent);
    for (int32_t i = range.begin; i < range.end; ++i) {
      if constexpr (Transposed) {
        const int32_t distance = at[Axis] - axis.Source(i, 0);
        if (distance % axis.dilation == 0) descend(i, distance / axis.dilation);
      } else {
        descend(axis.Source(at[Axis], i), i);
      }
    }
  }
}

template <bool Transposed>
Status Eval(OpContext& node) {
  const auto& params = node.params<Conv3DParams>();
  const LinearOperands operands = OperandsOf<Transposed>(node);
  const TensorView<const float> input = operands.input.view<float>();
  const Shape& output = operands.output.shape;
  if (output.elements() == 0) return {};
  const int64_t depth = input.dim(4);
  const int32_t channels = output[4];
  Layer layer(params.arithmetic, operands, nullptr);
  for (int32_t batch = 0; batch < output[0]; ++batch) {
    const Products products{input.slice({batch}).data(), operands.weights.flat<float>().data()};
    for (const Index& at : Indices(output.slice(1, 4))) {
      layer.Emit<float>({0, channels}, [&](int64_t channel, std::span<float> sums) {
        ForEachTap<Transposed>(params, input.shape(), at, [&](int64_t voxel, int64_t tap) {
          if constexpr (Transposed) {
            products.AddDots(voxel * depth, (tap * channels + channel) * depth, depth, depth, sums);
          } else {
            for (int64_t i = 0; i < depth; ++i) {
              products.AddScaled(voxel * depth + i, (tap * depth + i) * channels + channel, sums);
            }
          }
        });
      });
    }
  }
  return {};
}

}  // namespace

extern const Operator kConv3D = {.code = OpCode::kConv3D,
                                 .inputs = {2, 3},
                                 .types = {DType::kFloat32},
                                 .prepare = PrepareForward,
                                 .eval = Eval<false>};

extern const Operator kConv3DTranspose = {.code = OpCode::kConv3DTranspose,
                                          .inputs = {3, 4},
                                          .types = {DType::kFloat32},
                                          .typed_input = 2,
                                          .value_inputs = {0},
                                          .prepare = PrepareTransposed,
                                          .eval = Eval<true>};

}  // namespace darter::ops
