// odml.scaled_dot_product_attention, a few queries of one head at a time, so that their logits
// never leave the cache.

#include "ops/linear/attention.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "cpu/kernels/gates.h"
#include "cpu/kernels/normalize.h"
#include "cpu/layers/rules.h"
#include "cpu/layers/sequence/items.h"
#include "cpu/layers/sequence/matrix_product.h"

namespace darter::cpu {
namespace {

// A key whose mask is this low gets no weight, so those past the last other key are never read:
// the unused part of a cache costs nothing.
constexpr float kMaskedOut = -1e30F;

const float* Floats(const Tensor& tensor) { return static_cast<const float*>(tensor.data); }
const std::byte* Bytes(const float* values) { return reinterpret_cast<const std::byte*>(values); }

class Attention {
 public:
  Attention(const Lowering& lowering, const StageNode& node, MatrixProduct logits,
            MatrixProduct results)
      : params_(node.params<ops::AttentionParams>()),
        query_(lowering.tensor(node.inputs[0])),
        key_(lowering.tensor(node.inputs[1])),
        value_(lowering.tensor(node.inputs[2])),
        mask_(node.inputs.size() > 3 && node.inputs[3] != kOmitted
                  ? &lowering.tensor(node.inputs[3])
                  : nullptr),
        output_(lowering.tensor(node.outputs[0])),
        tanh_(GateKernelsAt(lowering.isa()).tanh),
        softmax_(NormalizeKernelsAt(lowering.isa()).softmax),
        logits_(std::move(logits)),
        results_(std::move(results)),
        keys_(key_.dim(1)),
        most_rows_(std::min({24, logits_.rows_at_once(), results_.rows_at_once()})) {}

  size_t scratch_bytes() const {
    return SoftmaxOffset() + NormalizeKernels::kSoftmaxScratch + 4 * keys_;
  }

  // An item is one query of one head.
  void operator()(int64_t item, int64_t end, std::byte* scratch) const {
    const int64_t queries = query_.dim(1);
    const int64_t heads = query_.dim(2);
    const int64_t groups = key_.dim(2);
    std::byte* const results_scratch = scratch + logits_.scratch_bytes();
    auto* const logits = reinterpret_cast<float*>(scratch + LogitsOffset());
    auto* const weights = reinterpret_cast<float*>(scratch + LogitsOffset() + LogitsBytes());
    const std::byte* key = nullptr;
    const std::byte* value = nullptr;
    for (int32_t rows = 0; item < end; item += rows) {
      const Place place{item / queries / heads, item / queries % heads, item % queries};
      rows =
          static_cast<int32_t>(std::min({int64_t{most_rows_}, queries - place.query, end - item}));
      const int64_t entry = place.batch * keys_ * groups + place.head / (heads / groups);
      if (const std::byte* next = Bytes(Floats(key_) + entry * key_.dim(3)); next != key) {
        key = next;
        value = Bytes(Floats(value_) + entry * value_.dim(3));
        logits_.SetRight(key, scratch);
        results_.SetRight(value, results_scratch);
      }
      const int32_t keys = KeysInUse(place, rows);
      const int64_t first = (place.batch * queries + place.query) * heads + place.head;
      logits_.Multiply({Bytes(Floats(query_) + first * query_.dim(3)), key,
                        reinterpret_cast<std::byte*>(logits), rows, query_.dim(3), keys},
                       scratch);
      for (int32_t i = 0; i < rows; ++i) {
        Adjust(MaskRow(place, i), logits + i * keys_, keys);
        softmax_.run({.length = static_cast<size_t>(keys)},
                     {{logits + i * keys_}, weights + i * keys_, 1, scratch + SoftmaxOffset()});
      }
      auto* const output = static_cast<std::byte*>(output_.data) + 4 * first * value_.dim(3);
      results_.Multiply({Bytes(weights), value, output, rows, keys, value_.dim(3)},
                        results_scratch);
    }
  }

 private:
  struct Place {
    int64_t batch;
    int64_t head;
    int64_t query;
  };

