// softmax(query * key * scale + mask) * value, whether spelled out or as
// odml.scaled_dot_product_attention. It takes a few queries of one head at a time, so that their
// logits never leave the cache.

#include "ops/linear/attention.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "cpu/kernels/gates.h"
#include "cpu/kernels/normalize.h"
#include "cpu/layers/pointwise/operators.h"
#include "cpu/layers/rules.h"
#include "cpu/layers/sequence/items.h"
#include "cpu/layers/sequence/matrices.h"
#include "ops/linear/matmul.h"

namespace darter::cpu {
namespace {

// A key whose mask is this low gets no weight, so those past the last other key are never read:
// the unused part of a cache costs nothing.
constexpr float kMaskedOut = -1e30F;

struct Heads {
  int32_t queries = 0;
  int32_t keys = 0;
  int32_t key_depth = 0;
  int32_t value_depth = 0;
  Matrices query{};
  Matrices key{};
  Matrices value{};
  std::optional<Matrices> mask{};
  Matrices output{};
  float scale = 1;
  float cap = 0;
  std::vector<int32_t> model_nodes{};
};

class Attention {
 public:
  Attention(Heads heads, MatrixProduct logits, MatrixProduct results, Isa isa)
      : heads_(std::move(heads)),
        tanh_(GateKernelsAt(isa).tanh),
        softmax_(NormalizeKernelsAt(isa).softmax),
        logits_(std::move(logits)),
        results_(std::move(results)),
        keys_(heads_.keys),
        most_rows_(std::min({24, logits_.rows_at_once(), results_.rows_at_once()})) {}

  size_t scratch_bytes() const {
    return SoftmaxOffset() + NormalizeKernels::kSoftmaxScratch + 4 * keys_;
  }

  // An item is one query of one head.
  void operator()(int64_t item, int64_t end, std::byte* scratch) const {
    std::byte* const results_scratch = scratch + logits_.scratch_bytes();
    std::byte* const logits = scratch + LogitsOffset();
    std::byte* const weights = logits + LogitsBytes();
    const std::byte* key = nullptr;
    const std::byte* value = nullptr;
    for (int32_t rows = 0; item < end; item += rows) {
      const int64_t head = item / heads_.queries;
      const int64_t query = item % heads_.queries;
      rows = static_cast<int32_t>(std::min({most_rows_, heads_.queries - query, end - item}));
      if (const std::byte* next = heads_.key.At(head); next != key) {
        logits_.SetRight(key = next, scratch);
      }
      if (const std::byte* next = heads_.value.At(head); next != value) {
        results_.SetRight(value = next, results_scratch);
      }
      const auto* const mask =
          reinterpret_cast<const float*>(heads_.mask ? heads_.mask->At(head, query) : nullptr);
      const int32_t keys = KeysInUse(mask, rows);
      logits_.Multiply({heads_.query.At(head, query), key, logits, rows, heads_.key_depth, keys},
                       scratch);
      Weigh(mask, rows, keys, scratch);
      results_.Multiply(
          {weights, value, heads_.output.At(head, query), rows, keys, heads_.value_depth},
          results_scratch);
    }
  }

 private:
  size_t LogitsOffset() const { return logits_.scratch_bytes() + results_.scratch_bytes(); }
  size_t LogitsBytes() const { return AlignedSize(4 * keys_ * most_rows_); }
  size_t SoftmaxOffset() const { return LogitsOffset() + 2 * LogitsBytes(); }

  int32_t KeysInUse(const float* mask, int32_t rows) const {
    if (mask == nullptr || heads_.mask->strides.depth == 0) return heads_.keys;
    int32_t most = 0;
    for (int32_t i = 0; i < rows; ++i, mask += heads_.mask->strides.line) {
      int32_t keys = heads_.keys;
      while (keys > 0 && mask[keys - 1] <= kMaskedOut) --keys;
      most = std::max(most, keys > 0 ? keys : heads_.keys);
    }
    return most;
  }

  // From the logits to the weights.
  void Weigh(const float* mask, int32_t rows, int32_t keys, std::byte* scratch) const {
    auto* const logits = reinterpret_cast<float*>(scratch + LogitsOffset());
    float* const weights = logits + LogitsBytes() / 4;
    const bool only_scales = mask == nullptr && heads_.cap <= 0 && heads_.scale > 0;
    for (int32_t i = 0; i < rows && !only_scales; ++i) {
      Adjust(mask != nullptr ? mask + i * heads_.mask->strides.line : nullptr, logits + i * keys_,
             keys);
    }
    const size_t together = keys == keys_ ? rows : 1;
    for (size_t at = 0; at < size_t{1} * rows * keys_; at += together * keys_) {
      softmax_.run({static_cast<size_t>(keys), only_scales ? heads_.scale : 1},
                   {{logits + at}, weights + at, together, scratch + SoftmaxOffset()});
    }
  }

