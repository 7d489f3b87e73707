// Reductions take one run of neighbouring axes at a time, innermost first.

#include "cpu/kernels/reduce.h"

#include <algorithm>

#include "cpu/integer_math.h"
#include "cpu/kernels/float_map.h"
#include "cpu/kernels/integer_map.h"
#include "cpu/layers/pointwise/map.h"
#include "cpu/layers/rules.h"
#include "ops/elementwise/numbers.h"
#include "ops/reduce/reduce.h"

namespace darter::cpu {
namespace {

// Each row of the input is a whole number of the reduction's units. Parts are ranges of columns.
class ReduceLayer final : public Layer {
 public:
  using Function = std::function<void(const Reduction&, const MapCall&)>;

  ReduceLayer(const Image& source, const Image& result, Reduction shape, Function run,
              double cycles)
      : run_(std::move(run)),
        shape_(shape),
        row_units_(result.width),
        source_bytes_(source.element_bytes),
        result_bytes_(result.element_bytes) {
    inputs = {source.operand()};
    output = result.operand();
    max_parts = static_cast<int32_t>(CeilDivide(shape.inner, kColumnsPerPart));
    cycles_per_row = cycles * static_cast<double>(source.row_elements()) + 4.0 * result.width;
  }

  void Run(const LayerCall& call) const override {
    const RowRange parts = call.PartOf(max_parts);
    const size_t first = parts.begin * kColumnsPerPart;
    Reduction shape = shape_;
    shape.columns = std::min(parts.end * kColumnsPerPart, shape.inner) - first;
    call.ForEachRun(1, [&](int32_t y, int32_t rows) {
      run_(shape, {.inputs = {call.input(0).row(y) + first * source_bytes_},
                   .output = call.output().row(y) + first * result_bytes_,
                   .count = rows * row_units_});
    });
  }

 private:
  static constexpr size_t kColumnsPerPart = 64;

