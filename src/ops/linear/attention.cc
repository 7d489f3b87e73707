#include "ops/linear/attention.h"

#include <algorithm>
#include <cmath>

#include "base/flex.h"
#include "ops/elementwise/broadcast.h"
#include "ops/linear/products.h"
#include "ops/operands.h"

namespace darter::ops {
namespace {

enum Input : uint8_t { kQuery, kKey, kValue, kMask };

Status Prepare(OpContext& node) {
  constexpr const char* kRoles[] = {"the query", "the key", "the value", "the mask"};
  for (int i = 0; i < node.num_inputs(); ++i) {
    if (node.optional_input(i) == nullptr) continue;
    RETURN_IF_ERROR(RequireType(node.input(i), DType::kFloat32, kRoles[i]));
    RETURN_IF_ERROR(RequireRank(node.input(i), 4, kRoles[i]));
  }
  RETURN_IF_ERROR(RequireType(node.output(0), DType::kFloat32, "the output"));
  const Shape& query = node.input(kQuery).shape;
  const Shape& key = node.input(kKey).shape;
  const Shape& value = node.input(kValue).shape;
  REQUIRE(key[0] == query[0] && key[3] == query[3] && key[2] > 0 && query[2] % key[2] == 0,
          "key {} must have the batch and depth of query {}, and heads that divide its heads", key,
          query);
  REQUIRE(value.slice(0, 3) == key.slice(0, 3), "value {} and key {} may differ only in depth",
          value, key);
  if (const Tensor* mask = node.optional_input(kMask)) {
    const Shape logits = {query[0], query[2], query[1], key[1]};
    const Result<Shape> both = BroadcastShape(mask->shape, logits);
    REQUIRE(both.ok() && *both == logits, "mask {} does not broadcast to {}", mask->shape, logits);
  }
  ASSIGN_OR_RETURN(const FlexValue options, FlexValue::Map(node.custom_options()));
  const float scale = options["scale"].Float();
  RETURN_IF_ERROR(node.SetParams(
      AttentionParams{.scale = scale > 0 ? scale : 1 / std::sqrt(static_cast<float>(query[3])),
                      .logit_cap = options["logit_cap"].Float()}));
  RETURN_IF_ERROR(node.RequestScratch(key[1] * sizeof(float)));
  return node.SetShape(0, {query[0], query[1], query[2], value[3]});
}

void AddMask(TensorView<const float> mask, Index row, std::span<float> logits) {
  for (int axis = 0; axis < row.rank(); ++axis) {
    if (mask.dim(axis) == 1) row[axis] = 0;
  }
  const float* values = mask.slice(row).data();
  const size_t step = mask.dim(3) == 1 ? 0 : 1;
  for (size_t i = 0; i < logits.size(); ++i) logits[i] += values[i * step];
}

void Softmax(std::span<float> logits) {
  const float largest = std::ranges::max(logits);
  float total = 0;
  for (float& logit : logits) {
    logit = std::exp(logit - largest);
    total += logit;
  }
  for (float& logit : logits) logit /= total;
}

Status Eval(OpContext& node) {
  const auto& params = node.params<AttentionParams>();
  const TensorView<const float> query = node.input(kQuery).view<float>();
  const TensorView<const float> key = node.input(kKey).view<float>();
  const TensorView<const float> value = node.input(kValue).view<float>();
  const TensorView<float> output = node.output(0).view<float>();
  const std::span<float> logits(node.scratch<float>(), key.dim(1));
  std::ranges::fill(output, 0.0F);
  if (output.size() == 0 || logits.empty()) return {};
  const int64_t groups = key.dim(2);
  const int64_t depth = key.dim(3);
  for (const Index& at : Indices(query.shape().slice(0, 3))) {
    const int64_t group = at[2] / (query.dim(2) / groups);
    std::ranges::fill(logits, 0.0F);
    Products{query.slice(at).data(), key.slice({at[0]}).data()}.AddDots(
        0, group * depth, groups * depth, depth, logits);
    for (float& logit : logits) {
      logit *= params.scale;
      if (params.logit_cap > 0) logit = params.logit_cap * std::tanh(logit / params.logit_cap);
    }
    if (const Tensor* mask = node.optional_input(kMask)) {
      AddMask(mask->view<float>(), {at[0], at[2], at[1]}, logits);
    }
    Softmax(logits);
    const Products weighted{node.scratch<const float>(), value.slice({at[0]}).data()};
    const std::span<float> result = output.slice(at).flat();
    for (int64_t i = 0; i < std::ssize(logits); ++i) {
      weighted.AddScaled(i, (i * groups + group) * value.dim(3), result);
    }
  }
  return {};
}

}  // namespace

extern const Operator kScaledDotProductAttention = {
    .custom_name = "odml.scaled_dot_product_attention",
    .inputs = {3, 4},
    .types = {DType::kFloat32},
    .prepare = Prepare,
    .eval = Eval};

}  // namespace darter::ops
