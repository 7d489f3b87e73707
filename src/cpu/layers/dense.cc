// Convolutions as matrix products, with no copy of the windows.

#include <algorithm>
#include <utility>
#include <vector>

#include "base/check.h"
#include "cpu/integer_math.h"
#include "cpu/kernels/gemm.h"
#include "cpu/layers/convolution.h"
#include "cpu/layers/dense_axis.h"
#include "cpu/layers/dense_method.h"
#include "cpu/layers/fields.h"
#include "cpu/layers/operand.h"
#include "cpu/layers/panels.h"

namespace darter::cpu {
namespace {

class DenseLayer final : public Layer {
 public:
  DenseLayer(const Lowering& lowering, const Convolution& convolution)
      : method_(DenseMethod::Choose(lowering, convolution)),
        level_(GemmKernelsAt(lowering.isa())),
        kernels_(method_.Kernels(level_, convolution)),
        y_(convolution.window.y, convolution.transposed, 1, convolution.output.height),
        x_(convolution.window.x, convolution.transposed, method_.pixels, convolution.output.width),
        weights_offset_(method_.WeightsOffset(convolution)) {
    const RoundKernels& rounds = RoundKernelsAt(lowering.isa());
    if (method_.rounds != Rounds::kNone) {
      list_rounds_ = method_.rounds == Rounds::kSigned ? rounds.list_signed : rounds.list_unsigned;
    }
    convolution.Describe(*this);
    reach_ = {y_.MarginBefore() + y_.first_offset(), y_.MarginBefore() + y_.last_offset() + 1};
    const Image& out = convolution.output;
    whole_groups_ = out.width / x_.phases();
    last_group_columns_ = out.width % x_.phases() * out.channels;
    output_stride_ = x_.phases() * out.pixel_bytes();
    output_element_bytes_ = out.element_bytes;
  }

  Status Build(Lowering& lowering, const Convolution& convolution) {
    const Image& in = convolution.input;
    const Image& out = convolution.output;
    const OperandRequest request{
        .form = method_.form,
        .encoding = method_.InputEncoding(convolution),
        .margins = {y_.MarginBefore(), y_.MarginAfter(in.height, out.height), x_.MarginBefore(),
                    x_.MarginAfter(in.width, out.width)}};
    const bool as_it_is = in.element_bytes == ElementBytes(method_.form) &&
                          (request.encoding.flip == 0 || list_rounds_ != nullptr) &&
                          request.margins == Margins{};
    const Image operand = !as_it_is                            ? EmitOperand(lowering, in, request)
                          : integer && list_rounds_ == nullptr ? lowering.WithSlack(in)
                                                               : in;
    flip_ = as_it_is ? request.encoding.flip : 0;
    inputs = {operand.operand()};
    input_stride_ = x_.stride() * operand.pixel_bytes();
    group_bytes_ = size_t{1} * convolution.group_stride * operand.element_bytes;
    if (convolution.samples.value != kOmitted) {
      inputs.push_back(convolution.samples.operand());
      is_sampled_ = true;
      second_per_image_ = !convolution.is_product;
    }
    if (convolution.has_residual()) {
      const Image residual = lowering.WithSlack(convolution.residual);
      inputs.push_back(residual.operand());
      residual_columns_ = x_.phases() * residual.channels;
      second_per_image_ = convolution.has_uniform_residual();
    }

    for (int32_t phase = 0; phase < y_.phases(); ++phase) {
      RETURN_IF_ERROR(AddPhase(lowering, convolution, operand, request, phase));
    }
    skips_zeros_ = method_.SkipsZeros(lowering, convolution, *phases_[0].matrix.weights);
    if (skips_zeros_) inputs[0] = lowering.WithSlack(operand).operand();
    rows_join_ = y_.phases() == 1 && y_.stride() == 1 && y_.first_offset() == 0 &&
                 y_.last_offset() == 0 && last_group_columns_ == 0 &&
                 operand.height == out.height &&
                 operand.row_bytes() == whole_groups_ * input_stride_;
    Estimate(operand);
    return {};
  }

  bool IsExact(const Convolution& convolution) const {
    return std::ranges::all_of(phases_, [&](const Phase& phase) {
      return SumsAreExact(convolution, phase.matrix.weights->sums);
    });
  }