  void Adjust(const float* mask, float* logits, int32_t keys) const {
    float scale = heads_.scale;
    if (const float cap = heads_.cap; cap > 0) {
      for (int32_t i = 0; i < keys; ++i) logits[i] = logits[i] * scale / cap;
      tanh_(logits, keys);
      scale = cap;
    }
    if (mask != nullptr && heads_.mask->strides.depth != 0) {
      for (int32_t i = 0; i < keys; ++i) logits[i] = logits[i] * scale + mask[i];
    } else {
      const float term = mask != nullptr ? *mask : 0;
      for (int32_t i = 0; i < keys; ++i) logits[i] = logits[i] * scale + term;
    }
  }

  Heads heads_;
  decltype(GateKernels::tanh) tanh_;
  Map<Softmax> softmax_;
  MatrixProduct logits_;
  MatrixProduct results_;
  int64_t keys_;
  int64_t most_rows_;
};

// Its operands are [batch, position, head, depth], and heads share keys in equal groups.
Heads OfOperator(const Lowering& lowering, const StageNode& node) {
  const Shape& query = lowering.tensor(node.inputs[0]).shape;
  const auto by_head = [&](ValueId id) {
    const Shape& shape = lowering.tensor(id).shape;
    return Matrices{.id = id,
                    .tensor = &lowering.tensor(id),
                    .batch = {shape[0], shape[2], query[2] / shape[2]},
                    .along_batch = {0, {shape.elements(1, 4), shape[3], 0}},
                    .strides = {.line = shape.elements(2, 4)}};
  };
  const auto& params = node.params<ops::AttentionParams>();
  Heads heads{.queries = query[1],
              .keys = lowering.tensor(node.inputs[1]).dim(1),
              .key_depth = query[3],
              .value_depth = lowering.tensor(node.inputs[2]).dim(3),
              .query = by_head(node.inputs[0]),
              .key = by_head(node.inputs[1]),
              .value = by_head(node.inputs[2]),
              .output = by_head(node.outputs[0]),
              .scale = params.scale,
              .cap = params.logit_cap};
  std::swap(heads.value.strides.line, heads.value.strides.depth);
  if (node.optional_input(3) != kOmitted) {
    heads.mask = Matrices::Terms(lowering, node.inputs[3], {query[0], query[2]});
  }
  return heads;
}

// Works back from a product of weights and values.
class Matcher {
 public:
  Matcher(const Lowering& lowering, const StageNode& last)
      : lowering_(lowering), last_(last), results_(last.params<ops::BatchMatMulParams>()) {}

  std::optional<Heads> Match() {
    if (results_.left_transposed) return {};
    const StageNode* softmax = Behind(last_.inputs[0]);
    if (!Is(softmax, OpCode::kSoftmax) || softmax->options.as<SoftmaxOptions>().beta != 1)
      return {};
    Absorb(*softmax);
    const StageNode* node = Behind(softmax->inputs[0]);
    if (!Is(node, OpCode::kAdd)) return MatchLogits(node) ? std::optional(heads_) : std::nullopt;
    Absorb(*node);
    const Shape& sums = lowering_.tensor(node->outputs[0]).shape;
    for (const int side : {0, 1}) {
      if (!MatchLogits(Behind(node->inputs[side]))) continue;
      heads_.mask =
          Matrices::Terms(lowering_, node->inputs[1 - side], sums.slice(0, sums.rank() - 2));
      return heads_;
    }
    return {};
  }

 private:
  static bool Is(const StageNode* node, OpCode code) {
    return node != nullptr && node->op->code == code && !HasActivation(*node);
  }
  void Absorb(const StageNode& node) { heads_.model_nodes.push_back(node.model_node); }

  // What computes `id`, past reshapes, if each value on the way is one matrix for each product.
  const StageNode* Behind(ValueId id) const {
    const Shape& shape = lowering_.tensor(id).shape;
    const int rank = shape.rank();
    if (rank < 2 || shape.slice(rank - 2, rank) != Shape{results_.rows, results_.depth} ||
        shape.elements(0, rank - 2) != results_.batch.elements()) {
      return nullptr;
    }
    const StageNode* node = lowering_.SoleProducer(id);
    for (int skipped = 0; skipped < 2 && Is(node, OpCode::kReshape); ++skipped) {
      if (lowering_.tensor(node->inputs[0]).rank() < 2) return nullptr;
      const Shape& before = lowering_.tensor(node->inputs[0]).shape;
      if (before.slice(before.rank() - 2, before.rank()) != shape.slice(rank - 2, rank)) break;
      node = lowering_.SoleProducer(node->inputs[0]);
    }
    return node;
  }

