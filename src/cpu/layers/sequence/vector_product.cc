// Constant weights times one vector at a time: what streaming models, the heads of classifiers and
// the decoding steps of transformers do. The time is that of reading the weights.

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>
#include <vector>

#include "cpu/integer_math.h"
#include "cpu/kernels/convert.h"
#include "cpu/layers/convolution.h"
#include "cpu/layers/fields.h"
#include "cpu/layers/rules.h"
#include "cpu/layers/sequence/weight_rows.h"
#include "ops/linear/matmul.h"

namespace darter::cpu {
namespace {

// Outputs are computed, and shared between threads, in chunks of this many.
constexpr int32_t kChunk = 64;
constexpr double kBytesPerCycle = 24;

// With fewer bytes of weights, passing the vector and the results between cores costs what the
// second one saves. It saves more on weights that would not stay in the cache of one.
bool IsWorthSharing(const Stage& stage, size_t bytes) {
  constexpr size_t kLeastCached = 384 << 10;
  if (bytes < kLeastCached / 2 || bytes >= kLeastCached) return bytes >= kLeastCached;
  size_t constants = 0;
  for (const Value& value : stage.values) constants += value.is_constant() ? value.tensor.bytes : 0;
  return constants > CoreCacheBytes() * 3 / 2;
}

int32_t ChunksOf(int32_t outputs) { return static_cast<int32_t>(CeilDivide(outputs, kChunk)); }

void DescribeRows(const Stage& stage, const Convolution& convolution, Layer& layer) {
  convolution.Describe(layer);
  layer.inputs = {convolution.input.operand()};
  if (convolution.samples.value != kOmitted) layer.inputs.push_back(convolution.samples.operand());
  layer.weight_bytes = convolution.filter.constant->tensor.bytes;
  layer.cycles_per_row =
      static_cast<double>(layer.weight_bytes) * convolution.output.width / kBytesPerCycle;
  if (IsWorthSharing(stage, layer.weight_bytes * convolution.output.pixels())) {
    layer.max_parts = ChunksOf(convolution.output.channels);
  }
}

RowRange Chunks(RowRange chunks, int32_t outputs) {
  return RowRange::Within(int64_t{chunks.begin} * kChunk, int64_t{chunks.end} * kChunk, outputs);
}

class VectorProductLayer final : public Layer {
 public:
  VectorProductLayer(const Stage& stage, const Convolution& convolution, WeightRows weights,
                     Ending ending, Isa isa)
      : kernels_(DotKernelsAt(isa)),
        weights_(std::move(weights)),
        ending_(ending),
        spread_depth_(convolution.filter.is_narrow() ? convolution.input.channels : 0),
        field_count_(convolution.integer() ? int{IntegerField::kCount} : int{FloatField::kCount}) {
    DescribeRows(stage, convolution, *this);
    if (convolution.has_residual()) inputs.push_back(convolution.residual.operand());
  }

  size_t ScratchBytes(int32_t /*most_rows*/) const override {
    return SpreadBytes(spread_depth_) + size_t{4} * kChunk * kChunksAtOnce;
  }

  void Run(const LayerCall& call) const override {
    const std::byte* vector = call.input(0).row(0);
    if (spread_depth_ > 0) {
      kernels_.for_nibbles.spread(call.input(0).row<int8_t>(0), spread_depth_, call.scratch);
      vector = call.scratch;
    }
    const RowRange chunks = call.PartOf(ChunksOf(weights_.count()));
    for (int32_t chunk = chunks.begin; chunk < chunks.end; chunk += kChunksAtOnce) {
      const RowRange units =
          Chunks({chunk, std::min(chunk + kChunksAtOnce, chunks.end)}, weights_.count());
      const ptrdiff_t first = units.begin;
      FinishArgs args{.sums = call.scratch + SpreadBytes(spread_depth_),
                      .count = units.size(),
                      .fields = ending_.fields + first * field_count_,
                      .epilogue = ending_.epilogue,
                      .output = call.output().row(0) + first * ending_.epilogue.output_bytes};
      weights_.Multiply(units, vector, args.sums);
      if (integer) {
        if (inputs.size() > 1) args.sample = call.input(1).row<Sample>(0);
        kernels_.finish_integers(args);
      } else {
        if (inputs.size() > 1) args.residual = call.input(1).row<float>(0) + first;
        kernels_.finish_floats(args);
      }
    }
  }

 private:
  static constexpr int32_t kChunksAtOnce = 8;

