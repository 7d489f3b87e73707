#include "cpu/layers/sequence/row_ending.h"

#include <algorithm>
#include <numeric>

#include "base/check.h"
#include "cpu/integer_math.h"
#include "cpu/kernels/convert.h"

namespace darter::cpu {

Result<RowEnding> RowEnding::Create(Lowering& lowering, const Convolution& convolution,
                                    const Image& source, Layer& layer) {
  convolution.Describe(layer);
  layer.inputs = {source.operand()};
  if (convolution.has_residual()) layer.inputs.push_back(convolution.residual.operand());

  const DotKernels& kernels = DotKernelsAt(lowering.isa());
  RowEnding ending;
  ending.finish_ = kernels.finish_floats;
  ending.length_ = static_cast<int32_t>(convolution.output.row_elements());
  ending.period_ = static_cast<int32_t>(std::min<int64_t>(
      RoundUp(256, std::lcm<int64_t>(convolution.output.channels, kernels.lanes)), ending.length_));
  ending.has_residual_ = convolution.has_residual();
  ASSIGN_OR_RETURN(EndingWriter writer,
                   EndingWriter::Create(lowering.stage(), convolution, kernels.lanes,
                                        CeilDivide(ending.period_, kernels.lanes), 0));
  ending.ending_ = writer.Write(0, ending.period_, {});
  return ending;
}

void RowEnding::Finish(const LayerCall& call, int32_t y, float* sums) const {
  for (int32_t at = 0; at < length_; at += period_) {
    finish_({.sums = sums + at,
             .count = std::min(period_, length_ - at),
             .fields = ending_.fields,
             .epilogue = ending_.epilogue,
             .residual = has_residual_ ? call.input(1).row<float>(y) + at : nullptr,
             .output = call.output().row(y) + at * sizeof(float)});
  }
}

bool IsPlainFloat(const Convolution& convolution) {
  return convolution.arithmetic.scheme == ops::Scheme::kFloat && !convolution.transposed &&
         !convolution.is_product && convolution.groups == 1 && convolution.window.x.dilation == 1 &&
         convolution.filter.tap_stride == convolution.filter.channels &&
         (!convolution.has_residual() ||
          convolution.residual.channels == convolution.output.channels);
}

std::vector<float> WidenedWeights(const Convolution& convolution, Isa isa) {
  const Tensor& tensor = convolution.filter.constant->tensor;
  std::vector<float> weights(tensor.elements());
  if (tensor.type == DType::kFloat16) {
    ConvertKernelsAt(isa).widen_float16(tensor.data, weights.size(), weights.data());
  } else {
    std::ranges::copy(tensor.flat<float>(), weights.begin());
  }
  return weights;
}

}  // namespace darter::cpu
