// A 3x3 convolution as a transform of the input, one matrix product per point of the transformed
// tiles, which is a grouped 1x1 convolution, and a transform of the products.

#include "cpu/kernels/winograd.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "base/check.h"
#include "cpu/integer_math.h"
#include "cpu/kernels/convert.h"
#include "cpu/kernels/dots.h"
#include "cpu/kernels/gemm.h"
#include "cpu/layers/convolution.h"
#include "cpu/layers/fields.h"
#include "cpu/layers/operand.h"

namespace darter::cpu {
namespace {

using Transforms = WinogradKernels::Transforms;

constexpr double kInputCycles = 2.5;  // Per point and vector.
constexpr double kOutputCycles = 3;

class InputLayer final : public Layer {
 public:
  InputLayer(const Image& source, const Image& result, const Transforms& transforms,
             WinogradTiles tiles)
      : transforms_(transforms), tiles_(tiles) {
    inputs = {source.operand()};
    output = result.operand();
    cycles_per_row = kInputCycles * result.row_bytes() / 32;
  }

  RowRange Needs(int /*input*/, RowRange rows) const override {
    return {rows.begin * transforms_.size, rows.end * transforms_.size + 2};
  }

  void Run(const LayerCall& call) const override {
    for (int32_t y = call.rows.begin; y < call.rows.end; ++y) {
      const std::byte* rows[6];
      for (int32_t i = 0; i < transforms_.size + 2; ++i)
        rows[i] = call.input(0).row(y * transforms_.size + i);
      transforms_.input(rows, tiles_, call.output().row(y));
    }
  }

 private:
  Transforms transforms_;
  WinogradTiles tiles_;
};

class OutputLayer final : public Layer {
 public:
  OutputLayer(const Convolution& convolution, const Image& products, const Transforms& transforms,
              WinogradTiles tiles, Ending ending)
      : transforms_(transforms),
        args_{.tiles = tiles,
              .fields = ending.fields,
              .epilogue = ending.epilogue,
              .pixels = convolution.output.width} {
    convolution.Describe(*this);
    inputs = {products.operand()};
    if (convolution.has_residual()) inputs.push_back(convolution.residual.operand());
    if (convolution.samples.value != kOmitted) inputs.push_back(convolution.samples.operand());
    cycles_per_row = kOutputCycles * products.row_bytes() / 32 / transforms.size;
    good_rows = transforms.size;
  }

  RowRange Needs(int input, RowRange rows) const override {
    if (input == 1) return integer ? RowRange{0, 1} : rows;
    return {rows.begin / transforms_.size, (rows.end - 1) / transforms_.size + 1};
  }

  void Run(const LayerCall& call) const override {
    const RowRange tile_rows = Needs(0, call.rows);
    for (int32_t tile_row = tile_rows.begin; tile_row < tile_rows.end; ++tile_row) {
      WinogradOutputArgs args = args_;
      args.products = call.input(0).row(tile_row);
      if (inputs.size() > 1 && integer) args.sample = call.input(1).row<Sample>(0);
      for (int32_t i = 0; i < transforms_.size; ++i) {
        const int32_t y = tile_row * transforms_.size + i;
        if (y < call.rows.begin || y >= call.rows.end) continue;
        args.rows[i] = call.output().row(y);
        if (inputs.size() > 1 && !integer) args.residuals[i] = call.input(1).row(y);
      }
      transforms_.output(args);
    }
  }

 private:
  Transforms transforms_;
  WinogradOutputArgs args_;
};

// What each of three taps along an axis adds to a point. Integers have twice the true values.
std::array<float, 3> TapFactors(int32_t size, int32_t point, bool integer) {
  const float one = integer ? 2 : 1;
  if (point == size + 1) return {0, 0, one};
  const float sign = point % 2 == 1 ? 1 : -1;
  if (size == 2)
    return point == 0 ? std::array{one, 0.0F, 0.0F} : std::array{one / 2, sign * one / 2, one / 2};
  const float near = kWinogradNear * kWinogradNear;
  const float far = kWinogradFar * kWinogradFar;
  if (point == 0) return {1 / (near * far), 0, 0};
  const float at = sign * (point <= 2 ? kWinogradNear : kWinogradFar);
  const float divisor = 2 * at * at * (point <= 2 ? near - far : far - near);
  return {1 / divisor, at / divisor, at * at / divisor};
}

// Transforms the weights of one output channel at one point.
class WeightTransform {
 public:
  WeightTransform(const Convolution& convolution, int32_t size, int32_t columns, Isa isa)
      : convolution_(convolution), size_(size), columns_(columns), isa_(isa) {}

