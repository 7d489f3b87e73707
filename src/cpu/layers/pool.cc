#include <algorithm>

#include "cpu/kernels/spatial.h"
#include "cpu/layers/rules.h"
#include "cpu/layers/unpool.h"
#include "ops/vision/pool.h"

namespace darter::cpu {
namespace {

class PoolLayer final : public Layer {
 public:
  PoolLayer(const Image& source, const Image& result, const ops::PoolParams& params,
            void (*kernel)(const PoolArgs&))
      : source_(source), window_(params.window), bounds_(params.float_bounds), kernel_(kernel) {
    inputs = {source.operand()};
    output = result.operand();
    if (source.element_bytes < 4) {
      bounds_ = {static_cast<float>(params.bounds.low), static_cast<float>(params.bounds.high)};
    }
    cycles_per_row = 0.1 * source.row_elements() * std::min(window_.y.size, source.height) +
                     0.25 * result.row_elements() * std::min(window_.x.size, source.width);
  }

  RowRange Needs(int /*input*/, RowRange rows) const override {
    return RowsUnder(window_.y, rows, source_.height);
  }

  size_t ScratchBytes(int32_t /*most_rows*/) const override {
    return WideRowBytes(source_.row_elements()) +
           std::min(window_.y.size, source_.height) * sizeof(void*);
  }

  void Run(const LayerCall& call) const override {
    auto* const rows =
        reinterpret_cast<const std::byte**>(call.scratch + WideRowBytes(source_.row_elements()));
    for (int32_t y = call.rows.begin; y < call.rows.end; ++y) {
      const RowRange covered = Needs(0, {y, y + 1});
      for (int32_t i = 0; i < covered.size(); ++i) rows[i] = call.input(0).row(covered.begin + i);
      kernel_({.rows = rows,
               .row_count = covered.size(),
               .input_pixels = source_.width,
               .channels = source_.channels,
               .size = window_.x.size,
               .stride = window_.x.stride,
               .pad_before = window_.x.pad_before,
               .low = bounds_.low,
               .high = bounds_.high,
               .scratch = reinterpret_cast<float*>(call.scratch),
               .output = call.output().row(y),
               .pixels = window_.x.output});
    }
  }

 private:
  Image source_;
  ops::Window window_;
  ops::Bounds<float> bounds_;
  void (*kernel_)(const PoolArgs&);
};

}  // namespace

Result<bool> LowerPool(Lowering& lowering, const StageNode& node) {
  const bool with_taps = node.op->custom_name == "MaxPoolingWithArgmax2D";
  if (with_taps && !EmitTaps(lowering, node)) return false;
  const bool is_max = with_taps || node.op->code == OpCode::kMaxPool2D;
  if (!is_max && node.op->code != OpCode::kAveragePool2D) return false;
  const SpatialKernels& kernels = SpatialKernelsAt(lowering.isa());
  const auto kernel =
      (is_max ? kernels.max_pool : kernels.average_pool)[lowering.tensor(node.inputs[0]).type];
  const auto& params = node.params<ops::PoolParams>();
  const Image source = lowering.ImageOf(node.inputs[0]);
  const int64_t window = int64_t{params.window.y.size} * params.window.x.size;
  const int64_t largest =
      SpatialKernels::kLargestIntegerWindow >> (source.element_bytes == 2 ? 7 : 0);
  if (kernel == nullptr || (!is_max && source.element_bytes < 4 && window > largest)) return false;
  lowering.Emit(
      std::make_unique<PoolLayer>(source, lowering.ImageOf(node.outputs[0]), params, kernel));
  return true;
}

}  // namespace darter::cpu
