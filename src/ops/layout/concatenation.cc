// CONCATENATION joins its inputs along one of their axes, and PACK along a new one.

#include "ops/layout/concatenation.h"

#include <cmath>

#include "ops/activation.h"
#include "ops/elementwise/numbers.h"
#include "ops/layout/outputs.h"

namespace darter::ops {
namespace {

bool NeedsRescaling(const Tensor& input, const Tensor& output) {
  return kByteTypes.contains(input.type) &&
         (input.quantization.scale() != output.quantization.scale() ||
          input.quantization.zero_point() != output.quantization.zero_point());
}

// The order of the float operations is LiteRT's, and decides the rounding.
Status FillRescaleTable(const Tensor& input, const Tensor& output, RescaleTable& table) {
  RETURN_IF_ERROR(RequirePerTensorQuantization(input, "an input that is rescaled"));
  RETURN_IF_ERROR(RequirePerTensorQuantization(output, "the output"));
  const float scale = input.quantization.scale() * (1 / output.quantization.scale());
  const float bias = static_cast<float>(-input.quantization.zero_point()) * scale;
  REQUIRE(std::isfinite(bias), "input scale {} is too large for output scale {}",
          input.quantization.scale(), output.quantization.scale());
  const Bounds<int32_t> range = StoredRange(output.type);
  for (int32_t stored = range.low; stored <= range.high; ++stored) {
    const double rescaled = std::round(static_cast<float>(stored) * scale + bias);
    const double clamped = range.Clamp(rescaled + output.quantization.zero_point());
    table[static_cast<uint8_t>(stored)] = static_cast<uint8_t>(static_cast<int32_t>(clamped));
  }
  return {};
}

Result<std::span<ParamSpan<const RescaleTable>>> MakeRescaleTables(OpContext& node) {
  std::span<ParamSpan<const RescaleTable>> tables;
  for (int i = 0; i < node.num_inputs(); ++i) {
    if (!NeedsRescaling(node.input(i), node.output(0))) continue;
    if (tables.empty()) {
      ASSIGN_OR_RETURN(tables, node.NewArray<ParamSpan<const RescaleTable>>(node.num_inputs()));
    }
    ASSIGN_OR_RETURN(const std::span<RescaleTable> table, node.NewArray<RescaleTable>(1));
    RETURN_IF_ERROR(FillRescaleTable(node.input(i), node.output(0), table[0]));
    tables[i] = table;
  }
  return tables;
}

Status RequireInputsOfOneType(const OpContext& node) {
  for (int i = 0; i < node.num_inputs(); ++i) {
    RETURN_IF_ERROR(RequireType(node.input(i), node.input(0).type, "every input"));
  }
  return {};
}

Status Finish(OpContext& node, int axis, const Shape& shape) {
  RETURN_IF_ERROR(SetMovedShape(node, 0, node.input(0), shape));
  ASSIGN_OR_RETURN(const auto tables, MakeRescaleTables(node));
  return node.SetParams(ConcatenationParams{axis, tables});
}

Status PrepareStack(OpContext& node, int32_t wanted_axis) {
  const Shape& each = node.input(0).shape;
  for (int i = 1; i < node.num_inputs(); ++i) {
    RETURN_IF_ERROR(RequireShape(node.input(i), each, "every input"));
  }
  ASSIGN_OR_RETURN(const int axis, ResolveAxis(wanted_axis, each.rank() + 1));
  ASSIGN_OR_RETURN(const Shape shape, InsertAxis(each, axis, node.num_inputs()));
  return Finish(node, axis, shape);
}

Status PrepareConcatenation(OpContext& node) {
  const auto options = node.options<ConcatenationOptions>();
  REQUIRE(options.activation == Activation::kNone, "it takes no fused activation, but has {}",
          static_cast<int>(options.activation));
  RETURN_IF_ERROR(RequireInputsOfOneType(node));
  Shape shape = node.input(0).shape;
  if (shape.rank() == 0) return PrepareStack(node, options.axis);
  ASSIGN_OR_RETURN(const int axis, ResolveAxis(options.axis, shape.rank()));
  int64_t total = 0;
  for (int i = 0; i < node.num_inputs(); ++i) {
    const Shape& part = node.input(i).shape;
    if (part.rank() == shape.rank()) shape[axis] = part[axis];
    REQUIRE(part == shape, "inputs {} and {} may differ only along axis {}", node.input(0).shape,
            part, axis);
    total += part[axis];
  }
  ASSIGN_OR_RETURN(shape[axis], CheckedExtent(total));
  return Finish(node, axis, shape);
}

Status PreparePack(OpContext& node) {
  const auto options = node.options<PackOptions>();
  REQUIRE(options.values_count == node.num_inputs(), "values_count is {}, but there are {} inputs",
          options.values_count, node.num_inputs());
  RETURN_IF_ERROR(RequireInputsOfOneType(node));
  return PrepareStack(node, options.axis);
}

void Rescale(const RescaleTable& table, const Tensor& input, Tensor& output, Walk walk) {
  const auto* from = static_cast<const uint8_t*>(input.data);
  auto* to = static_cast<uint8_t*>(output.data);
  const Walk::Loop row = walk.RemoveInnermost();
  walk.ForEach([&table, from, to, row](int64_t source, int64_t target) {
    for (int64_t i = 0; i < row.count; ++i) to[target + i * row.to] = table[from[source + i]];
  });
}

// Each tensor is a matrix whose rows span the axes before the joined one.
Status Eval(OpContext& node) {
  const auto& params = node.params<ConcatenationParams>();
  Tensor& output = node.output(0);
  const int64_t rows = output.shape.elements(0, params.axis);
  const int64_t total_width = output.shape.elements(params.axis, output.rank());
  int64_t column = 0;
  for (int i = 0; i < node.num_inputs(); ++i) {
    const Tensor& input = node.input(i);
    const int64_t width = input.shape.elements(params.axis, input.rank());
    Walk walk(0, column);
    walk.Add({rows, width, total_width});
    walk.Add({width, 1, 1});
    if (params.rescale.empty() || params.rescale[i].empty()) {
      Copy(input, output, walk);
    } else {
      Rescale(params.rescale[i][0], input, output, walk);
    }
    column += width;
  }
  return {};
}

}  // namespace

extern const Operator kConcatenation = {.code = OpCode::kConcatenation,
                                        .inputs = {1, Arity::kAny},
                                        .types = kFixedSizeTypes,
                                        .prepare = PrepareConcatenation,
                                        .eval = Eval};

extern const Operator kPack = {.code = OpCode::kPack,
                               .inputs = {1, Arity::kAny},
                               .types = kWholeByteTypes,
                               .prepare = PreparePack,
                               .eval = Eval};

}  // namespace darter::ops