  bool MatchLogits(const StageNode* node) {
    const StageNode* scaling = Is(node, OpCode::kMul) || Is(node, OpCode::kDiv) ? node : nullptr;
    float scale = 1;
    if (scaling != nullptr) {
      const bool divides = node->op->code == OpCode::kDiv;
      const int side = !divides && ScalarOf(lowering_, node->inputs[0]) ? 0 : 1;
      const float factor = ScalarOf(lowering_, node->inputs[side]).value_or(0);
      scale = divides ? 1 / factor : factor;
      node = std::isnormal(scale) ? Behind(node->inputs[1 - side]) : nullptr;
    }
    if (!Is(node, OpCode::kBatchMatmul) || lowering_.Weights(node->inputs[1]) != nullptr) {
      return false;
    }
    const auto& logits = node->params<ops::BatchMatMulParams>();
    if (logits.arithmetic.scheme != ops::Scheme::kFloat) return false;
    Absorb(*node);
    if (scaling != nullptr) Absorb(*scaling);
    using enum Matrices::Side;
    heads_.queries = logits.rows;
    heads_.keys = logits.columns;
    heads_.key_depth = logits.depth;
    heads_.value_depth = results_.columns;
    heads_.scale = scale;
    heads_.query =
        Matrices::Of(lowering_, node->inputs[0], logits.batch, !logits.left_transposed, kLeft);
    heads_.key =
        Matrices::Of(lowering_, node->inputs[1], logits.batch, logits.right_transposed, kRight);
    heads_.value =
        Matrices::Of(lowering_, last_.inputs[1], results_.batch, results_.right_transposed, kRight);
    heads_.output = Matrices::Terms(lowering_, last_.outputs[0], results_.batch);
    return true;
  }

  const Lowering& lowering_;
  const StageNode& last_;
  const ops::BatchMatMulParams& results_;
  Heads heads_;
};

}  // namespace

Result<bool> LowerAttention(Lowering& lowering, const StageNode& node) {
  std::optional<Heads> heads;
  if (node.op->custom_name == "odml.scaled_dot_product_attention") {
    heads = OfOperator(lowering, node);
  } else if (node.op->code == OpCode::kBatchMatmul &&
             node.params<ops::BatchMatMulParams>().arithmetic.scheme == ops::Scheme::kFloat) {
    heads = Matcher(lowering, node).Match();
  }
  if (!heads) return false;

  const ops::Arithmetic unbounded{.float_bounds = kUnbounded};
  ASSIGN_OR_RETURN(MatrixProduct logits,
                   MatrixProduct::Create(lowering, {.rows = heads->queries,
                                                    .depth = heads->key_depth,
                                                    .columns = heads->keys,
                                                    .left = heads->query.strides,
                                                    .right = heads->key.strides,
                                                    .output_stride = heads->keys,
                                                    .arithmetic = unbounded}));
  ASSIGN_OR_RETURN(MatrixProduct results,
                   MatrixProduct::Create(lowering, {.rows = heads->queries,
                                                    .depth = heads->keys,
                                                    .columns = heads->value_depth,
                                                    .left = {.line = heads->keys},
                                                    .right = heads->value.strides,
                                                    .output_stride = heads->output.strides.line,
                                                    .arithmetic = unbounded}));
  const int64_t count = heads->output.batch.elements();
  Step step{.label = "attention",
            .model_nodes = heads->model_nodes,
            .multiply_adds =
                count * heads->queries * heads->keys * (heads->key_depth + heads->value_depth),
            .writes = node.outputs};
  step.model_nodes.push_back(node.model_node);
  for (const Matrices* operand : {&heads->query, &heads->key, &heads->value}) operand->AddTo(step);
  if (heads->mask) heads->mask->AddTo(step);

  Items items{.count = count * heads->queries,
              .cycles = (logits.cycles() + results.cycles()) * static_cast<double>(count)};
  Attention attention(std::move(*heads), std::move(logits), std::move(results), lowering.isa());
  items.scratch_bytes = attention.scratch_bytes();
  items.run = std::move(attention);
  RETURN_IF_ERROR(EmitItems(lowering, std::move(step), std::move(items)));
  return true;
}

}  // namespace darter::cpu
