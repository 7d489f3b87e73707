// 16-bit convolutions whose sums may pass 32 bits. The sum over the high bytes of the input alone
// does not, and says how often the whole one has wrapped.

#include <algorithm>
#include <utility>
#include <vector>

#include "base/check.h"
#include "cpu/layers/convolution.h"
#include "cpu/layers/pointwise/map.h"
#include "cpu/layers/sequence/wide_sums.h"

namespace darter::cpu {
namespace {

constexpr int64_t kDeepest = INT32_MAX / (255 * 128);

void TakeHighBytes(const MapCall& call) {
  const auto* const values = static_cast<const int16_t*>(call.inputs[0]);
  std::transform(values, values + call.count, static_cast<int16_t*>(call.output),
                 [](int16_t value) { return static_cast<int16_t>(value >> 8); });
}

class JoinLayer final : public Layer {
 public:
  JoinLayer(const Convolution& convolution, const Image& wrapped, const Image& high)
      : arithmetic_(convolution.arithmetic),
        result_(convolution.output),
        type_(convolution.output_type) {
    convolution.Describe(*this);
    inputs = {wrapped.operand(), high.operand()};
    cycles_per_row = 6.0 * result_.row_elements();
    if (convolution.bias == nullptr) return;
    bias_bytes_.assign(convolution.bias->raw().begin(), convolution.bias->raw().end());
    bias_.data = bias_bytes_.data();
  }

  void Run(const LayerCall& call) const override {
    call.ForEachRun(2, [&](int32_t y, int32_t rows) {
      const auto sum = [wrapped = call.input(0).row<uint32_t>(y),
                        high = call.input(1).row<int32_t>(y)](int64_t i) {
        const int64_t most = 256 * int64_t{high[i]};
        return most + static_cast<int32_t>(wrapped[i] - static_cast<uint32_t>(most));
      };
      FinishWideSums(arithmetic_, bias_bytes_.empty() ? nullptr : &bias_,
                     int64_t{rows} * result_.width, result_.channels, sum, type_,
                     call.output().row(y));
    });
  }

 private:
  ops::Arithmetic arithmetic_;
  Image result_;
  DType type_;
  std::vector<std::byte> bias_bytes_;
  Tensor bias_{};
};

}  // namespace

Result<bool> EmitSplitSums(Lowering& lowering, const Convolution& convolution) {
  const auto& [y, x] = convolution.window;
  if (convolution.type != DType::kInt16 || convolution.arithmetic.input_zero_point != 0 ||
      convolution.filter.zero_point != 0 || convolution.depthwise() ||
      int64_t{y.size} * x.size * convolution.filter.channels > kDeepest) {
    return false;
  }
  const Image high_bytes = lowering.Temporary(convolution.input);
  EmitFinish(lowering, convolution.input, high_bytes, {.run = TakeHighBytes, .cycles = 0.2});

  Convolution part = convolution;
  part.arithmetic = {.scheme = ops::Scheme::kRawInteger};
  part.activation = Epilogue::Kind::kWords;
  part.output.element_bytes = 4;
  const Image wrapped = part.output = lowering.Temporary(part.output);
  RETURN_IF_ERROR(EmitProducts(lowering, part));
  part.input = high_bytes;
  part.output = lowering.Temporary(part.output);
  RETURN_IF_ERROR(EmitProducts(lowering, part));
  lowering.Emit(std::make_unique<JoinLayer>(convolution, wrapped, part.output));
  return true;
}

}  // namespace darter::cpu
