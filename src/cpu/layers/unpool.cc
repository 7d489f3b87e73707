// MediaPipe's pool that also gives the tap of each maximum, and the unpooling that puts values
// there.

#include <optional>

#include "cpu/kernels/spatial.h"
#include "cpu/layers/rules.h"
#include "cpu/layers/unpool.h"
#include "ops/vision/pool.h"

namespace darter::cpu {
namespace {

// The window, if it tiles `image` exactly.
std::optional<ops::Window> TilingWindow(const StageNode& node, const Image& image) {
  const ops::Window& window = node.params<ops::PoolParams>().window;
  const auto tiles = [](const ops::WindowAxis& axis, int32_t extent) {
    return axis.size == axis.stride && axis.size <= TapArgs::kLargest &&
           axis.output * axis.size == extent;
  };
  if (tiles(window.y, image.height) && tiles(window.x, image.width)) return window;
  return {};
}

class TapLayer final : public Layer {
 public:
  // Without `taps` it finds them in `values`.
  TapLayer(const Image& values, const std::optional<Image>& taps, const Image& result,
           const ops::Window& window, Isa isa)
      : args_{.height = window.y.size,
              .width = window.x.size,
              .pixels = window.x.output,
              .channels = values.channels,
              .margin = ops::kTapMargin},
        kernels_(SpatialKernelsAt(isa)) {
    inputs = {values.operand()};
    if (taps) inputs.push_back(taps->operand());
    output = result.operand();
    cycles_per_row = 0.2 * (taps ? result.row_elements() : values.row_elements() * window.y.size);
  }

  RowRange Needs(int /*input*/, RowRange rows) const override {
    if (inputs.size() == 1) return {rows.begin * args_.height, rows.end * args_.height};
    return {rows.begin / args_.height, (rows.end - 1) / args_.height + 1};
  }

  void Run(const LayerCall& call) const override {
    for (int32_t y = call.rows.begin; y < call.rows.end; ++y) {
      const RowRange rows = Needs(0, {y, y + 1});
      const float* sources[TapArgs::kLargest];
      for (int32_t i = 0; i < rows.size(); ++i)
        sources[i] = call.input(0).row<float>(rows.begin + i);
      if (inputs.size() == 1) {
        kernels_.find_taps(args_, sources, call.output().row(y));
      } else {
        kernels_.unpool(args_, sources[0], call.input(1).row<float>(rows.begin), y % args_.height,
                        call.output().row(y));
      }
    }
  }

 private:
  TapArgs args_;
  const SpatialKernels& kernels_;
};

}  // namespace

bool EmitTaps(Lowering& lowering, const StageNode& node) {
  const Image values = lowering.ImageOf(node.inputs[0]);
  const std::optional<ops::Window> window = TilingWindow(node, values);
  if (!window) return false;
  lowering.EmitHelper(std::make_unique<TapLayer>(lowering.WithSlack(values), std::nullopt,
                                                 lowering.ImageOf(node.outputs[1]), *window,
                                                 lowering.isa()));
  return true;
}

// Taps from elsewhere may be out of range, which the reference kernel reports.
Result<bool> LowerUnpool(Lowering& lowering, const StageNode& node) {
  if (node.op->custom_name != "MaxUnpooling2D") return false;
  const StageNode* pool = lowering.Producer(node.inputs[1]);
  if (pool == nullptr || pool->op->custom_name != "MaxPoolingWithArgmax2D" ||
      pool->outputs[1] != node.inputs[1])
    return false;
  const Image result = lowering.ImageOf(node.outputs[0]);
  const std::optional<ops::Window> window = TilingWindow(node, result);
  if (!window || !TilingWindow(*pool, result)) return false;
  const Image values = lowering.WithSlack(lowering.ImageOf(node.inputs[0]));
  const Image taps = lowering.WithSlack(lowering.ImageOf(node.inputs[1]));
  lowering.Emit(std::make_unique<TapLayer>(values, taps, result, *window, lowering.isa()));
  return true;
}

}  // namespace darter::cpu
