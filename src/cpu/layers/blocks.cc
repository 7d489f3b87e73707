// SPACE_TO_DEPTH and DEPTH_TO_SPACE. A row of the deep image interleaves `block` rows of the wide
// one, in runs of `block` pixels.

#include <memory>
#include <utility>

#include "cpu/kernels/spatial.h"
#include "cpu/layers/rules.h"

namespace darter::cpu {
namespace {

// Shorter runs are left to the reference kernel, which transposes them in vectors.
constexpr size_t kShortestRun = 16;

class BlockLayer final : public Layer {
 public:
  BlockLayer(const Image& in, const Image& out, Isa isa)
      : deepens_(out.height < in.height),
        block_(deepens_ ? in.height / out.height : out.height / in.height),
        copy_(SpatialKernelsAt(isa).copy) {
    const Image& deep = deepens_ ? out : in;
    const auto pixel = static_cast<ptrdiff_t>(deep.pixel_bytes());
    runs_ = {deep.pixel_bytes() / block_, static_cast<size_t>(deep.width), pixel, pixel / block_};
    if (deepens_) std::swap(runs_.source_stride, runs_.target_stride);
    inputs = {in.operand()};
    output = out.operand();
    cycles_per_row = static_cast<double>(out.row_bytes()) / 16;
  }

  size_t run_bytes() const { return runs_.bytes; }

  RowRange Needs(int /*input*/, RowRange rows) const override {
    if (deepens_) return {rows.begin * block_, rows.end * block_};
    return {rows.begin / block_, (rows.end - 1) / block_ + 1};
  }

  void Run(const LayerCall& call) const override {
    const RowBuffer in = call.input(0);
    const RowBuffer out = call.output();
    for (int32_t y = call.rows.begin; y < call.rows.end; ++y) {
      std::byte* const row = out.row(y);
      if (deepens_) {
        for (int32_t i = 0; i < block_; ++i) {
          copy_(in.row(y * block_ + i), runs_, row + i * runs_.bytes);
        }
      } else {
        copy_(in.row(y / block_) + y % block_ * runs_.bytes, runs_, row);
      }
    }
  }

 private:
  bool deepens_;
  int32_t block_;
  decltype(SpatialKernels::copy) copy_;
  Pieces runs_;
};

}  // namespace

Result<bool> LowerBlocks(Lowering& lowering, const StageNode& node) {
  if (node.op->code != OpCode::kSpaceToDepth && node.op->code != OpCode::kDepthToSpace) {
    return false;
  }
  auto layer = std::make_unique<BlockLayer>(lowering.ImageOf(node.inputs[0]),
                                            lowering.ImageOf(node.outputs[0]), lowering.isa());
  if (layer->run_bytes() < kShortestRun) return false;
  lowering.Emit(std::move(layer));
  return true;
}

}  // namespace darter::cpu