  RowRange Needs(int input, RowRange rows) const override {
    if (input == 1) return second_per_image_ ? RowRange{0, 1} : rows;
    return RowRange::Within(OriginOf(rows.begin) + reach_.begin,
                            OriginOf(rows.end - 1) + reach_.end, inputs[0].layout.height);
  }

  size_t ScratchBytes(int32_t most_rows) const override {
    const size_t runs = rows_join_ ? std::min(most_rows, kMostJoinedRuns) : 2 * most_rows;
    const size_t terms = weights_offset_ != 0 ? size_t{1} * most_rows * (whole_groups_ + 1) : 0;
    const size_t tiles =
        size_t{1} * most_rows * whole_groups_ / GemmKernels::kLeastTilePixels + runs;
    const size_t rounds = most_segments_ * run_length_ / Round::kBytes * Round::kMostParts;
    const size_t lists = list_rounds_ != nullptr ? tiles * (rounds * sizeof(Round) / 4 + 1)
                         : skips_zeros_          ? tiles * (run_length_ + 1) + 16
                                                 : 0;
    return runs * (sizeof(PixelRun) + most_segments_ * sizeof(void*)) +
           RoundUp((terms + lists) * 4, 8);
  }

  // Panels are the outer loop, so that each stays in the nearest cache for all the rows.
  void Run(const LayerCall& call) const override {
    const auto [runs, lists] = ListRuns(call);
    const RowRange panels = call.PartOf(max_parts);
    const Remainders none;
    if (list_rounds_ != nullptr) ListRounds(runs, lists);
    int32_t listed_vectors = 0;
    for (int32_t index = panels.begin; index < panels.end; ++index) {
      const int32_t vectors = phases_[0].matrix.panels[index].vectors;
      if (skips_zeros_ && std::exchange(listed_vectors, vectors) != vectors) {
        int32_t* next = lists;
        for (PixelRun& run : runs) {
          run.lists = next;
          next = level_.list_live_words(run.input, vectors, next);
        }
      }
      for (const PixelRun& run : runs) {
        const Panel& panel = run.phase->matrix.panels[index];
        const Ending& ending = run.phase->endings[index];
        if (panel.first_column >= run.columns) continue;
        const PackedWeights& weights = *run.phase->matrix.weights;
        const Remainders& more = method_.with_remainders ? weights.remainders[index] : none;
        Segments input = run.input;
        input.offset += panel.group * static_cast<ptrdiff_t>(group_bytes_);
        const int32_t residual_channels =
            std::min(residual_columns_, run.columns) - panel.first_column;
        kernels_.panel[panel.vectors - 1]({
            .input = input,
            .weights = weights.data + panel.offset,
            .more_weights = reinterpret_cast<const std::byte*>(more.weights.data()),
            .more_places = more.places.data(),
            .more_count = more.places.size(),
            .lists = run.lists,
            .fields = ending.fields,
            .epilogue = ending.epilogue,
            .residual = residual_channels > 0 ? run.residual + panel.first_column * 4 : nullptr,
            .residual_stride = second_per_image_ ? 0 : residual_columns_ * ptrdiff_t{4},
            .residual_channels = residual_channels,
            .pixel_terms = run.terms,
            .samples = {run.samples, second_per_image_ || run.samples == nullptr ? 0 : 1},
            .output = run.output + panel.first_column * output_element_bytes_,
            .output_stride = static_cast<ptrdiff_t>(output_stride_),
            .channels = std::min(panel.columns, run.columns - panel.first_column),
        });
      }
    }
  }

 private:
  // Each of the three buffers wraps around at most once.
  static constexpr int32_t kMostJoinedRuns = 4;

  struct Start {
    int32_t row;
    size_t byte;
  };
  struct Phase {
    std::vector<Start> starts;  // Of its segments, in the padded operand.
    PackedMatrix matrix;
    std::vector<Ending> endings;
  };
  struct PixelRun {
    Segments input;
    const Phase* phase;
    const std::byte* residual;
    int32_t* terms;
    const Sample* samples;
    std::byte* output;
    int32_t columns;
    const int32_t* lists = nullptr;
  };

  int64_t OriginOf(int32_t y) const {
    return int64_t{y_.phases() > 1 ? y / y_.phases() : y} * y_.stride();
  }