  void operator()(int32_t column, void* run) {
    const Filter& filter = convolution_.filter;
    if (weights_ == nullptr) Widen();
    const int32_t point = column / columns_;
    const int32_t output = column % columns_;
    const auto down = TapFactors(size_, point / (size_ + 2), convolution_.integer());
    const auto across = TapFactors(size_, point % (size_ + 2), convolution_.integer());
    float factors[9];
    for (int tap = 0; tap < 9; ++tap) factors[tap] = down[tap / 3] * across[tap % 3];
    const bool exists = output < convolution_.output.channels;
    const float* const taps = weights_ + (exists ? output * filter.output_stride : 0);
    sums_.resize(filter.channels);
    DotKernelsAt(isa_).weigh_rows({reinterpret_cast<const std::byte*>(taps), 4 * filter.tap_stride,
                                   exists ? 9 : 0, filter.channels},
                                  factors, sums_.data());
    if (convolution_.integer()) {
      std::ranges::transform(sums_, static_cast<int16_t*>(run),
                             [](float sum) { return static_cast<int16_t>(sum); });
    } else {
      std::ranges::copy(sums_, static_cast<float*>(run));
    }
  }

 private:
  void Widen() {
    const Filter& filter = convolution_.filter;
    const Tensor& tensor = filter.constant->tensor;
    if (tensor.type != DType::kFloat32) widened_.resize(tensor.elements());
    if (tensor.type == DType::kFloat16) {
      ConvertKernelsAt(isa_).widen_float16(tensor.data, widened_.size(), widened_.data());
    } else if (convolution_.integer()) {
      filter.Centre<float>(0, widened_);
    }
    weights_ = widened_.empty() ? tensor.flat<float>().data() : widened_.data();
  }

