// Float convolutions with many taps along a row, as over sounds and spectrograms. The filter is cut
// into pieces as long as a tile, so each piece meets whole tiles of the input. At each point of the
// transform, what is left is a convolution of pieces with tiles.

#include "cpu/kernels/long_filter.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "base/check.h"
#include "cpu/integer_math.h"
#include "cpu/layers/operand.h"
#include "cpu/layers/panels.h"
#include "cpu/layers/sequence/row_ending.h"

namespace darter::cpu {
namespace {

// How the rows of a convolution are cut.
struct Cut {
  Cut(const Convolution& convolution, int32_t lanes)
      : pieces(static_cast<int32_t>(CeilDivide(convolution.window.x.size, kLongTile))),
        together(std::max(lanes / convolution.output.channels, 1)),
        groups(static_cast<int32_t>(CeilDivide(convolution.output.width, kLongTile * together))),
        run(pieces + together - 1),
        columns(together * convolution.output.channels) {}

  int32_t input_tiles() const { return groups * together + pieces - 1; }

  int32_t pieces;
  int32_t together;  // Tiles in a group, whose outputs share a vector.
  int32_t groups;
  int32_t run;  // The tiles that a group reads.
  int32_t columns;
};

// What each tap of a piece adds to a point.
std::array<double, kLongTile> TapFactors(int point) {
  std::array<double, kLongTile> factors{};
  if (point == kLongPoints - 1) {
    factors.back() = 1;
    return factors;
  }
  const double at = kLongRoots[point / 2] * (point % 2 == 0 ? 1.0 : -1.0);
  double divisor = 2 * at;
  for (int other = 0; other < kLongPoints / 2; ++other) {
    if (other != point / 2) divisor *= at * at - double{kLongRoots[other]} * kLongRoots[other];
  }
  factors[0] = 1 / divisor;
  for (int tap = 1; tap < kLongTile; ++tap) factors[tap] = factors[tap - 1] * at;
  return factors;
}

// One matrix for each point, whose rows are [row of taps][tile of the run][channel].
Result<PackedMatrix> PackPoints(Target& target, const Convolution& convolution, const Cut& cut) {
  const int32_t channels = convolution.input.channels;
  const int32_t outputs = convolution.output.channels;
  const ops::Window window = convolution.window;
  std::vector<float> weights;
  const auto derive = [&](int32_t column, void* words) {
    if (weights.empty()) weights = WidenedWeights(convolution, target.isa);
    const std::array factors = TapFactors(column / cut.columns);
    const int32_t delay = column % cut.columns / outputs;
    auto* word = static_cast<float*>(words);
    for (int64_t y = 0; y < window.y.size; ++y) {
      const float* const row =
          &weights[(column % outputs * int64_t{window.y.size} + y) * window.x.size * channels];
      for (int32_t first = -delay * kLongTile; first < (cut.run - delay) * kLongTile;
           first += kLongTile) {
        const int32_t taps = first < 0 ? 0 : std::min(kLongTile, window.x.size - first);
        for (int64_t channel = 0; channel < channels; ++channel) {
          double sum = 0;
          for (int64_t i = 0; i < taps; ++i)
            sum += factors[i] * row[(first + i) * channels + channel];
          *word++ = static_cast<float>(sum);
        }
      }
    }
  };
  return PackMatrix(target,
                    {.input = {},
                     .output = {.channels = kLongPoints * cut.columns},
                     .groups = kLongPoints,
                     .filter = {.constant = convolution.filter.constant,
                                .channels = window.y.size * cut.run * channels,
                                .tap_stride = window.x.size,
                                .derive = derive}},
                    {.segments = 1});
}

class InputLayer final : public Layer {
 public:
  InputLayer(const Image& source, const Image& result, LongTiles tiles, Isa isa)
      : transform_(LongFilterKernelsAt(isa).input), tiles_(tiles) {
    inputs = {source.operand()};
    output = result.operand();
    cycles_per_row = static_cast<double>(result.row_bytes()) / 12;
  }

  void Run(const LayerCall& call) const override {
    for (int32_t y = call.rows.begin; y < call.rows.end; ++y) {
      transform_(call.input(0).row<float>(y), tiles_, call.output().row<float>(y));
    }
  }

 private:
  decltype(LongFilterKernels::input) transform_;
  LongTiles tiles_;
};

class ProductLayer final : public Layer {
 public:
  ProductLayer(const Convolution& convolution, const Cut& cut, LongTiles source, Isa isa)
      : kernels_(GemmKernelsAt(isa).of(Form::kFloat)),
        transform_(LongFilterKernelsAt(isa).output),
        cut_(cut),
        y_(convolution.window.y),
        source_(source),
        products_{cut.groups * cut.together, convolution.output.channels,
                  ptrdiff_t{cut.groups} * cut.columns},
        no_bias_(GemmKernels::kMostVectors * GemmKernelsAt(isa).lanes * FloatField::kCount) {}

