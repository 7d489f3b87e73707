#include <vector>

#include "cpu/kernels/spatial.h"
#include "cpu/layers/rules.h"
#include "ops/vision/resize.h"

namespace darter::cpu {
namespace {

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

  size_t ScratchBytes(int32_t /*most_rows*/) const override {
    return 2 * WideRowBytes(source_.row_elements());
  }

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

Result<bool> LowerBilinear(Lowering& lowering, const StageNode& node) {
  if (node.op->code != OpCode::kResizeBilinear) return false;
  const DType type = lowering.tensor(node.inputs[0]).type;
  const auto kernel = SpatialKernelsAt(lowering.isa()).resize_bilinear[type];
  if (kernel == nullptr) return false;
  lowering.Emit(std::make_unique<BilinearLayer>(
      lowering.ImageOf(node.inputs[0]), lowering.ImageOf(node.outputs[0]),
      node.params<ops::ResizeParams>(), type == DType::kInt8 || type == DType::kInt16, kernel));
  return true;
}

}  // namespace darter::cpu