  const Convolution& convolution_;
  int32_t size_;
  int32_t columns_;  // Per point.
  Isa isa_;
  const float* weights_ = nullptr;
  std::vector<float> widened_;
  std::vector<float> sums_;
};

bool Suits(const Convolution& convolution, Form byte_form) {
  const auto plain = [](const ops::WindowAxis& axis) {
    return axis.size == 3 && axis.stride == 1 && axis.dilation == 1;
  };
  if (!plain(convolution.window.y) || !plain(convolution.window.x) || convolution.transposed ||
      convolution.groups != 1 || convolution.filter.channels < 8 ||
      convolution.output.channels < 8 ||
      (convolution.has_residual() &&
       convolution.residual.channels != convolution.output.channels)) {
    return false;
  }
  // Transformed bytes need 16 bits, so they gain nothing on a dot product of bytes. Four times a
  // sum has to fit 32 bits.
  return !convolution.integer() ||
         (byte_form == Form::kPairs && BitsOf(convolution.type) == 8 &&
          convolution.filter.channels * 9 * int64_t{255 * 255} < (int64_t{1} << 29));
}

// An index into `choices`. It is -1 unless that is clearly faster, since it also takes more memory.
int32_t Cheapest(const Convolution& convolution, std::span<const Transforms> choices, Isa isa) {
  const int32_t lanes = GemmKernelsAt(isa).lanes;
  const double words = convolution.filter.channels / (convolution.integer() ? 2.0 : 1.0);
  const double vectors = static_cast<double>(CeilDivide(convolution.output.channels, lanes));
  const double product = 0.55 * words * vectors;
  const double fetch = 0.15 * words * vectors * lanes * 4 / convolution.output.batches;
  double least =
      0.85 * 9 * (product * convolution.output.height * convolution.output.width + fetch / 2);

  int32_t best = -1;
  for (int32_t i = 0; i < std::ssize(choices); ++i) {
    const int32_t size = choices[i].size;
    const double tiles = 1.0 * CeilDivide(convolution.output.height, size) *
                         CeilDivide(convolution.output.width, size);
    const double moves = kInputCycles * std::ceil(words / lanes) + kOutputCycles * vectors;
    const double cycles = (size + 2) * (size + 2) * (tiles * (product + moves) + fetch);
    if (cycles >= least) continue;
    least = cycles;
    best = i;
  }
  return best;
}

Result<WeightCache::Shared> SumWeights(const Convolution& convolution, WeightCache& cache) {
  const Filter& filter = convolution.filter;
  if (!convolution.integer()) return std::make_shared<const PackedWeights>();
  const auto add_up = [&](PackedWeights& derived) {
    derived.sums.resize(convolution.output.channels);
    std::vector<int16_t> weights(filter.output_stride);
    for (size_t output = 0; output < derived.sums.size(); ++output) {
      filter.Centre<int16_t>(static_cast<int64_t>(output) * filter.output_stride, weights);
      int32_t plain = 0;  // Suits bounds the depth.
      int32_t absolute = 0;
      for (const int16_t weight : weights) {
        plain += weight;
        absolute += std::abs(weight);
      }
      derived.sums[output] = {plain, absolute};
    }
  };
  return cache.Get(
      {filter.constant->constant_id, 'S', static_cast<int64_t>(filter.type), filter.zero_point}, 0,
      add_up);
}

}  // namespace

Result<bool> EmitWinograd(Lowering& lowering, Convolution convolution) {
  const GemmKernels& gemm = GemmKernelsAt(lowering.isa());
  if (!Suits(convolution, gemm.byte_form)) return false;
  const WinogradKernels& kernels = WinogradKernelsAt(lowering.isa());
  const std::span<const Transforms> choices = convolution.integer()
                                                  ? std::span(&kernels.integers, 1)
                                                  : std::span<const Transforms>(kernels.floats);
  const int32_t choice = Settle(lowering, convolution, 'W',
                                [&] { return Cheapest(convolution, choices, lowering.isa()); });
  if (choice < 0) return false;
  const Transforms* const transforms = &choices[choice];

  const Image& in = convolution.input;
  const Image& out = convolution.output;
  const int32_t size = transforms->size;
  const int32_t points = (size + 2) * (size + 2);
  const auto rows = static_cast<int32_t>(CeilDivide(out.height, size));
  const auto count = static_cast<int32_t>(CeilDivide(out.width, size));
  const auto& [y, x] = convolution.window;
  const Form form = convolution.integer() ? Form::kPairs : Form::kFloat;
  const OperandRequest request{
      .form = form,
      .encoding = Encoding::For(form, convolution.type, convolution.arithmetic.input_zero_point),
      .margins = {y.pad_before, std::max(rows * size + 2 - y.pad_before - in.height, 0),
                  x.pad_before, std::max(count * size + 2 - x.pad_before - in.width, 0)}};
  const Image padded = EmitOperand(lowering, in, request);

  // One cache line more keeps tiles out of each other's cache sets.
  const int32_t element = padded.element_bytes;
  const auto depth = static_cast<int32_t>(RoundUp(in.channels, gemm.lanes * 4 / element));
  const Image spread = lowering.Temporary(
      {kOmitted, out.batches, rows, count, points * depth + 64 / element, element});
  lowering.EmitHelper(
      std::make_unique<InputLayer>(padded, spread, *transforms,
                                   WinogradTiles{count, in.channels, depth * element,
                                                 static_cast<ptrdiff_t>(spread.pixel_bytes())}));

  const auto columns = static_cast<int32_t>(RoundUp(out.channels, gemm.lanes));
  const Image products =
      lowering.Temporary({kOmitted, out.batches, rows, count, points * columns, 4});
  const DType type = convolution.integer() ? DType::kInt16 : DType::kFloat32;
  RETURN_IF_ERROR(EmitProducts(
      lowering, {.input = spread,
                 .output = products,
                 .window = {.y = {.output = rows}, .x = {.output = count}},
                 .groups = points,
                 .group_stride = depth,
                 .filter = {.constant = convolution.filter.constant,
                            .type = type,
                            .channels = in.channels,
                            .derive = WeightTransform(convolution, size, columns, lowering.isa())},
                 .arithmetic = {.scheme = convolution.integer() ? ops::Scheme::kRawInteger
                                                                : ops::Scheme::kFloat},
                 .type = type,
                 .activation = Epilogue::Kind::kNone}));

  if (convolution.has_residual()) convolution.residual = lowering.WithSlack(convolution.residual);
  ASSIGN_OR_RETURN(EndingWriter writer,
                   EndingWriter::Create(lowering.stage(), convolution, gemm.lanes,
                                        columns / gemm.lanes, request.encoding.zero_point));
  ASSIGN_OR_RETURN(const WeightCache::Shared derived,
                   SumWeights(convolution, *lowering.target().weights));
  convolution.label += " (Winograd)";
  lowering.Emit(
      std::make_unique<OutputLayer>(convolution, products, *transforms,
                                    WinogradTiles{count, out.channels, columns * ptrdiff_t{4},
                                                  static_cast<ptrdiff_t>(products.pixel_bytes())},
                                    writer.Write(0, out.channels, derived->sums)));
  return true;
}

}  // namespace darter::cpu
