#include "cpu/layers/sequence/short_product.h"

#include <algorithm>

#include "cpu/integer_math.h"
#include "cpu/layers/sequence/wide_sums.h"

namespace darter::cpu {
namespace {

constexpr int32_t kExactDepth = 256;  // 255 * 32768 * 256 is below 2^31.
constexpr int32_t kMostRows = 24;

}  // namespace

ShortProduct::ShortProduct(const ProductPlan& plan, Isa isa)
    : plan_(plan),
      gemm_(&GemmKernelsAt(isa)),
      words_(CeilDivide(plan.depth, 2)),
      rows_at_once_(std::min(plan.rows, kMostRows)),
      panels_(CutPanels(*gemm_, Form::kPairs, 1, plan.columns, words_)),
      no_bias_(GemmKernels::kMostVectors * gemm_->lanes * IntegerField::kCount),
      bytes_(AlignedSize(4 * words_ * RoundUp(plan.columns, gemm_->lanes))),
      sums_(bytes_ + AlignedSize(8 * words_ * rows_at_once_)),
      totals_(sums_ + size_t{8} * rows_at_once_ * GemmKernels::kMostVectors * gemm_->lanes) {}

template <typename T>
void ShortProduct::Pack(const T* right, std::byte* scratch) const {
  const auto [line, depth] = plan_.right;
  for (const Panel& panel : panels_) {
    auto* pairs = reinterpret_cast<int16_t*>(scratch + panel.offset);
    const ptrdiff_t columns = panel.columns;
    for (ptrdiff_t at = 0; at < plan_.depth; at += 2, pairs += 2 * panel.vectors * gemm_->lanes) {
      // Where the depth is odd, the left operand ends with a zero.
      const T* const first = right + panel.first_column * line + at * depth;
      const T* const second = at + 1 < plan_.depth ? first + depth : first;
      for (ptrdiff_t i = 0; i < columns; ++i) {
        pairs[2 * i] = int16_t{first[i * line]};
        pairs[2 * i + 1] = int16_t{second[i * line]};
      }
    }
  }
}

void ShortProduct::SetRight(const std::byte* right, std::byte* scratch) const {
  if (plan_.right_value->tensor.type == DType::kInt16) {
    Pack(reinterpret_cast<const int16_t*>(right), scratch);
  } else {
    Pack(reinterpret_cast<const int8_t*>(right), scratch);
  }
}

void ShortProduct::Multiply(const MatrixProduct::Call& call, std::byte* scratch) const {
  const auto [line, depth] = plan_.left;
  const ptrdiff_t length = plan_.depth;
  for (ptrdiff_t row = 0; row < call.rows; ++row) {
    const int16_t* const values = reinterpret_cast<const int16_t*>(call.left) + row * line;
    int16_t* const low = reinterpret_cast<int16_t*>(scratch + bytes_) + 4 * row * words_;
    int16_t* const high = low + 2 * words_;
    low[2 * words_ - 1] = high[2 * words_ - 1] = 0;
    for (ptrdiff_t i = 0; i < length; ++i) {
      low[i] = static_cast<int16_t>(values[i * depth] & 0xFF);
      high[i] = static_cast<int16_t>(values[i * depth] >> 8);
    }
  }

  auto* const totals = reinterpret_cast<int64_t*>(scratch + totals_);
  std::fill_n(totals, ptrdiff_t{call.rows} * plan_.columns, 0);
  for (const Panel& panel : panels_) {
    const ptrdiff_t width = ptrdiff_t{panel.vectors} * gemm_->lanes;
    for (ptrdiff_t at = 0; at < length; at += kExactDepth) {
      const std::byte* const start = scratch + bytes_ + 2 * at;
      gemm_->wide_pairs.panel[panel.vectors - 1](
          {.input = {.starts = &start,
                     .count = 1,
                     .length = static_cast<int32_t>(std::min<ptrdiff_t>(kExactDepth, length - at)),
                     .pixel_stride = 4 * words_,
                     .pixels = 2 * call.rows},
           .weights = scratch + panel.offset + 2 * at * width,
           .fields = no_bias_.data(),
           .output = scratch + sums_,
           .output_stride = 4 * width,
           .channels = panel.columns});
      const auto* sums = reinterpret_cast<const int32_t*>(scratch + sums_);
      for (ptrdiff_t row = 0; row < call.rows; ++row, sums += 2 * width) {
        int64_t* const total = totals + row * plan_.columns + panel.first_column;
        for (int32_t i = 0; i < panel.columns; ++i) {
          total[i] += sums[i] + 256 * int64_t{sums[width + i]};
        }
      }
    }
  }
  FinishWideSums(
      plan_.arithmetic, nullptr, call.rows, plan_.columns, [&](int64_t i) { return totals[i]; },
      plan_.output_type, call.output);
}

}  // namespace darter::cpu
