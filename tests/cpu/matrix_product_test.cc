#include <flatbuffers/flexbuffers.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include <vector>

#include "cpu/differential.h"
#include "cpu/pointwise_shapes.h"

namespace darter::test {
namespace {

using enum DType;

int32_t Extent(Trial& t) { return t.OneOf({1, 2, t.Int(1, 12), t.Int(1, 90), t.Int(1, 90)}); }

// An input of that shape, or a TRANSPOSE of one.
int32_t Operand(Trial& t, DType type, const Shape& shape) {
  if (t.Chance()) return t.Input(type, shape);
  const std::vector<int32_t> order = AnyOrder(t, shape.rank());
  Shape stored = shape;
  for (int i = 0; i < shape.rank(); ++i) stored[order[i]] = shape[i];
  return t.graph.Apply(OpCode::kTranspose,
                       {t.Input(type, stored), t.graph.Constant<int32_t>({shape.rank()}, order)});
}

void CheckBatchMatMul(Trial& t, DType type, DType right_type) {
  const BatchMatMulOptions options{
      .adj_x = t.Chance(), .adj_y = t.Chance(), .asymmetric_quantize_inputs = t.Chance()};
  const int32_t depth = type == kInt16 && t.Int(0, 5) == 0 ? t.Int(250, 600) : Extent(t);
  const int32_t batch[] = {t.Int(1, 2), t.Int(1, 3)};
  const auto operand = [&](DType stored, int32_t lines, bool depth_is_last) {
    Shape shape;
    for (int axis = t.Int(0, 2); axis < 2; ++axis) shape.push_back(t.OneOf({1, batch[axis]}));
    shape.push_back(depth_is_last ? lines : depth);
    shape.push_back(depth_is_last ? depth : lines);
    if (stored == type) return Operand(t, type, shape);
    return t.graph.Quantize(t.Chance() ? t.Input(stored, shape) : t.Constant(stored, shape), 0.02F);
  };
  const int32_t left = operand(type, t.Int(0, 9) == 0 ? 230 : Extent(t), !options.adj_x);
  const int32_t right = operand(right_type, Extent(t), options.adj_y);
  const int32_t output = t.Result(type, 6 * std::sqrt(1.0F * depth));
  t.ExpectAgreement(t.Apply(OpCode::kBatchMatmul, {left, right}, output, options),
                    OpCode::kBatchMatmul);
}

TEST(CpuBatchMatMul, Float) {
  ForSeeds(120, [](Trial& t) { CheckBatchMatMul(t, kFloat32, kFloat32); });
}

TEST(CpuBatchMatMul, Int8) {
  ForSeeds(120, [](Trial& t) { CheckBatchMatMul(t, kInt8, kInt8); });
}

TEST(CpuBatchMatMul, Int16) {
  ForSeeds(60, [](Trial& t) { CheckBatchMatMul(t, kInt16, t.OneOf({kInt16, kInt8})); });
}

TEST(CpuBatchMatMul, Int16AtItsLimits) {
  ForSeeds(4, [](Trial& t) {
    const auto filled = [&](const Shape& shape, int16_t value) {
      const std::vector<int16_t> values(shape.elements(), value);
      return t.graph.Quantize(t.Input(kInt16, shape, std::as_bytes(std::span(values))), 0x1p-15F);
    };
    const std::vector inputs = {filled({2, 700}, t.OneOf<int16_t>({INT16_MIN, INT16_MAX})),
                                filled({700, 3}, INT16_MIN)};
    t.ExpectAgreement(t.Apply(OpCode::kBatchMatmul, inputs, t.Result(kInt16, 1500)),
                      OpCode::kBatchMatmul);
  });
}

TEST(CpuBatchMatMul, DynamicRange) {
  ForSeeds(60, [](Trial& t) { CheckBatchMatMul(t, kFloat32, kInt8); });
}

// Each row ends in keys that are masked out, as the unused part of a cache is.
int32_t Mask(Trial& t, Shape shape) {
  for (int axis = 0; axis < 4; ++axis) shape[axis] = t.OneOf({1, shape[axis], shape[axis]});
  const float hidden = t.OneOf({-std::numeric_limits<float>::infinity(), -1e38F, -100.0F});
  std::vector<float> mask;
  while (std::ssize(mask) < shape.elements()) {
    const int32_t used = t.Int(0, shape[3]);
    for (int32_t i = 0; i < shape[3]; ++i) mask.push_back(i < used ? t.Real(-1, 1) : hidden);
  }
  return t.Input(kFloat32, shape, std::as_bytes(std::span(mask)));
}

TEST(CpuAttention, AgreesForAnyHeadsMaskAndCap) {
  ForSeeds(80, [](Trial& t) {
    const int32_t batches = t.Int(1, 2);
    const int32_t groups = t.Int(1, 2);
    const Shape query = {batches, Extent(t), groups * t.Int(1, 3), Extent(t)};
    const int32_t keys = Extent(t);
    std::vector inputs = {t.Input(kFloat32, query),
                          t.Input(kFloat32, {batches, keys, groups, query[3]}),
                          t.Input(kFloat32, {batches, keys, groups, Extent(t)})};
    if (t.Int(0, 3) != 0) inputs.push_back(Mask(t, {batches, query[2], query[1], keys}));
    flexbuffers::Builder options;
    options.Map([&] {
      options.Float("scale", t.OneOf({0.0F, 0.1F}));
      options.Float("logit_cap", t.OneOf({0.0F, 1.5F}));
    });
    options.Finish();
    const int32_t output = t.Result(kFloat32);
    t.graph.AddNode({.custom_name = "odml.scaled_dot_product_attention",
                     .inputs = inputs,
                     .outputs = {&output, 1},
                     .custom_options = options.GetBuffer()});
    t.ExpectAgreement(output, OpCode::kCustom);
  });
}

TEST(CpuAttention, IsFoundWhereItIsSpelledOut) {
  ForSeeds(80, [](Trial& t) {
    const Shape logits = {t.Int(1, 2), t.Int(1, 3), Extent(t), Extent(t)};
    const auto matrices = [&](int32_t heads, int32_t rows, int32_t columns, bool transposed) {
      return Operand(t, kFloat32,
                     {logits[0], heads, transposed ? columns : rows, transposed ? rows : columns});
    };
    const int32_t depth = t.Int(1, 40);
    const BatchMatMulOptions first{.adj_x = t.Chance(), .adj_y = t.Chance()};
    const std::vector factors = {matrices(logits[1], logits[2], depth, first.adj_x),
                                 matrices(t.OneOf({1, logits[1]}), depth, logits[3], first.adj_y)};
    int32_t x = t.graph.Apply(OpCode::kBatchMatmul, factors, first);
    if (t.Chance()) {
      const int32_t scale = t.graph.Constant<float>({}, {t.OneOf({0.6F, -2.0F})});
      x = t.graph.Apply(t.OneOf({OpCode::kMul, OpCode::kDiv}), {x, scale});
    }
    if (t.Chance()) {
      std::vector terms = {x, Mask(t, logits)};
      if (t.Chance()) std::swap(terms[0], terms[1]);
      x = t.graph.Apply(OpCode::kAdd, terms);
    }
    if (t.Chance()) {
      x = t.graph.Apply(OpCode::kReshape, {x, t.Ints({3}, {-1, logits[2], logits[3]})});
    }
    x = t.graph.Apply(OpCode::kSoftmax, {x}, SoftmaxOptions{.beta = 1});
    x = t.graph.Apply(OpCode::kReshape,
                      {x, t.Ints({4}, {logits[0], logits[1], logits[2], logits[3]})});
    const BatchMatMulOptions second{.adj_y = t.Chance()};
    const int32_t values = matrices(t.OneOf({1, logits[1]}), logits[3], Extent(t), second.adj_y);
    t.ExpectStep("attention");
    t.ExpectAgreement(t.graph.Apply(OpCode::kBatchMatmul, {x, values}, second),
                      OpCode::kBatchMatmul);
  });
}

// Converters leave out -128, and some levels have a faster kernel for such weights.
int32_t SymmetricBytes(Trial& t, const Shape& shape) {
  std::vector<int8_t> values(shape.elements());
  for (int8_t& value : values) value = static_cast<int8_t>(t.OneOf({-127, 127, t.Int(-127, 127)}));
  return t.graph.Constant<int8_t>(shape, values);
}

TEST(CpuVectorProduct, IntegerWeights) {
  ForSeeds(80, [](Trial& t) {
    const DType type = t.OneOf({kFloat32, kInt8});
    const int kind = t.Int(0, 2);
    const Shape shape = {t.OneOf({t.Int(1, 70), t.Int(1, 1200)}),
                         kind == 0 ? 8 * t.Int(2, 40) : t.Int(16, 300)};
    const int32_t weights =
        kind == 2 ? SymmetricBytes(t, shape) : t.Constant(kind == 0 ? kInt4 : kInt8, shape);
    t.graph.Quantize(weights, (kind == 0 ? 0.1F : 0.005F) / std::sqrt(1.0F * shape[1]));
    const std::vector inputs = {t.Input(type, {1, shape[1]}), weights,
                                t.Constant(type == kInt8 ? kInt32 : kFloat32, {shape[0]})};
    const FullyConnectedOptions options{.activation = t.AnyActivation(),
                                        .asymmetric_quantize_inputs = t.Chance()};
    t.ExpectAgreement(t.Apply(OpCode::kFullyConnected, inputs, t.Result(type), options),
                      OpCode::kFullyConnected);
  });
}

TEST(CpuVectorProduct, AWindowOverAllOfAnImageWithAResidual) {
  ForSeeds(40, [](Trial& t) {
    const Shape filter = {t.Int(1, 700), t.Int(1, 3), t.Int(1, 3), t.Int(8, 50)};
    int32_t weights = t.Constant(t.OneOf({kFloat32, kFloat16}), filter, 0.1F);
    if (t.graph.info(weights).tensor.type == kFloat16) {
      weights = t.Apply(OpCode::kDequantize, {weights}, t.Result(kFloat32));
    }
    const int32_t sums =
        t.graph.Apply(OpCode::kConv2D,
                      {t.Input(kFloat32, {1, filter[1], filter[2], filter[3]}), weights,
                       t.Constant(kFloat32, {filter[0]})},
                      Conv2DOptions{.padding = Padding::kValid, .stride_w = 1, .stride_h = 1});
    t.ExpectAgreement(t.graph.Apply(OpCode::kAdd, {sums, t.Input(kFloat32, {1, 1, 1, filter[0]})},
                                    AddOptions{.activation = t.AnyActivation()}),
                      OpCode::kConv2D);
  });
}

TEST(CpuVectorProduct, ScalesPerBlock) {
  ForSeeds(60, [](Trial& t) {
    const int32_t block_size = 1 << t.Int(3, 8);
    const Shape shape = {t.Int(1, 200), block_size * t.Int(1, 7)};
    const int32_t weights = t.Constant(t.OneOf({kInt4, kInt8}), shape);
    std::vector<float> scales(shape.elements() / block_size);
    for (float& scale : scales) scale = t.Real(0, 0.03F);
    std::vector<Float16> halves(scales.begin(), scales.end());
    const Shape counts = {shape[0], shape[1] / block_size};
    const BlockQuantization blocks{
        .shape = {1, block_size},
        .scales = t.Chance() ? Tensor{.type = kFloat32, .shape = counts, .data = scales.data()}
                             : Tensor{.type = kFloat16, .shape = counts, .data = halves.data()},
        .given_by_size = t.Chance()};
    t.graph.Quantize(weights, {.blocks = &blocks});
    std::vector inputs = {t.Input(kFloat32, {1, t.OneOf({1, 1, 19}), t.Int(1, 2), shape[1]}),
                          weights};
    if (t.Chance()) inputs.push_back(t.Constant(kFloat32, {shape[0]}));
    const FullyConnectedOptions options{.activation = t.AnyActivation(),
                                        .keep_num_dims = t.Chance()};
    t.ExpectAgreement(t.graph.Apply(OpCode::kFullyConnected, inputs, options),
                      OpCode::kFullyConnected);
  });
}

}  // namespace
}  // namespace darter::test