  const DotKernels& kernels_;
  WeightRows weights_;
  Ending ending_;
  int32_t spread_depth_;
  int field_count_;
};

// Int4 or int8 weights with a scale for each block. A chunk of them stays in the cache for all the
// rows.
class BlockScaledLayer final : public Layer {
 public:
  BlockScaledLayer(const Stage& stage, const Convolution& convolution, Isa isa)
      : kernels_(convolution.filter.is_narrow() ? DotKernelsAt(isa).for_nibbles
                                                : DotKernelsAt(isa).for_bytes),
        widen_float16_(ConvertKernelsAt(isa).widen_float16),
        weights_(convolution.filter.constant->tensor),
        depth_(convolution.input.channels),
        units_(convolution.output.channels),
        width_(convolution.output.width),
        blocks_(depth_ / weights_.quantization.blocks->shape.back()),
        bounds_(convolution.arithmetic.float_bounds),
        bias_(units_) {
    DescribeRows(stage, convolution, *this);
    cycles_per_row *= 2;
    good_rows = 16;
    if (convolution.bias != nullptr) {
      std::ranges::copy(convolution.bias->flat<float>(), bias_.begin());
    }
  }

  // Finds the sum of each unit's real weights, which the input's zero point multiplies.
  Status Build(Target& target, const Value& constant) {
    memory_ = constant.memory;
    ASSIGN_OR_RETURN(const Buffer scratch, Buffer::Uninitialized(ScratchBytes(1)));
    const auto add_up = [&](PackedWeights& totals) {
      std::byte* const spread = scratch.data() + ScalesBytes();
      kernels_.spread(std::vector<int8_t>(depth_, 1).data(), depth_, spread);
      for (int32_t chunk = 0; chunk < ChunksOf(units_); ++chunk) {
        const RowRange units = Chunks({chunk, chunk + 1}, units_);
        kernels_.scaled(Slice(units), Scales(units, scratch.data()), spread,
                        reinterpret_cast<float*>(totals.data) + units.begin);
      }
    };
    ASSIGN_OR_RETURN(
        totals_, target.weights->Get({constant.constant_id, 'B', static_cast<int64_t>(target.isa),
                                      reinterpret_cast<intptr_t>(scales())},
                                     units_ * sizeof(float), add_up));
    return {};
  }

  size_t ScratchBytes(int32_t most_rows) const override {
    return ScalesBytes() + SpreadBytes(depth_) * most_rows * width_;
  }

  void Run(const LayerCall& call) const override {
    const auto for_each_pixel = [&](const auto& visit) {
      std::byte* spread = call.scratch + ScalesBytes();
      for (int32_t y = call.rows.begin; y < call.rows.end; ++y) {
        for (ptrdiff_t x = 0; x < width_; ++x, spread += SpreadBytes(depth_)) visit(y, x, spread);
      }
    };
    for_each_pixel([&](int32_t y, ptrdiff_t x, std::byte* spread) {
      kernels_.spread(call.input(0).row<int8_t>(y) + x * depth_, depth_, spread);
    });
    const RowRange chunks = call.PartOf(ChunksOf(units_));
    for (int32_t chunk = chunks.begin; chunk < chunks.end; ++chunk) {
      const RowRange units = Chunks({chunk, chunk + 1}, units_);
      const BlockScales scales = Scales(units, call.scratch);
      for_each_pixel([&](int32_t y, ptrdiff_t x, const std::byte* spread) {
        float* const outputs = call.output().row<float>(y) + x * units_;
        kernels_.scaled(Slice(units), scales, spread, outputs + units.begin);
        Finish(call.input(1).row<Sample>(y)[x], units, outputs);
      });
    }
  }

 private:
  const void* scales() const { return weights_.quantization.blocks->scales.data; }
  size_t ScalesBytes() const { return AlignedSize(sizeof(float) * kChunk * blocks_); }

  Rows Slice(RowRange units) const {
    const ptrdiff_t stride = ptrdiff_t{depth_} * BitsOf(weights_.type) / 8;
    return {weights_.raw().data() + units.begin * stride, stride, units.size(), depth_};
  }

  BlockScales Scales(RowRange units, std::byte* scratch) const {
    const BlockQuantization& blocks = *weights_.quantization.blocks;
    const size_t count = units.size() * blocks_;
    const auto* const first = static_cast<const std::byte*>(scales()) +
                              units.begin * blocks_ * (BitsOf(blocks.scales.type) / 8);
    auto* const floats = reinterpret_cast<float*>(scratch);
    if (blocks.scales.type == DType::kFloat16) {
      widen_float16_(first, count, floats);
    } else {
      std::memcpy(floats, first, count * sizeof(float));
    }
    return {floats, std::countr_zero(static_cast<uint32_t>(blocks.shape.back()))};
  }

  void Finish(Sample sample, RowRange units, float* outputs) const {
    const auto* const totals = reinterpret_cast<const float*>(totals_->data);
    const float* const bias = bias_.data();
    const ops::Bounds<float> bounds = bounds_;
    const auto zero_point = static_cast<float>(sample.zero_point);
    for (int32_t i = units.begin; i < units.end; ++i) {
      outputs[i] = bounds.Clamp((outputs[i] - zero_point * totals[i]) * sample.scale + bias[i]);
    }
  }

