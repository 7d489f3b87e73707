// Spectrograms: RFFT2D of single rows, and COMPLEX_ABS.

#include "cpu/kernels/fourier.h"

#include <algorithm>
#include <bit>
#include <numbers>
#include <utility>
#include <vector>

#include "cpu/integer_math.h"
#include "cpu/layers/pointwise/map.h"
#include "cpu/layers/rules.h"
#include "cpu/layers/sequence/items.h"
#include "ops/signal/unit_circle.h"

namespace darter::cpu {

Result<bool> LowerRealFft(Lowering& lowering, const StageNode& node) {
  if (node.op->code != OpCode::kRfft2D) return false;
  const Tensor& input = lowering.tensor(node.inputs[0]);
  const Tensor& output = lowering.tensor(node.outputs[0]);
  const size_t pairs = output.shape.back() - 1;
  const int rank = input.rank();
  if (input.dim(rank - 2) != 1 || output.dim(rank - 2) != 1 || !std::has_single_bit(pairs)) {
    return false;
  }
  std::vector<int32_t> slots(pairs);
  for (size_t i = 1; i < pairs; ++i) {
    slots[i] = slots[i / 2] / 2 + static_cast<int32_t>(i % 2 * pairs / 2);
  }
  std::vector<double> roots;
  for (size_t k = 0; k <= pairs; ++k) {
    const auto [cosine, sine] =
        ops::OnUnitCircle(-std::numbers::pi * static_cast<double>(k) / static_cast<double>(pairs));
    roots.insert(roots.end(), {cosine, sine});
  }

  // An item is the rows of one vector.
  const FourierKernels& kernels = FourierKernelsAt(lowering.isa());
  const int64_t rows = input.shape.elements(0, rank - 1);
  Items items{.count = CeilDivide(rows, kernels.rows_at_once),
              .scratch_bytes = 24 * (pairs + 1) * kernels.rows_at_once};
  items.cycles = 30.0 * static_cast<double>(items.count * pairs);
  items.run = [&, rows, slots = std::move(slots), roots = std::move(roots)](
                  int64_t begin, int64_t end, std::byte* scratch) {
    const RealFftPlan plan{slots.size(), static_cast<size_t>(input.shape.back()), slots.data(),
                           roots.data()};
    const int64_t first = begin * kernels.rows_at_once;
    kernels.real_fft(plan, static_cast<const float*>(input.data) + first * plan.given,
                     std::min(end * kernels.rows_at_once, rows) - first,
                     static_cast<float*>(output.data) + first * 2 * (plan.pairs + 1), scratch);
  };
  RETURN_IF_ERROR(
      EmitItems(lowering, {.reads = {node.inputs[0]}, .writes = node.outputs}, std::move(items)));
  return true;
}

Result<bool> LowerComplexAbs(Lowering& lowering, const StageNode& node) {
  return node.op->code == OpCode::kComplexAbs &&
         lowering.tensor(node.inputs[0]).type == DType::kComplex64 &&
         EmitElementwise(lowering, node.inputs, node.outputs[0],
                         Bind(FourierKernelsAt(lowering.isa()).complex_abs, {}));
}

}  // namespace darter::cpu
