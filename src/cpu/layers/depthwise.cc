// Depthwise convolutions. Floats are read where they are. Integers are first interleaved, so that a
// word holds one channel of two or four rows and one instruction applies that many taps. Words
// start at every other row, and an output row that starts between has its weights shifted by one.

#include "cpu/kernels/depthwise.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "base/check.h"
#include "cpu/integer_math.h"
#include "cpu/kernels/convert.h"
#include "cpu/kernels/gemm.h"
#include "cpu/layers/convolution.h"
#include "cpu/layers/fields.h"
#include "cpu/layers/operand.h"

namespace darter::cpu {
namespace {

// Gives each output channel an input channel of its own.
class RepeatChannels final : public Layer {
 public:
  RepeatChannels(const Image& source, const Image& result)
      : source_(source), times_(result.channels / source.channels) {
    inputs = {source.operand()};
    output = result.operand();
    cycles_per_row = static_cast<double>(result.row_elements());
  }

  void Run(const LayerCall& call) const override {
    if (source_.element_bytes == 1) return Repeat<uint8_t>(call);
    source_.element_bytes == 2 ? Repeat<int16_t>(call) : Repeat<float>(call);
  }

 private:
  template <typename T>
  void Repeat(const LayerCall& call) const {
    call.ForEachRun(1, [&](int32_t y, int32_t rows) {
      T* out = call.output().row<T>(y);
      for (const T value : std::span(call.input(0).row<T>(y), rows * source_.row_elements())) {
        out = std::fill_n(out, times_, value);
      }
    });
  }

  Image source_;
  int32_t times_;
};

class DepthwiseLayer final : public Layer {
 public:
  DepthwiseLayer(const Convolution& convolution, Isa isa)
      : y_(convolution.window.y),
        x_(convolution.window.x),
        channels_(convolution.output.channels),
        lanes_(GemmKernelsAt(isa).lanes),
        output_stride_(convolution.output.pixel_bytes()) {
    convolution.Describe(*this);
    if (integer) {
      const bool fits_int8 = convolution.filter.type == DType::kInt8 &&
                             convolution.filter.zero_point == 0 &&
                             convolution.type != DType::kInt16;
      form_ = fits_int8 ? GemmKernelsAt(isa).byte_form : Form::kPairs;
    }
    const DepthwiseKernels& kernels = DepthwiseKernelsAt(isa);
    // With stride 1, every dilation-th pixel makes a row that is not dilated.
    if (x_.dilation == 1 || x_.stride == 1) kernel_ = kernels.find(form_, x_.size, x_.stride);
    tap_by_tap_ = kernel_ == nullptr;
    if (tap_by_tap_) kernel_ = kernels.find(form_, 1, 1);

    const double products = x_.size * (WordRows(0) + WordRows(1)) / 2.0;
    cycles_per_row =
        x_.output * static_cast<double>(vectors()) * (0.55 * products + (integer ? 3.5 : 1.5));
  }

  Status Build(Lowering& lowering, const Convolution& convolution, const Image& input) {
    OperandRequest request{
        .form = form_,
        .encoding = Encoding::For(form_, convolution.type, convolution.arithmetic.input_zero_point),
        .margins = {.left = x_.pad_before, .right = MarginAfter(x_, input.width)}};
    if (integer) {
      request.margins.top = y_.pad_before;
      request.dilation = y_.dilation;
      request.interleaved_height = WordRowsFor({std::max(y_.output - 2, 0), y_.output}).end;
    }
    const bool as_it_is = !integer && !tap_by_tap_ &&
                          std::max(request.margins.left, request.margins.right) < x_.span();
    const Image operand =
        as_it_is ? lowering.WithSlack(input) : EmitOperand(lowering, input, request);
    if (!as_it_is) x_.pad_before = 0;
    inputs = {operand.operand()};
    if (convolution.samples.value != kOmitted) inputs.push_back(convolution.samples.operand());
    input_width_ = operand.width;

    const Filter& filter = convolution.filter;
    weight_bytes = ShiftOffset(integer ? 2 : 1);
    ASSIGN_OR_RETURN(
        weights_, lowering.target().weights->Get(
                      {filter.constant->constant_id, 'D', lanes_, static_cast<int64_t>(form_),
                       filter.output_stride, filter.tap_stride, channels_, y_.size, x_.size,
                       static_cast<int64_t>(filter.type), filter.zero_point},
                      weight_bytes,
                      [&](PackedWeights& packed) { Pack(lowering.isa(), convolution, packed); }));
    ASSIGN_OR_RETURN(EndingWriter writer,
                     EndingWriter::Create(lowering.stage(), convolution, lanes_, vectors(),
                                          request.encoding.zero_point));
    ending_ = writer.Write(0, channels_, weights_->sums);
    return {};
  }