  DotKernels::Spreading kernels_;
  decltype(ConvertKernels::widen_float16) widen_float16_;
  Tensor weights_;
  int32_t depth_;
  int32_t units_;
  int32_t width_;
  size_t blocks_;  // Of one unit.
  ops::Bounds<float> bounds_;
  std::vector<float> bias_;
  std::shared_ptr<const Buffer> memory_;
  WeightCache::Shared totals_;
};

// Whether the only output pixel reads all of the input, in the order of a row of weights.
bool IsOneVector(const Convolution& convolution) {
  const auto covers = [](const ops::WindowAxis& axis, int32_t extent) {
    return axis.pad_before == 0 && axis.size == extent && axis.span() == extent;
  };
  return convolution.output.pixels() == 1 && convolution.groups == 1 && !convolution.transposed &&
         covers(convolution.window.y, convolution.input.height) &&
         covers(convolution.window.x, convolution.input.width) &&
         convolution.filter.channel_stride == 1 &&
         convolution.filter.output_stride ==
             convolution.input.pixels() * convolution.input.channels;
}

}  // namespace

Result<bool> EmitVectorProduct(Lowering& lowering, const Convolution& windowed) {
  if (!IsOneVector(windowed)) return false;
  Convolution convolution = windowed;
  const Filter& filter = convolution.filter;
  const auto depth = static_cast<int32_t>(filter.output_stride);
  const int32_t units = convolution.output.channels;
  const int32_t lanes = DotKernelsAt(lowering.isa()).lanes;
  const bool suits = !convolution.integer()
                         ? depth >= 2 * lanes
                         : convolution.type == DType::kInt8 && filter.zero_point == 0 &&
                               depth >= 4 * lanes &&
                               (!filter.is_narrow() ||
                                (filter.constant->tensor.type == DType::kInt4 && depth % 8 == 0));
  if (!suits || (convolution.has_residual() && convolution.residual.channels != units)) {
    return false;
  }
  convolution.input = {convolution.input.value, 1, 1, 1, depth, convolution.input.element_bytes};
  ASSIGN_OR_RETURN(WeightRows weights,
                   WeightRows::Create(lowering.target(), *filter.constant, depth));
  ASSIGN_OR_RETURN(
      EndingWriter writer,
      EndingWriter::Create(lowering.stage(), convolution, lanes, CeilDivide(units, lanes),
                           convolution.arithmetic.input_zero_point + weights.offset()));
  const Ending ending =
      writer.Write(0, units, convolution.integer() ? weights.sums() : std::span<WeightSums>());
  lowering.Emit(std::make_unique<VectorProductLayer>(lowering.stage(), convolution,
                                                     std::move(weights), ending, lowering.isa()));
  return true;
}

Result<bool> LowerBlockScaled(Lowering& lowering, const StageNode& node) {
  if (node.op->code != OpCode::kFullyConnected) return false;
  const auto& params = node.params<ops::FullyConnectedParams>();
  const ValueId bias = node.optional_input(2);
  const Tensor* weights = lowering.Constant(node.inputs[1]);
  if (params.layout != ops::FullyConnectedParams::Layout::kBlockScaled || weights == nullptr ||
      (weights->type != DType::kInt4 && weights->type != DType::kInt8) ||
      params.final_activation != Activation::kNone ||
      (bias != kOmitted && lowering.Constant(bias) == nullptr)) {
    return false;
  }
  if (lowering.tensor(node.inputs[0]).type != DType::kFloat32) return false;
  const BlockQuantization& blocks = *weights->quantization.blocks;
  const int32_t size = blocks.shape[1];
  if (size < 8 || !std::has_single_bit(static_cast<uint32_t>(size)) || params.depth % size != 0 ||
      blocks.scales.shape != Shape{params.units, params.depth / size} ||
      blocks.scales.type == DType::kBFloat16 || blocks.has_zero_points()) {
    return false;
  }

  Convolution convolution{.input = lowering.ImageOf(node.inputs[0]),
                          .output = lowering.ImageOf(node.outputs[0]),
                          .filter = {.constant = lowering.Weights(node.inputs[1])},
                          .bias = lowering.Constant(bias),
                          .arithmetic = params.arithmetic};
  DescribeProduct(params.depth, params.units, convolution);
  EmitSampling(lowering, convolution);
  auto layer = std::make_unique<BlockScaledLayer>(lowering.stage(), convolution, lowering.isa());
  RETURN_IF_ERROR(layer->Build(lowering.target(), *convolution.filter.constant));
  lowering.Emit(std::move(layer));
  return true;
}

}  // namespace darter::cpu
