// Runs one operator on plain arrays, with no model, and prints its output.

#include <numeric>

#include "board.h"
#include "darter/micro_kernel_runner.h"
#include "ops/operators.h"

namespace {

using darter::Tensor;
using darter::micro::TensorOver;

template <typename T>
void InterleaveBatches(std::string_view label, const darter::Quantization& quantization) {
  T values[16];
  std::iota(std::begin(values), std::end(values), T{1});
  const int32_t block[] = {2, 2};
  const int32_t crops[] = {0, 0, 0, 0};
  T results[16] = {};
  Tensor operands[] = {TensorOver(values, {4, 2, 2, 1}, quantization), TensorOver(block, {2}),
                       TensorOver(crops, {4}), TensorOver(results, {}, quantization)};
  Tensor* inputs[] = {&operands[0], &operands[1], &operands[2]};
  Tensor* outputs[] = {&operands[3]};

  alignas(8) std::byte arena[256];
  darter::micro::KernelRunner runner(darter::ops::kBatchToSpaceNd, {inputs, outputs}, arena);
  board::Check(runner.Prepare());
  board::Check(runner.Invoke());

  board::Print(label);
  for (const int32_t extent : outputs[0]->shape) {
    board::Print(" ");
    board::Print(extent);
  }
  board::Print(":");
  for (const T result : results) {
    board::Print(" ");
    board::Print(static_cast<uint64_t>(result));
  }
  board::Print("\n");
}

}  // namespace

void Main() {
  constexpr float kScale[] = {1};
  constexpr int64_t kZeroPoint[] = {0};
  InterleaveBatches<float>("float32", {});
  InterleaveBatches<int8_t>("int8", {kScale, kZeroPoint});
}
