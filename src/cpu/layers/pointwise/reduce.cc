// Reductions take one run of neighbouring axes at a time, innermost first.

#include "cpu/kernels/reduce.h"

#include <algorithm>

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
    max_parts = static_cast<int32_t>(std::max<size_t>(shape.inner / kColumnsPerPart, 1));
    cycles_per_row = cycles * static_cast<double>(source.row_elements()) + 4.0 * result.width;
  }

  void Run(const LayerCall& call) const override {
    const RowRange parts = call.PartOf(max_parts);
    const size_t first = parts.begin * kColumnsPerPart;
    Reduction shape = shape_;
    shape.columns = (parts.end == max_parts ? shape.inner : parts.end * kColumnsPerPart) - first;
    call.ForEachRun(1, [&](int32_t y, int32_t rows) {
      run_(shape, {.inputs = {call.input(0).row(y) + first * source_bytes_},
                   .output = call.output().row(y) + first * result_bytes_,
                   .count = rows * row_units_});
    });
  }

 private:
  static constexpr size_t kColumnsPerPart = kWidestVector;  // The last has the rest too.

  Function run_;
  Reduction shape_;
  size_t row_units_;
  size_t source_bytes_;
  size_t result_bytes_;
};

// Keeps the rows of `source` if they hold whole units, so that it can share a chain with the layer
// before. The result has the value and element size of `destination`; an omitted value is a new
// one.
Image EmitStage(Lowering& lowering, Image source, Reduction shape, const Image& destination,
                ReduceLayer::Function run, double cycles, bool labelled) {
  const auto unit = static_cast<int32_t>(shape.length * shape.inner);
  if (source.row_elements() % unit != 0) {
    const auto units = static_cast<int32_t>(source.pixels() * source.channels / unit);
    source = {source.value, 1, units, 1, unit, source.element_bytes};
  }
  Image result = {destination.value,
                  source.batches,
                  source.height,
                  static_cast<int32_t>(source.row_elements() / unit),
                  static_cast<int32_t>(shape.inner),
                  destination.element_bytes};
  if (result.value == kOmitted) result = lowering.Temporary(result);
  auto layer = std::make_unique<ReduceLayer>(source, result, shape, std::move(run), cycles);
  labelled ? lowering.Emit(std::move(layer)) : lowering.EmitHelper(std::move(layer));
  return result;
}

// A long run that spans rows is cut at their ends. Its first stage then needs one row at a time,
// which threads can share and a chain can keep in the cache.
std::vector<Reduction> StagesOf(const Lowering& lowering, const StageNode& node) {
  constexpr size_t kLeastForOwnStage = 16;
  const Shape& shape = lowering.tensor(node.inputs[0]).shape;
  const Shape& kept = node.params<ops::ReduceParams>().kept;
  const Image image = lowering.ImageOf(node.inputs[0]);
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

// Gives totals like `destination`. The kernel `first` takes the input, and `later` takes totals.
Image EmitStages(Lowering& lowering, const StageNode& node, std::span<const Reduction> stages,
                 Map<Reduction> first, Map<Reduction> later, const Image& destination) {
  Image image = lowering.ImageOf(node.inputs[0]);
  const size_t run = stages[0].inner == 1 ? stages[0].length : stages[0].inner;
  if (run * image.element_bytes < kWidestVector) image = lowering.WithSlack(image);
  for (const Reduction& stage : stages) {
    const bool is_first = &stage == &stages.front();
    const Map<Reduction> map = is_first ? first : later;
    const Image result =
        &stage == &stages.back() ? destination : Image{.element_bytes = destination.element_bytes};
    image = EmitStage(lowering, image, stage, result, map.run, map.cycles, is_first);
  }
  return image;
}

bool EmitSum(Lowering& lowering, const StageNode& node, const ByType<Map<Reduction>>& kernel) {
  const auto& params = node.params<ops::ReduceParams>();
  const Tensor& input = lowering.tensor(node.inputs[0]);
  const DType type = input.type;
  const bool real = type == DType::kFloat32;
  if (!real && (!ops::IsQuantized(input) || (params.count << BitsOf(type)) > INT32_MAX)) {
    return false;
  }
  const Image output = lowering.ImageOf(node.outputs[0]);
  const bool only_adds = real && node.op->code == OpCode::kSum;
  const Image sums = EmitStages(lowering, node, StagesOf(lowering, node), kernel[type],
                                real ? kernel.float32 : kernel.int32,
                                only_adds ? output : Image{.element_bytes = 4});
  if (only_adds) return true;
  Image result = sums;
  result.value = output.value;
  result.element_bytes = output.element_bytes;
  EmitFinish(
      lowering, sums, result,
      real ? Bind(FloatMapKernelsAt(lowering.isa()).divide_by, static_cast<float>(params.count))
           : Bind(IntegerMapKernelsAt(lowering.isa()).requantize.int32[type],
                  {static_cast<int32_t>(params.count * params.input_zero_point), params.output}));
  return true;
}

bool EmitExtreme(Lowering& lowering, const StageNode& node, const ByType<Map<Reduction>>& kernel) {
  const Map<Reduction> map = kernel[lowering.tensor(node.inputs[0]).type];
  if (map.run == nullptr) return false;
  EmitStages(lowering, node, StagesOf(lowering, node), map, map, lowering.ImageOf(node.outputs[0]));
  return true;
}

// A second stage would change the order of the factors.
bool EmitProduct(Lowering& lowering, const StageNode& node, Map<Reduction> map) {
  const std::vector<Reduction> stages = StagesOf(lowering, node);
  if (lowering.tensor(node.inputs[0]).type != DType::kFloat32 || stages.size() > 1) return false;
  EmitStages(lowering, node, stages, map, map, lowering.ImageOf(node.outputs[0]));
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
      lowering.ImageOf(node.outputs[0]), run, map.cycles, true);
  return true;
}

}  // namespace

Result<bool> LowerReduction(Lowering& lowering, const StageNode& node) {
  const ReduceKernels& kernels = ReduceKernelsAt(lowering.isa());
  switch (node.op->code) {
    case OpCode::kMean:
    case OpCode::kSum:
      return EmitSum(lowering, node, kernels.sum);
    case OpCode::kReduceMax:
      return EmitExtreme(lowering, node, kernels.maximum);
    case OpCode::kReduceMin:
      return EmitExtreme(lowering, node, kernels.minimum);
    case OpCode::kReduceProd:
      return EmitProduct(lowering, node, kernels.product);
    case OpCode::kArgMax:
    case OpCode::kArgMin:
      return EmitSearch(lowering, node, kernels);
    default:
      return false;
  }
}

}  // namespace darter::cpu
