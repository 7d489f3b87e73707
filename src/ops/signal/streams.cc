// The Signal operators that carry samples over from one run to the next. The last axis is time, and
// each position along the other axes is a stream of its own.

#include <algorithm>
#include <type_traits>

#include "base/fixed_point.h"
#include "ops/layout/outputs.h"
#include "ops/signal/custom_options.h"

namespace darter::ops {
namespace {

// Samples that were kept from earlier runs, followed by this run's.
struct Stream {
  std::span<int16_t> kept;
  std::span<const int16_t> fresh;

  // `to` may be `kept`.
  void Read(size_t start, std::span<int16_t> to) const {
    const size_t skipped = std::min(start, kept.size());
    const size_t old = std::min(kept.size() - skipped, to.size());
    CopyBytes(to.data(), kept.data() + skipped, old * sizeof(int16_t));
    std::copy_n(fresh.data() + (start - skipped), to.size() - old, to.data() + old);
  }
  void KeepLatest() const { Read(fresh.size(), kept); }
};

Shape StreamsOf(const Tensor& input, int time_axes = 1) {
  return input.shape.slice(0, input.rank() - time_axes);
}

Status RequestSamples(OpContext& node, const Shape& streams, int32_t samples, size_t header = 0) {
  ASSIGN_OR_RETURN(const Shape shape, JoinShapes(streams, {samples}));
  return node.RequestState(header + shape.elements() * ElementBytes(node.input(0)));
}

Status PrepareDelay(OpContext& node) {
  const Tensor& input = node.input(0);
  REQUIRE(input.rank() >= 1, "the input must not be a scalar");
  ASSIGN_OR_RETURN(const int32_t delay, IntOption(node, "delay_length", 0));
  RETURN_IF_ERROR(node.SetParams(delay));
  RETURN_IF_ERROR(RequestSamples(node, StreamsOf(input), delay));
  return SetOutput(node, 0, DType::kInt16, input.shape);
}

Status EvalDelay(OpContext& node) {
  const size_t delay = node.params<int32_t>();
  const Tensor& input = node.input(0);
  if (input.elements() == 0) return {};
  auto* kept = node.state<int16_t>();
  for (const Index& at : Indices(StreamsOf(input))) {
    const Stream stream = {{kept, delay}, input.view<int16_t>().slice(at).flat()};
    stream.Read(0, node.output(0).view<int16_t>().slice(at).flat());
    stream.KeepLatest();
    kept += delay;
  }
  return {};
}

// The state is an int32 count of the samples seen, which stops at `warm_up`, and the kept samples.
struct FramerParams {
  int32_t size;
  int32_t step;
  int32_t kept;
  int32_t warm_up;  // How many samples come before the step that completes the first frame.
};

Status PrepareFramer(OpContext& node) {
  const Tensor& input = node.input(0);
  ASSIGN_OR_RETURN(const bool prefill, BoolOption(node, "prefill"));
  ASSIGN_OR_RETURN(const int32_t size, IntOption(node, "frame_size", 1));
  ASSIGN_OR_RETURN(const int32_t step,
                   IntOption(node, "frame_step", 1, prefill ? size : INT32_MAX));
  REQUIRE(input.rank() >= 1 && input.shape.back() % step == 0,
          "frame_step {} must divide the last axis of input {}", step, input.shape);
  const int32_t kept = prefill ? size - step : (size - 1) / step * step;
  RETURN_IF_ERROR(node.SetParams(FramerParams{size, step, kept, prefill ? 0 : kept}));
  RETURN_IF_ERROR(RequestSamples(node, StreamsOf(input), kept, sizeof(int32_t)));
  ASSIGN_OR_RETURN(const Shape shape,
                   JoinShapes(StreamsOf(input), {input.shape.back() / step, size}));
  RETURN_IF_ERROR(SetOutput(node, 0, DType::kInt16, shape));
  return SetOutput(node, 1, DType::kBool, {});
}

// A frame that is not yet complete is zero, and makes the second output false.
Status EvalFramer(OpContext& node) {
  const auto [size, step, kept_count, warm_up] = node.params<FramerParams>();
  const Tensor& input = node.input(0);
  int32_t& seen = *node.state<int32_t>();
  node.output(1).view<bool>()() = seen == warm_up;
  if (input.elements() == 0) return {};
  auto* kept = reinterpret_cast<int16_t*>(&seen + 1);
  int16_t* frame = node.output(0).view<int16_t>().data();
  for (const Index& at : Indices(StreamsOf(input))) {
    const Stream stream = {{kept, kept + kept_count}, input.view<int16_t>().slice(at).flat()};
    for (int32_t start = 0; start < input.shape.back(); start += step, frame += size) {
      if (start < warm_up - seen) {
        std::fill_n(frame, size, 0);
      } else {
        stream.Read(start, {frame, frame + size});
      }
    }
    stream.KeepLatest();
    kept += kept_count;
  }
  seen += std::min(input.shape.back(), warm_up - seen);
  return {};
}

struct StackerParams {
  int32_t left;
  int32_t advance;  // In samples.
};

// Followed by room for one output.
struct StackerState {
  int32_t held;
  int32_t started;
};

Status PrepareStacker(OpContext& node) {
  ASSIGN_OR_RETURN(const int32_t channels, IntOption(node, "num_channels", 1));
  RETURN_IF_ERROR(RequireShape(node.input(0), {channels}, "the input"));
  ASSIGN_OR_RETURN(const int32_t left, IntOption(node, "stacker_left_context", 0));
  ASSIGN_OR_RETURN(const int32_t right, IntOption(node, "stacker_right_context", 0));
  ASSIGN_OR_RETURN(const int32_t total, CheckedExtent((int64_t{left} + 1 + right) * channels));
  ASSIGN_OR_RETURN(const int32_t step, IntOption(node, "stacker_step", 1, total / channels));
  RETURN_IF_ERROR(node.SetParams(StackerParams{left, step * channels}));
  RETURN_IF_ERROR(RequestSamples(node, {}, total, sizeof(StackerState)));
  RETURN_IF_ERROR(SetOutput(node, 0, DType::kInt16, {total}));
  return SetOutput(node, 1, DType::kBool, {});
}

// Joins a frame with its neighbours. The first frame stands in for those before it.
Status EvalStacker(OpContext& node) {
  const auto [left, advance] = node.params<StackerParams>();
  auto& state = *node.state<StackerState>();
  auto* samples = reinterpret_cast<int16_t*>(&state + 1);
  const std::span<int16_t> output = node.output(0).flat<int16_t>();
  for (int32_t copies = state.started != 0 ? 1 : left + 1; copies > 0; --copies) {
    std::ranges::copy(node.input(0).flat<int16_t>(), samples + state.held);
    state.held += node.input(0).dim(0);
  }
  state.started = 1;
  const bool complete = state.held == std::ssize(output);
  node.output(1).view<bool>()() = complete;
  if (complete) {
    std::copy_n(samples, state.held, output.begin());
    std::shift_left(samples, samples + state.held, advance);
    state.held -= advance;
  } else {
    std::ranges::fill(output, 0);
  }
  return {};
}

using OverlapTypes = TypeList<float, int16_t>;

Status PrepareOverlapAdd(OpContext& node) {
  const Tensor& input = node.input(0);
  REQUIRE(input.rank() >= 2, "the input must have at least two axes, not shape {}", input.shape);
  ASSIGN_OR_RETURN(const int32_t step, IntOption(node, "frame_step", 1, input.shape.back()));
  RETURN_IF_ERROR(node.SetParams(step));
  RETURN_IF_ERROR(RequestSamples(node, StreamsOf(input, 2), input.shape.back()));
  Shape shape = StreamsOf(input);
  ASSIGN_OR_RETURN(shape.back(), CheckedExtent(int64_t{shape.back()} * step));
  return SetOutput(node, 0, input.type, shape);
}

// Adds each frame to the sums that are pending, of which the first `step` are then final.
Status EvalOverlapAdd(OpContext& node) {
  const int32_t step = node.params<int32_t>();
  const Tensor& input = node.input(0);
  const int32_t size = input.shape.back();
  return OverlapTypes::Visit(input.type, [&]<typename T>(T zero) {
    T* pending = node.state<T>();
    T* output = node.output(0).view<T>().data();
    for (const Index& at : Indices(StreamsOf(input, 2))) {
      const TensorView<const T> frames = input.view<T>().slice(at);
      for (const T* frame = frames.begin(); frame != frames.end(); frame += size) {
        for (int32_t i = 0; i < size; ++i) {
          if constexpr (std::is_integral_v<T>) {
            pending[i] = SaturateTo<T>(pending[i] + frame[i]);
          } else {
            pending[i] += frame[i];
          }
        }
        output = std::copy_n(pending, step, output);
        std::fill_n(std::shift_left(pending, pending + size, step), step, zero);
      }
      pending += size;
    }
  });
}

}  // namespace

extern const Operator kSignalDelay = {.custom_name = "SignalDelay",
                                      .types = {DType::kInt16},
                                      .traits = {OpTrait::kSideEffects},
                                      .prepare = PrepareDelay,
                                      .eval = EvalDelay};

extern const Operator kSignalFramer = {.custom_name = "SignalFramer",
                                       .outputs = {2},
                                       .types = {DType::kInt16},
                                       .traits = {OpTrait::kSideEffects},
                                       .prepare = PrepareFramer,
                                       .eval = EvalFramer};

extern const Operator kSignalStacker = {.custom_name = "SignalStacker",
                                        .outputs = {2},
                                        .types = {DType::kInt16},
                                        .traits = {OpTrait::kSideEffects},
                                        .prepare = PrepareStacker,
                                        .eval = EvalStacker};

extern const Operator kSignalOverlapAdd = {.custom_name = "SignalOverlapAdd",
                                           .types = OverlapTypes::kSet,
                                           .traits = {OpTrait::kSideEffects},
                                           .prepare = PrepareOverlapAdd,
                                           .eval = EvalOverlapAdd};

}  // namespace darter::ops