  Status AddPhase(Lowering& lowering, const Convolution& convolution, const Image& operand,
                  const OperandRequest& request, int32_t row_phase) {
    // A row of the window is one run, unless other channels or skipped pixels lie between its taps.
    const bool one_run = convolution.groups == 1 && convolution.window.x.dilation == 1;
    const std::vector<int32_t> rows = y_.Offsets(row_phase);
    const std::vector<int32_t> columns = one_run ? std::vector{x_.first_offset()} : x_.Offsets(0);
    MatrixPlan plan{.form = method_.form,
                    .with_remainders = method_.with_remainders,
                    .widened = method_.widened,
                    .rounds = method_.rounds,
                    .pixels = x_.phases(),
                    .segments = static_cast<int32_t>(rows.size() * columns.size()),
                    .run_pixels = one_run ? x_.last_offset() - x_.first_offset() + 1 : 1};
    Phase& phase = phases_.emplace_back();
    for (int32_t pixel = 0; pixel < plan.pixels; ++pixel) {
      for (const int32_t row : rows) {
        for (const int32_t column : columns) {
          if (pixel == 0) {
            phase.starts.push_back({row + request.margins.top,
                                    (column + request.margins.left) * operand.pixel_bytes()});
          }
          for (int32_t i = 0; i < plan.run_pixels; ++i) {
            const int32_t tap = x_.Tap(pixel, column + i);
            plan.taps.push_back(tap == MatrixPlan::kNoTap
                                    ? tap
                                    : y_.Tap(row_phase, row) * convolution.window.x.size + tap);
          }
        }
      }
    }
    run_length_ = plan.run_pixels * convolution.filter.channels;
    most_segments_ = std::max<size_t>(most_segments_, plan.segments);
    ASSIGN_OR_RETURN(phase.matrix, PackMatrix(lowering.target(), convolution, plan));

    int64_t vectors = 0;
    for (const Panel& panel : phase.matrix.panels) vectors += panel.vectors;
    ASSIGN_OR_RETURN(EndingWriter writer,
                     EndingWriter::Create(lowering.stage(), convolution, level_.lanes, vectors,
                                          request.encoding.zero_point));
    for (const Panel& panel : phase.matrix.panels) {
      phase.endings.push_back(
          writer.Write(panel.first_column, panel.columns, phase.matrix.weights->sums));
    }
    return {};
  }

  void Estimate(const Image& operand) {
    const int32_t lanes = level_.lanes;
    const int32_t groups = whole_groups_ + (last_group_columns_ > 0 ? 1 : 0);
    const double ending_cycles = integer ? 3 : 1.5;
    for (const Phase& phase : phases_) {
      const size_t bytes = phase.matrix.weights->bytes;
      const double products =
          static_cast<double>(bytes) / (4 * lanes) *
          (&kernels_ == &level_.of(Form::kPairs)                              ? 2
           : list_rounds_ != nullptr                                          ? 1.5
           : method_.form == Form::kQuads && level_.byte_form != method_.form ? 1.7
                                                                              : 1);
      const double endings = static_cast<double>(output_stride_) / output_element_bytes_ / lanes;
      cycles_per_row += groups * (0.55 * products + ending_cycles * endings) / y_.phases();
      weight_bytes += bytes;
    }
    max_parts = static_cast<int32_t>(phases_.front().matrix.panels.size());
    // Enough pixels to repay fetching a panel, and more if that is from beyond the core's cache.
    const size_t cache = CoreCacheBytes();
    const int64_t fitting = cache / 4 / (operand.row_bytes() * y_.stride());
    good_rows = static_cast<int32_t>(
        std::max(CeilDivide(48, groups), weight_bytes > cache / 2 ? fitting : 0) * y_.phases());
  }

  void ListRounds(std::span<PixelRun> runs, int32_t* next) const {
    for (PixelRun& run : runs) {
      run.lists = next;
      next = list_rounds_({.input = run.input,
                           .flip = flip_,
                           .limits = run.phase->matrix.weights->limits.data(),
                           .factor = weights_offset_,
                           .sums = run.terms},
                          next);
    }
  }