  Status Build(Lowering& lowering, const Convolution& convolution, const Image& source) {
    ASSIGN_OR_RETURN(ending_, RowEnding::Create(lowering, convolution, source, *this));
    ASSIGN_OR_RETURN(matrix_, PackPoints(lowering.target(), convolution, cut_));
    label += " (Winograd)";
    weight_bytes = matrix_.weights->bytes;
    cycles_per_row = 0.6 * cut_.groups * weight_bytes / (4 * GemmKernelsAt(lowering.isa()).lanes) +
                     static_cast<double>(output.layout.row_bytes) / 6;
    return {};
  }

  RowRange Needs(int input, RowRange rows) const override {
    if (input == 1) return rows;
    return {rows.begin * y_.stride, (rows.end - 1) * y_.stride + y_.span()};
  }

  size_t ScratchBytes(int32_t /*most_rows*/) const override {
    return BytesOf(kLongTile) + BytesOf(kLongPoints) + y_.size * sizeof(void*);
  }

  void Run(const LayerCall& call) const override {
    auto* const sums = reinterpret_cast<float*>(call.scratch);
    auto* const products = reinterpret_cast<float*>(call.scratch + BytesOf(kLongTile));
    auto* const starts = reinterpret_cast<const std::byte**>(call.scratch + BytesOf(kLongTile) +
                                                             BytesOf(kLongPoints));
    GemmArgs args{.input = {.starts = starts,
                            .count = y_.size,
                            .length = cut_.run * source_.channels,
                            .pixel_stride = ptrdiff_t{4} * cut_.together * source_.channels,
                            .pixels = cut_.groups},
                  .fields = no_bias_.data(),
                  .output_stride = ptrdiff_t{4} * cut_.columns};
    for (int32_t y = call.rows.begin; y < call.rows.end; ++y) {
      for (int32_t tap = 0; tap < y_.size; ++tap) {
        starts[tap] = call.input(0).row(y * y_.stride + tap * y_.dilation);
      }
      for (const Panel& panel : matrix_.panels) {
        args.input.offset = 4 * source_.point_stride * panel.group;
        args.weights = matrix_.weights->data + panel.offset;
        args.output = reinterpret_cast<std::byte*>(products + panel.group * products_.point_stride +
                                                   panel.first_column % cut_.columns);
        args.channels = panel.columns;
        kernels_.panel[panel.vectors - 1](args);
      }
      transform_(products, products_, sums);
      ending_.Finish(call, y, sums);
    }
  }

 private:
  size_t BytesOf(int planes) const {
    return AlignedSize(planes * sizeof(float) * products_.point_stride);
  }

  const GemmKernels::Set& kernels_;
  decltype(LongFilterKernels::output) transform_;
  Cut cut_;
  ops::WindowAxis y_;
  LongTiles source_;
  LongTiles products_;
  std::vector<int32_t> no_bias_;
  RowEnding ending_;
  PackedMatrix matrix_;
};

// It takes more memory, so it has to be clearly faster. Each row reads all the weights.
bool Pays(const Convolution& convolution, const Cut& cut) {
  const auto& [y, x] = convolution.window;
  const double depth = 1.0 * y.size * convolution.input.channels;
  const double outputs = convolution.output.channels;
  const double products = kLongPoints * depth * cut.run * cut.columns * (cut.groups + 3.0);
  const double transforms = 100 * (convolution.input.channels * 1.0 * cut.input_tiles() * y.stride +
                                   outputs * cut.groups * cut.together);
  return products + transforms < 0.7 * depth * (x.size + cut.together - 1) * outputs * x.output;
}

}  // namespace

Result<bool> EmitLongFilter(Lowering& lowering, const Convolution& convolution) {
  const Image& in = convolution.input;
  const auto& [y, x] = convolution.window;
  if (!IsPlainFloat(convolution) || x.stride != 1 || x.size < kLongTile || in.channels < 4 ||
      convolution.output.channels < 4) {
    return false;
  }
  const Cut cut(convolution, GemmKernelsAt(lowering.isa()).lanes);
  if (!Pays(convolution, cut)) return false;

  const int32_t width = cut.input_tiles() * kLongTile + kLongTile - 1;
  const Image padded =
      EmitOperand(lowering, in,
                  {.margins = {y.pad_before, MarginAfter(y, in.height), x.pad_before,
                               std::max(width - x.pad_before - in.width, 0)}});
  const LongTiles tiles{cut.input_tiles(), in.channels, ptrdiff_t{cut.input_tiles()} * in.channels};
  const Image points = lowering.Temporary(
      {kOmitted, in.batches, padded.height, kLongPoints * tiles.count, in.channels, 4});
  lowering.EmitHelper(std::make_unique<InputLayer>(padded, points, tiles, lowering.isa()));
  auto layer = std::make_unique<ProductLayer>(convolution, cut, tiles, lowering.isa());
  RETURN_IF_ERROR(layer->Build(lowering, convolution, points));
  lowering.Emit(std::move(layer));
  return true;
}

}  // namespace darter::cpu