  size_t LogitsOffset() const { return logits_.scratch_bytes() + results_.scratch_bytes(); }
  size_t LogitsBytes() const { return AlignedSize(4 * keys_ * most_rows_); }
  size_t SoftmaxOffset() const { return LogitsOffset() + 2 * LogitsBytes(); }

  const float* MaskRow(const Place& place, int32_t row) const {
    if (mask_ == nullptr) return nullptr;
    const int64_t at[] = {place.batch, place.head, place.query + row};
    int64_t offset = 0;
    for (int axis = 0; axis < 3; ++axis) {
      if (mask_->dim(axis) > 1) offset = offset * mask_->dim(axis) + at[axis];
    }
    return Floats(*mask_) + offset * mask_->dim(3);
  }

  int32_t KeysInUse(const Place& place, int32_t rows) const {
    const int32_t all = key_.dim(1);
    if (mask_ == nullptr || mask_->dim(3) < all) return all;
    int32_t most = 0;
    for (int32_t i = 0; i < rows; ++i) {
      const float* const mask = MaskRow(place, i);
      int32_t keys = all;
      while (keys > 0 && mask[keys - 1] <= kMaskedOut) --keys;
      most = std::max(most, keys > 0 ? keys : all);
    }
    return most;
  }

  void Adjust(const float* mask, float* logits, int32_t keys) const {
    float scale = params_.scale;
    if (const float cap = params_.logit_cap; cap > 0) {
      for (int32_t i = 0; i < keys; ++i) logits[i] = logits[i] * scale / cap;
      tanh_(logits, keys);
      scale = cap;
    }
    if (mask != nullptr && mask_->dim(3) > 1) {
      for (int32_t i = 0; i < keys; ++i) logits[i] = logits[i] * scale + mask[i];
    } else {
      const float term = mask != nullptr ? *mask : 0;
      for (int32_t i = 0; i < keys; ++i) logits[i] = logits[i] * scale + term;
    }
  }

  const ops::AttentionParams& params_;
  const Tensor& query_;
  const Tensor& key_;
  const Tensor& value_;
  const Tensor* mask_;
  const Tensor& output_;
  decltype(GateKernels::tanh) tanh_;
  Map<Softmax> softmax_;
  MatrixProduct logits_;
  MatrixProduct results_;
  int64_t keys_;
  int32_t most_rows_;
};

}  // namespace

Result<bool> LowerAttention(Lowering& lowering, const StageNode& node) {
  if (node.op->custom_name != "odml.scaled_dot_product_attention") return false;
  const Shape& query = lowering.tensor(node.inputs[0]).shape;
  const Shape& key = lowering.tensor(node.inputs[1]).shape;
  const Shape& value = lowering.tensor(node.inputs[2]).shape;
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const ops::Arithmetic unbounded{.float_bounds = {-kInfinity, kInfinity}};
  ASSIGN_OR_RETURN(MatrixProduct logits,
                   MatrixProduct::Create(lowering, {.rows = query[1],
                                                    .depth = query[3],
                                                    .columns = key[1],
                                                    .left = {.line = query.elements(2, 4)},
                                                    .right = {.line = key.elements(2, 4)},
                                                    .output_stride = key[1],
                                                    .arithmetic = unbounded}));
  ASSIGN_OR_RETURN(MatrixProduct results,
                   MatrixProduct::Create(lowering, {.rows = query[1],
                                                    .depth = key[1],
                                                    .columns = value[3],
                                                    .left = {.line = key[1]},
                                                    .right = {.depth = value.elements(2, 4)},
                                                    .output_stride = ptrdiff_t{query[2]} * value[3],
                                                    .arithmetic = unbounded}));
  Items items{.count = query.elements(0, 3),
              .cycles = (logits.cycles() + results.cycles()) * query[0] * query[2]};
  Attention attention(lowering, node, std::move(logits), std::move(results));
  items.scratch_bytes = attention.scratch_bytes();
  items.run = std::move(attention);
  Step step = ReferenceStep(lowering.stage(), node);
  step.multiply_adds = items.count * key[1] * (query[3] + value[3]);
  RETURN_IF_ERROR(EmitItems(lowering, std::move(step), std::move(items)));
  return true;
}

}  // namespace darter::cpu
