// A float convolution to one channel. With no outputs to fill a vector, its lanes take the taps.

#include <algorithm>
#include <utility>
#include <vector>

#include "base/check.h"
#include "cpu/integer_math.h"
#include "cpu/layers/operand.h"
#include "cpu/layers/sequence/row_ending.h"

namespace darter::cpu {
namespace {

class OneChannelLayer final : public Layer {
 public:
  Status Build(Lowering& lowering, const Convolution& convolution) {
    const Image& in = convolution.input;
    const auto& [y, x] = convolution.window;
    const Margins sides{.left = x.pad_before, .right = MarginAfter(x, in.width)};
    const Image source = sides == Margins{} ? in : EmitOperand(lowering, in, {.margins = sides});
    ASSIGN_OR_RETURN(ending_, RowEnding::Create(lowering, convolution, source, *this));
    kernels_ = &DotKernelsAt(lowering.isa());
    weights_ = WidenedWeights(convolution, lowering.isa());
    y_ = y;
    windows_ = {nullptr, static_cast<ptrdiff_t>(x.stride * in.pixel_bytes()), x.output,
                x.size * in.channels};
    cycles_per_row = x.output * (0.6 * y.size * CeilDivide(windows_.length, kernels_->lanes) + 3);
    return {};
  }

  RowRange Needs(int input, RowRange rows) const override {
    if (input == 1) return rows;
    return RowsUnder(y_, rows, inputs[0].layout.height);
  }

  size_t ScratchBytes(int32_t /*most_rows*/) const override {
    return SumsBytes() + y_.size * sizeof(WindowRow);
  }

  void Run(const LayerCall& call) const override {
    auto* const sums = reinterpret_cast<float*>(call.scratch);
    auto* const rows = reinterpret_cast<WindowRow*>(call.scratch + SumsBytes());
    for (int32_t y = call.rows.begin; y < call.rows.end; ++y) {
      int32_t count = 0;
      for (int32_t tap = 0; tap < y_.size; ++tap) {
        const int32_t source = y_.Source(y, tap);
        if (source < 0 || source >= inputs[0].layout.height) continue;
        rows[count++] = {call.input(0).row(source), &weights_[size_t{1} * tap * windows_.length]};
      }
      kernels_->windows(windows_, rows, count, sums);
      ending_.Finish(call, y, sums);
    }
  }

 private:
  size_t SumsBytes() const { return AlignedSize(output.layout.row_bytes); }

  const DotKernels* kernels_ = nullptr;
  RowEnding ending_;
  std::vector<float> weights_;
  ops::WindowAxis y_{};
  Rows windows_{};
};

}  // namespace

Result<bool> EmitOneChannel(Lowering& lowering, const Convolution& convolution) {
  // Filters of a raw signal keep the reference's order of sums: front ends take the logarithm of
  // what nearly cancels, which magnifies any other rounding.
  if (!IsPlainFloat(convolution) || convolution.output.channels != 1 ||
      convolution.input.channels == 1 || convolution.output.width < 8 ||
      int64_t{convolution.window.x.size} * convolution.input.channels <
          2 * DotKernelsAt(lowering.isa()).lanes) {
    return false;
  }
  auto layer = std::make_unique<OneChannelLayer>();
  RETURN_IF_ERROR(layer->Build(lowering, convolution));
  lowering.Emit(std::move(layer));
  return true;
}

}  // namespace darter::cpu