  std::span<const WeightSums> sums() const { return weights_->sums; }

  RowRange Needs(int input, RowRange rows) const override {
    if (input == 1) return {0, 1};
    if (integer) return WordRowsFor(rows);
    return RowsUnder(y_, rows, inputs[0].layout.height);
  }

  size_t ScratchBytes(int32_t /*most_rows*/) const override {
    return sizeof(void*) * WordRows(1) * x_.size;
  }

  void Run(const LayerCall& call) const override {
    auto* const segments = reinterpret_cast<const std::byte**>(call.scratch);
    const ptrdiff_t pixel_bytes = channels_ * ptrdiff_t{4};
    for (int32_t y = call.rows.begin; y < call.rows.end; ++y) {
      const Reach reach = ReachOf(y);
      const auto filter = [&](int32_t first_column, int32_t segments_per_row, DepthwiseArgs args) {
        for (int32_t i = reach.word_rows.begin; i < reach.word_rows.end; ++i) {
          const std::byte* row = call.input(0).row(reach.first + i * reach.step);
          for (int32_t tap = 0; tap < segments_per_row; ++tap) {
            segments[args.segment_count++] = row + (first_column + tap * x_.dilation) * pixel_bytes;
          }
        }
        args.segments = segments;
        args.weights =
            weights_->data + ShiftOffset(reach.shift) + reach.word_rows.begin * WordRowBytes();
        args.weights_stride = static_cast<ptrdiff_t>(WordRows(reach.shift) * WordRowBytes());
        args.fields = ending_.fields;
        args.epilogue = ending_.epilogue;
        args.sample = inputs.size() > 1 ? call.input(1).row<Sample>(0) : nullptr;
        args.channels = channels_;
        kernel_(args);
      };
      if (tap_by_tap_) {
        filter(0, x_.size,
               {.input_stride = x_.stride * pixel_bytes,
                .output = call.output().row(y),
                .output_stride = output_stride_,
                .pixels = x_.output});
        continue;
      }
      const int32_t every = x_.dilation;
      for (int32_t first = 0; first < std::min(every, x_.output); ++first) {
        const auto pad_before = static_cast<int32_t>(CeilDivide(x_.pad_before - first, every));
        const int32_t column = first - x_.pad_before + pad_before * every;
        filter(column, 1,
               {.input_stride = every * pixel_bytes,
                .input_pixels = static_cast<int32_t>(CeilDivide(input_width_ - column, every)),
                .pad_before = pad_before,
                .output = call.output().row(y) + first * output_stride_,
                .output_stride = every * output_stride_,
                .pixels = static_cast<int32_t>(CeilDivide(x_.output - first, every))});
      }
    }
  }

 private:
  // An output row applies word row i of its weights to operand row (first + i * step).
  struct Reach {
    int32_t first;
    int32_t step;
    int32_t shift;
    RowRange word_rows;
  };

  int64_t vectors() const { return CeilDivide(channels_, lanes_); }
  int32_t WordRows(int32_t shift) const {
    return integer ? (y_.size + shift + ElementsPerWord(form_) - 1) >> static_cast<int>(form_)
                   : y_.size;
  }
  size_t WordRowBytes() const { return size_t{4} * lanes_ * x_.size; }
  // Where the weights for `shift` start.
  size_t ShiftOffset(int32_t shift) const {
    return ((shift > 0 ? WordRows(0) : 0) + (shift > 1 ? WordRows(1) : 0)) * vectors() *
           WordRowBytes();
  }

