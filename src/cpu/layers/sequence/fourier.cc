// RFFT2D, IRFFT2D and COMPLEX_ABS.

#include "cpu/kernels/fourier.h"

#include <algorithm>

#include <numbers>
#include <utility>
#include <vector>

#include "cpu/integer_math.h"
#include "cpu/layers/pointwise/map.h"
#include "cpu/layers/rules.h"
#include "cpu/layers/sequence/items.h"
#include "ops/signal/unit_circle.h"

namespace darter::cpu {
namespace {

class FftTables {
 public:
  explicit FftTables(int32_t count) {
    for (int32_t i = 0; i < count; ++i) {
      int32_t slot = 0;
      int32_t rest = count;
      int32_t digits = i;
      for (const int32_t radix : {5, 3, 2}) {
        for (; rest % radix == 0; digits /= radix) slot += digits % radix * (rest /= radix);
      }
      slots_.push_back(slot);
    }
    for (int32_t k = 0; k <= count; ++k) {
      const auto [cosine, sine] = ops::OnUnitCircle(-std::numbers::pi * k / count);
      roots_.insert(roots_.end(), {cosine, sine});
    }
    for (size_t i = 2; i < size_t{2} * count; ++i) roots_.push_back(-roots_[i]);
  }

  FftPlan plan() const { return {slots_.size(), slots_.data(), roots_.data()}; }

 private:
  std::vector<int32_t> slots_;
  std::vector<double> roots_;
};

// An item is a matrix or, if those have one row, as many of them as a vector takes.
class Transformer {
 public:
  Transformer(const Tensor& input, const Tensor& output, int32_t pairs, Isa isa)
      : kernels_(FourierKernelsAt(isa)),
        input_(input),
        output_(output),
        matrices_(input.shape.elements(0, input.rank() - 2)),
        height_(output.dim(output.rank() - 2)),
        given_height_(input.dim(input.rank() - 2)),
        together_(height_ == 1 && given_height_ == 1 ? kernels_.rows_at_once : 1),
        bin_parts_(2 * (pairs + size_t{1})),
        stride_(RoundUp(2 * (pairs + int64_t{1}), 2 * kernels_.rows_at_once)),
        rows_(pairs),
        columns_(static_cast<int32_t>(height_)) {}

  Items items() const {
    const size_t plane = together_ * height_ * stride_;
    const int64_t count = CeilDivide(matrices_, together_);
    return {.count = count,
            .cycles = 15.0 * count * plane / kernels_.rows_at_once,
            .scratch_bytes = 8 * plane + 32 * std::max<size_t>(bin_parts_ / 2, height_ + 1) *
                                             kernels_.rows_at_once,
            .run = *this};
  }

  void operator()(int64_t item, int64_t end, std::byte* scratch) const {
    const Lines<double> plane{reinterpret_cast<double*>(scratch), stride_};
    void* const work = plane.first + together_ * height_ * stride_;
    for (; item < end; ++item) {
      const int64_t first = item * together_;
      const int64_t count = std::min(together_, matrices_ - first);
      if (input_.type == DType::kFloat32) {
        Forward(first, count, plane, work);
      } else {
        Inverse(first, count, plane, work);
      }
    }
  }

 private:
  Lines<const float> Given(int64_t matrix, size_t parts) const {
    const size_t stride = input_.shape.back() * parts;
    return {static_cast<const float*>(input_.data) + matrix * given_height_ * stride, stride};
  }

  void Forward(int64_t first, int64_t count, Lines<double> plane, void* work) const {
    float* const bins = static_cast<float*>(output_.data) + first * height_ * bin_parts_;
    if (height_ == 1) {
      return kernels_.forward(rows_.plan(), Given(first, 1), count, {bins, bin_parts_}, work);
    }
    std::fill_n(plane.first, height_ * stride_, 0.0);
    kernels_.forward_wide(rows_.plan(), Given(first, 1), std::min(height_, given_height_), plane,
                          work);
    kernels_.columns(columns_.plan(), plane, false, work);
    for (int64_t y = 0; y < height_; ++y) {
      std::copy_n(plane.first + y * stride_, bin_parts_, bins + y * bin_parts_);
    }
  }

  void Inverse(int64_t first, int64_t count, Lines<double> plane, void* work) const {
    const Lines<const float> bins = Given(first, 2);
    const size_t length = output_.shape.back();
    std::fill_n(plane.first, count * height_ * stride_, 0.0);
    for (int64_t y = 0; y < count * std::min(height_, given_height_); ++y) {
      std::copy_n(bins.first + y * bins.stride, std::min(bins.stride, bin_parts_),
                  plane.first + y * stride_);
    }
    if (height_ > 1) kernels_.columns(columns_.plan(), plane, true, work);
    kernels_.inverse(rows_.plan(), {plane.first, stride_}, count * height_, 1.0 / height_ / length,
                     static_cast<float*>(output_.data) + first * height_ * length, work);
  }

  const FourierKernels& kernels_;
  const Tensor& input_;
  const Tensor& output_;
  int64_t matrices_;
  int64_t height_;
  int64_t given_height_;
  int64_t together_;
  size_t bin_parts_;  // Of one row.
  size_t stride_;     // Between the rows of the plane of bins.
  FftTables rows_;
  FftTables columns_;
};

}  // namespace

Result<bool> LowerRealFft(Lowering& lowering, const StageNode& node) {
  const bool forward = node.op->code == OpCode::kRfft2D;
  if (!forward && node.op->custom_name != "IRFFT2D") return false;
  const Tensor& output = lowering.tensor(node.outputs[0]);
  const int32_t pairs = forward ? output.shape.back() - 1 : output.shape.back() / 2;
  if (pairs == 0) return false;
  const Transformer transformer(lowering.tensor(node.inputs[0]), output, pairs, lowering.isa());
  RETURN_IF_ERROR(EmitItems(lowering, {.reads = {node.inputs[0]}, .writes = node.outputs},
                            transformer.items()));
  return true;
}

Result<bool> LowerComplexAbs(Lowering& lowering, const StageNode& node) {
  return node.op->code == OpCode::kComplexAbs &&
         lowering.tensor(node.inputs[0]).type == DType::kComplex64 &&
         EmitElementwise(lowering, node.inputs, node.outputs[0],
                         Bind(FourierKernelsAt(lowering.isa()).complex_abs, {}));
}

}  // namespace darter::cpu
