// Pools and bilinear resizing.

#include <optional>
#include <vector>

#include "cpu/integer_math.h"
#include "cpu/kernels/spatial.h"
#include "cpu/layers/rules.h"
#include "cpu/layers/unpool.h"
#include "ops/vision/pool.h"
#include "ops/vision/resize.h"

namespace darter::cpu {
namespace {

std::optional<size_t> PixelsIndex(DType type) {
  if (type == DType::kFloat32) return static_cast<size_t>(Pixels::kFloat32);
  if (type == DType::kInt8) return static_cast<size_t>(Pixels::kInt8);
  if (type == DType::kInt16) return static_cast<size_t>(Pixels::kInt16);
  if (type == DType::kUInt8) return static_cast<size_t>(Pixels::kUInt8);
  return {};
}

size_t FloatRowBytes(const Image& image) {
  return RoundUp(static_cast<int64_t>(image.row_elements() * sizeof(float)), 64) + 64;
}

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
    const ops::WindowAxis& y = window_.y;
    return RowRange::Within(y.Source(rows.begin, 0), y.Source(rows.end - 1, y.size - 1) + 1,
                            source_.height);
  }

  size_t ScratchBytes(int32_t /*most_rows*/) const override {
    return FloatRowBytes(source_) + std::min(window_.y.size, source_.height) * sizeof(void*);
  }

  void Run(const LayerCall& call) const override {
    auto* const rows = reinterpret_cast<const std::byte**>(call.scratch + FloatRowBytes(source_));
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

class BilinearLayer final : public Layer {
 public:
  BilinearLayer(const Image& source, const Image& result, const ops::ResizeParams& params,
                bool fixed_point, void (*kernel)(const ResizeArgs&))
      : source_(source), y_(params.y), fixed_point_(fixed_point), kernel_(kernel) {
    inputs = {source.operand()};
    output = result.operand();
    for (int32_t x = 0; x < result.width; ++x) {
      const auto [left, right, weight] = Locate(params.x, x);
      columns_.push_back({left * source.channels, right * source.channels, weight});
    }
    cycles_per_row = 0.2 * source.row_elements() + 0.2 * result.row_elements() + 4.0 * result.width;
  }

  RowRange Needs(int /*input*/, RowRange rows) const override {
    return {Locate(y_, rows.begin).low, Locate(y_, rows.end - 1).high + 1};
  }

  size_t ScratchBytes(int32_t /*most_rows*/) const override { return 2 * FloatRowBytes(source_); }

  void Run(const LayerCall& call) const override {
    for (int32_t y = call.rows.begin; y < call.rows.end; ++y) {
      const auto [top, bottom, down] = Locate(y_, y);
      kernel_({.top = call.input(0).row(top),
               .bottom = call.input(0).row(bottom),
               .down = down,
               .input_elements = source_.row_elements(),
               .channels = source_.channels,
               .columns = columns_.data(),
               .scratch = reinterpret_cast<float*>(call.scratch),
               .output = call.output().row(y),
               .pixels = static_cast<int32_t>(columns_.size())});
    }
  }

 private:
  ops::Blend<float> Locate(const ops::ResizeAxis& axis, int32_t at) const {
    if (!fixed_point_) return axis.Linear(at);
    const auto [low, high, weight] = axis.FixedLinear(at);
    return {low, high, static_cast<float>(weight)};
  }

  Image source_;
  ops::ResizeAxis y_;
  bool fixed_point_;
  void (*kernel_)(const ResizeArgs&);
  std::vector<ResizeArgs::Column> columns_;
};

}  // namespace

Result<bool> LowerPool(Lowering& lowering, const StageNode& node) {
  const bool with_taps = node.op->custom_name == "MaxPoolingWithArgmax2D";
  if (with_taps && !EmitTaps(lowering, node)) return false;
  const bool is_max = with_taps || node.op->code == OpCode::kMaxPool2D;
  if (!is_max && node.op->code != OpCode::kAveragePool2D) return false;
  const std::optional<size_t> pixels = PixelsIndex(lowering.tensor(node.inputs[0]).type);
  const auto& params = node.params<ops::PoolParams>();
  const Image source = lowering.ImageOf(node.inputs[0]);
  const int64_t window = int64_t{params.window.y.size} * params.window.x.size;
  const int64_t largest =
      SpatialKernels::kLargestIntegerWindow >> (source.element_bytes == 2 ? 7 : 0);
  if (!pixels || (!is_max && source.element_bytes < 4 && window > largest)) return false;

  const SpatialKernels& kernels = SpatialKernelsAt(lowering.isa());
  lowering.Emit(
      std::make_unique<PoolLayer>(source, lowering.ImageOf(node.outputs[0]), params,
                                  (is_max ? kernels.max_pool : kernels.average_pool)[*pixels]));
  return true;
}

Result<bool> LowerBilinear(Lowering& lowering, const StageNode& node) {
  if (node.op->code != OpCode::kResizeBilinear) return false;
  const DType type = lowering.tensor(node.inputs[0]).type;
  const std::optional<size_t> pixels = PixelsIndex(type);
  if (!pixels || type == DType::kInt16) return false;
  lowering.Emit(std::make_unique<BilinearLayer>(
      lowering.ImageOf(node.inputs[0]), lowering.ImageOf(node.outputs[0]),
      node.params<ops::ResizeParams>(), type == DType::kInt8,
      SpatialKernelsAt(lowering.isa()).resize_bilinear[*pixels]));
  return true;
}

}  // namespace darter::cpu