  Function run_;
  Reduction shape_;
  size_t row_units_;
  size_t source_bytes_;
  size_t result_bytes_;
};

// Keeps the rows of `source` if they hold whole units, so that it can share a chain with the layer
// before. The result goes to `destination` or, if that is omitted, to a new value.
Image EmitStage(Lowering& lowering, Image source, Reduction shape, ValueId destination,
                ReduceLayer::Function run, double cycles, bool labelled) {
  const auto unit = static_cast<int32_t>(shape.length * shape.inner);
  if (source.row_elements() % unit != 0) {
    const auto units = static_cast<int32_t>(source.pixels() * source.channels / unit);
    source = {source.value, 1, units, 1, unit, source.element_bytes};
  }
  Image result = {destination,
                  source.batches,
                  source.height,
                  static_cast<int32_t>(source.row_elements() / unit),
                  static_cast<int32_t>(shape.inner),
                  4};
  if (destination == kOmitted) {
    result = lowering.Temporary(result);
  } else {
    result.element_bytes = lowering.ImageOf(destination).element_bytes;
  }
  auto layer = std::make_unique<ReduceLayer>(source, result, shape, std::move(run), cycles);
  labelled ? lowering.Emit(std::move(layer)) : lowering.EmitHelper(std::move(layer));
  return result;
}

// A long run that spans rows is cut at their ends. Its first stage then needs one row at a time,
// which threads can share and a chain can keep in the cache.
std::vector<Reduction> StagesOf(const Shape& shape, const Shape& kept, const Image& image) {
  constexpr size_t kLeastForOwnStage = 16;
  std::vector<Reduction> stages;
  size_t inner = 1;
  size_t elements = 1;  // Of the axes so far.
  bool open = false;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    const size_t extent = shape[axis];
    if (extent == 1) continue;
    if (kept[axis] > 1) {
      inner *= extent;
      open = false;
    } else {
      const bool cut =
          open && elements == image.row_elements() && stages.back().length >= kLeastForOwnStage;
      if (!open || cut) stages.push_back({.inner = inner});
      stages.back().length *= extent;
      open = true;
    }
    elements *= extent;
  }
  if (stages.empty()) stages.push_back({.inner = static_cast<size_t>(image.channels)});
  return stages;
}

// From totals to the output. Empty if they are the output.
BoundMap Finish(const Lowering& lowering, const StageNode& node, DType type, bool sums) {
  const auto& params = node.params<ops::ReduceParams>();
  if (type == DType::kFloat32 && node.op->code == OpCode::kMean) {
    return Bind(FloatMapKernelsAt(lowering.isa()).divide_by, static_cast<float>(params.count));
  }
  const auto requantize = IntegerMapKernelsAt(lowering.isa()).requantize.int32[type];
  if (!sums) {
    return Bind(requantize,
                {.output = {.multiplier = Multiplier::From(1), .bounds = ops::StoredRange(type)}});
  }
  return Bind(requantize,
              {static_cast<int32_t>(params.count * params.input_zero_point), params.output});
}

bool EmitReduction(Lowering& lowering, const StageNode& node, const ByType<Map<Reduction>>& kernel,
                   bool sums) {
  const auto& params = node.params<ops::ReduceParams>();
  const Tensor& input = lowering.tensor(node.inputs[0]);
  const DType type = input.type;
  if (type != DType::kFloat32) {
    const bool fits = ops::IsQuantized(input) && (params.count << BitsOf(type)) <= INT32_MAX;
    if (sums ? !fits : kernel[type].run == nullptr) return false;
  }
  Image image = lowering.WithSlack(lowering.ImageOf(node.inputs[0]));
  const std::vector<Reduction> stages = StagesOf(input.shape, params.kept, image);
  BoundMap finish = Finish(lowering, node, type, sums);
  for (const Reduction& stage : stages) {
    const bool first = &stage == &stages.front();
    const bool last = &stage == &stages.back() && !finish.run;
    const Map<Reduction> map = first || type == DType::kFloat32 ? kernel[type] : kernel.int32;
    image = EmitStage(lowering, image, stage, last ? node.outputs[0] : kOmitted, map.run,
                      map.cycles, first);
  }
  if (finish.run) {
    Image output = image;
    output.value = node.outputs[0];
    output.element_bytes = BitsOf(type) / 8;
    EmitFinish(lowering, image, output, std::move(finish));
  }
  return true;
}

bool EmitSearch(Lowering& lowering, const StageNode& node, const ReduceKernels& kernels) {
  const Tensor& input = lowering.tensor(node.inputs[0]);
  const Map<Search> map = kernels.find_extreme[input.type];
  if (map.run == nullptr) return false;
  const auto& params = node.params<ops::ArgExtremeParams>();
  const auto run = [map, largest = node.op->code == OpCode::kArgMax,
                    wide = lowering.tensor(node.outputs[0]).type == DType::kInt64](
                       const Reduction& shape, const MapCall& call) {
    map.run({shape, largest, wide}, call);
  };
  EmitStage(
      lowering, lowering.WithSlack(lowering.ImageOf(node.inputs[0])),
      {.length = static_cast<size_t>(params.length), .inner = static_cast<size_t>(params.stride)},
      node.outputs[0], run, map.cycles, true);
  return true;
}

}  // namespace

Result<bool> LowerReduction(Lowering& lowering, const StageNode& node) {
  const ReduceKernels& kernels = ReduceKernelsAt(lowering.isa());
  switch (node.op->code) {
    case OpCode::kMean:
    case OpCode::kSum:
      return EmitReduction(lowering, node, kernels.sum, true);
    case OpCode::kReduceMax:
      return EmitReduction(lowering, node, kernels.maximum, false);
    case OpCode::kReduceMin:
      return EmitReduction(lowering, node, kernels.minimum, false);
    case OpCode::kArgMax:
    case OpCode::kArgMin:
      return EmitSearch(lowering, node, kernels);
    default:
      return false;
  }
}

}  // namespace darter::cpu