  // Also returns the scratch that is left.
  std::pair<std::span<PixelRun>, int32_t*> ListRuns(const LayerCall& call) const {
    const size_t most_runs =
        rows_join_ ? std::min(call.rows.size(), kMostJoinedRuns) : 2 * call.rows.size();
    auto* const runs = reinterpret_cast<PixelRun*>(call.scratch);
    auto* starts = reinterpret_cast<const std::byte**>(runs + most_runs);
    auto* terms = reinterpret_cast<int32_t*>(starts + most_runs * most_segments_);
    size_t count = 0;
    const auto list = [&](int32_t y, int32_t rows) {
      const Phase& phase = phases_[phases_.size() > 1 ? y % y_.phases() : 0];
      const auto first_row = static_cast<int32_t>(OriginOf(y));
      Segments input{.starts = starts,
                     .count = static_cast<int32_t>(phase.starts.size()),
                     .length = run_length_,
                     .pixel_stride = static_cast<ptrdiff_t>(input_stride_)};
      for (const Start& start : phase.starts) {
        *starts++ = call.input(0).row(first_row + start.row) + start.byte;
      }
      const int32_t second_row = second_per_image_ ? 0 : y;
      const auto add = [&](ptrdiff_t first_group, int32_t groups, size_t columns) {
        input.offset = first_group * input.pixel_stride;
        input.pixels = groups;
        runs[count++] = {input,
                         &phase,
                         residual_columns_ > 0
                             ? call.input(1).row(second_row) + first_group * residual_columns_ * 4
                             : nullptr,
                         weights_offset_ != 0 ? terms : nullptr,
                         is_sampled_ ? call.input(1).row<Sample>(second_row) : nullptr,
                         call.output().row(y) + first_group * output_stride_,
                         static_cast<int32_t>(columns)};
        if (weights_offset_ == 0) return;
        if (list_rounds_ == nullptr) kernels_.sum_pixels(input, weights_offset_, terms);
        terms += groups;
      };
      if (whole_groups_ > 0) add(0, rows * whole_groups_, output_stride_ / output_element_bytes_);
      if (last_group_columns_ > 0) add(whole_groups_, 1, last_group_columns_);
    };
    if (rows_join_) {
      call.ForEachRun(second_per_image_ ? 1 : static_cast<int>(inputs.size()), list);
    } else {
      for (int32_t y = call.rows.begin; y < call.rows.end; ++y) list(y, 1);
    }
    return {{runs, count}, terms};
  }

  DenseMethod method_;
  const GemmKernels& level_;
  const GemmKernels::Set& kernels_;
  DenseAxis y_;
  DenseAxis x_;
  int32_t weights_offset_;
  RowRange reach_;  // The rows of the padded operand that an output row reads, from its origin.
  std::vector<Phase> phases_;
  RoundKernels::List list_rounds_ = nullptr;
  uint8_t flip_ = 0;  // What the operand has yet to be flipped by.
  bool skips_zeros_ = false;
  bool is_sampled_ = false;
  bool second_per_image_ = false;  // The samples or the residual have one pixel.
  int32_t run_length_ = 0;
  size_t most_segments_ = 0;
  // A group is the pixels of all column phases. A row may end with part of one.
  int32_t whole_groups_ = 0;
  int32_t last_group_columns_ = 0;
  int32_t residual_columns_ = 0;
  size_t input_stride_ = 0;
  size_t output_stride_ = 0;
  size_t output_element_bytes_ = 0;
  size_t group_bytes_ = 0;  // Of one group of input channels.
  bool rows_join_ = false;  // Adjacent rows are one longer row.
};

}  // namespace

Status EmitProducts(Lowering& lowering, const Convolution& convolution) {
  auto layer = std::make_unique<DenseLayer>(lowering, convolution);
  RETURN_IF_ERROR(layer->Build(lowering, convolution));
  layer->multiply_adds = 0;
  lowering.EmitHelper(std::move(layer));
  return {};
}

Result<bool> EmitDense(Lowering& lowering, const Convolution& convolution) {
  // The offset is made good from one sum per pixel.
  if (convolution.groups > 1 && PackedWeightsOffset(convolution) != 0) return false;
  auto layer = std::make_unique<DenseLayer>(lowering, convolution);
  RETURN_IF_ERROR(layer->Build(lowering, convolution));
  if (!layer->IsExact(convolution)) return false;
  lowering.Emit(std::move(layer));
  return true;
}

}  // namespace darter::cpu