  Reach ReachOf(int32_t y) const {
    const int32_t dilation = y_.dilation;
    if (!integer) {
      const int32_t first = y_.Source(y, 0);
      return {first, dilation, 0,
              RowRange::Within(CeilDivide(-first, dilation),
                               CeilDivide(inputs[0].layout.height - first, dilation), y_.size)};
    }
    const int32_t row = y * y_.stride;
    const int32_t shift = row / dilation % 2;
    return {row / dilation / 2 * dilation + row % dilation,
            ElementsPerWord(form_) / 2 * dilation,
            shift,
            {0, WordRows(shift)}};
  }

  // Under dilation, later output rows may start at earlier word rows, so this rounds outwards.
  RowRange WordRowsFor(RowRange rows) const {
    const int32_t dilation = y_.dilation;
    const Reach last = ReachOf(rows.end - 1);
    const int32_t word_rows = y_.stride % 2 == 0 && dilation == 1 ? WordRows(0) : WordRows(1);
    return {ReachOf(rows.begin).first / dilation * dilation,
            (last.first / dilation + 1) * dilation + (word_rows - 1) * last.step};
  }

  void Pack(Isa isa, const Convolution& convolution, PackedWeights& packed) const {
    const Filter& filter = convolution.filter;
    const Tensor& weights = filter.constant->tensor;
    std::memset(packed.data, 0, packed.bytes);
    // Calls `write(channel, index of the weight, place for it)`.
    const auto for_each_weight = [&](int32_t shift, const auto& write) {
      const int per_word = ElementsPerWord(form_);
      const size_t vector_bytes = WordRows(shift) * WordRowBytes();
      for (int32_t tap = 0; tap < y_.size * x_.size; ++tap) {
        const int32_t row = tap / x_.size + shift;
        std::byte* place = packed.data + ShiftOffset(shift) + row / per_word * WordRowBytes() +
                           tap % x_.size * lanes_ * 4 + row % per_word * ElementBytes(form_);
        for (int32_t first = 0; first < channels_; first += lanes_, place += vector_bytes) {
          for (int32_t c = first; c < std::min(first + lanes_, channels_); ++c) {
            write(c, c * filter.output_stride + tap * filter.tap_stride, place + (c - first) * 4);
          }
        }
      }
    };

    if (!integer) {
      std::vector<float> widened(weights.type == DType::kFloat16 ? weights.elements() : 0);
      ConvertKernelsAt(isa).widen_float16(weights.data, widened.size(), widened.data());
      const float* values = widened.empty() ? weights.flat<float>().data() : widened.data();
      return for_each_weight(
          0, [&](int32_t, int64_t at, std::byte* place) { std::memcpy(place, values + at, 4); });
    }
    packed.sums.resize(channels_);
    for (const int32_t shift : {0, 1}) {
      for_each_weight(shift, [&](int32_t channel, int64_t at, std::byte* place) {
        const int32_t weight = filter.Centred(at);
        place[0] = static_cast<std::byte>(weight);
        if (form_ == Form::kPairs) place[1] = static_cast<std::byte>(weight >> 8);
        if (shift == 0) packed.sums[channel].Add(weight);
      });
    }
  }

  ops::WindowAxis y_;
  ops::WindowAxis x_;
  int32_t channels_;
  int32_t lanes_;
  ptrdiff_t output_stride_;
  Form form_ = Form::kFloat;
  DepthwiseKernels::Row kernel_ = nullptr;
  bool tap_by_tap_ = false;
  int32_t input_width_ = 0;
  WeightCache::Shared weights_;
  Ending ending_;
};

}  // namespace

Result<bool> EmitDepthwise(Lowering& lowering, const Convolution& convolution) {
  Image input = convolution.input;
  if (input.channels != convolution.output.channels) {
    input.channels = convolution.output.channels;
    input = lowering.Temporary(input);
    lowering.EmitHelper(std::make_unique<RepeatChannels>(convolution.input, input));
  }
  auto layer = std::make_unique<DepthwiseLayer>(convolution, lowering.isa());
  RETURN_IF_ERROR(layer->Build(lowering, convolution, input));
  if (!SumsAreExact(convolution, layer->sums())) return false;
  lowering.Emit(std::move(layer));
  return true;
}

}  // namespace darter::cpu
