#include "cpu/schedule/chain.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <utility>

#include "base/check.h"
#include "cpu/integer_math.h"
#include "cpu/schedule/flush_denormals.h"
#include "stage/fence.h"

namespace darter::cpu {
namespace {

struct Call {
  int32_t layer = 0;
  RowRange rows;
  bool restarts_ring = false;  // No earlier row is still needed.
};

// The calls that compute one band of rows, in each of some batches.
struct Band {
  RowRange batches;
  std::vector<Call> calls;
};

struct alignas(128) Task {
  std::vector<Band> bands;
  std::vector<RowBuffer> buffers;
};

// Buffer i is the output of layer i; the chain's inputs follow.
class Chain final : public Kernel {
 public:
  Chain(const Stage& stage, std::vector<LayerPtr> layers, Split split, Target& target)
      : layers_(std::move(layers)),
        split_(split),
        target_(target),
        capacities_(layers_.size(), 1),
        most_rows_(layers_.size(), 0),
        tasks_(split.tasks) {
    convolves_floats_ = std::ranges::any_of(
        layers_, [](const LayerPtr& layer) { return layer->multiply_adds > 0 && !layer->integer; });
    Connect(stage);
    for (int i = 0; i < split.tasks; ++i) PlanTask(i);
    PlaceRings();
  }

  Status Reserve() { return target_.Reserve(split_.tasks, task_bytes_); }

  Status Run(std::byte* /*scratch*/) override {
    target_.pool.Run(split_.tasks, [this](int i) { RunTask(i, target_.scratch[i]); });
    return {};
  }

 private:
  struct Whole {
    const Tensor* tensor;
    RowLayout layout;
  };

  int32_t rings() const { return static_cast<int32_t>(layers_.size()) - 1; }

  void Connect(const Stage& stage) {
    const Layer::Operand& output = layers_.back()->output;
    wholes_.push_back({&stage.tensor(output.value), output.layout});
    for (int32_t i = 0; i <= rings(); ++i) {
      std::vector<int32_t>& operands = operands_.emplace_back(1, i);
      for (const Layer::Operand& input : layers_[i]->inputs) {
        int32_t buffer = 0;
        while (buffer < i && layers_[buffer]->output.value != input.value) ++buffer;
        if (buffer == i) {
          buffer = rings() + static_cast<int32_t>(wholes_.size());
          wholes_.push_back({&stage.tensor(input.value), input.layout});
        }
        operands.push_back(buffer);
      }
    }
  }

  void PlanTask(int index) {
    const RowLayout& layout = layers_.back()->output.layout;
    const int64_t height = layout.height;
    const int64_t total = layout.batches * height;
    int64_t at = split_.by_parts ? 0 : total * index / split_.tasks;
    const int64_t end = split_.by_parts ? total : total * (index + 1) / split_.tasks;
    while (at < end) {
      const int64_t batch = at / height;
      const RowRange rows = RowRange::Within(at % height, end - batch * height, layout.height);
      const int64_t batches = rows.begin == 0 ? std::max<int64_t>((end - at) / height, 1) : 1;
      tasks_[index].bands.push_back(
          {RowRange::Within(batch, batch + batches, layout.batches), PlanBand(rows)});
      at += batches * rows.size();
    }
  }

  // Works back from the last layer: in each pass, a layer computes the rows that its readers need
  // and that it has not computed before.
  std::vector<Call> PlanBand(RowRange band) {
    const int64_t passes = CeilDivide(band.size(), split_.step_rows);
    const size_t count = layers_.size();
    std::vector<std::vector<RowRange>> needed(count, std::vector<RowRange>(passes));
    for (int64_t pass = 0; pass < passes; ++pass) {
      needed.back()[pass] =
          RowRange::Within(band.begin + band.size() * pass / passes,
                           band.begin + band.size() * (pass + 1) / passes, band.end);
    }

    std::vector<Call> calls(passes * count);
    for (int32_t layer = rings(); layer >= 0; --layer) {
      int32_t oldest = INT32_MAX;  // A row stays from when it is computed until its last use.
      for (RowRange& rows : needed[layer] | std::views::reverse) {
        if (!rows.empty()) oldest = rows.begin = std::min(oldest, rows.begin);
      }
      int32_t done = 0;
      for (int64_t pass = 0; pass < passes; ++pass) {
        const RowRange live = needed[layer][pass];
        const RowRange rows{std::max(done, live.begin), live.end};
        if (rows.empty()) continue;
        calls[pass * count + layer] = {layer, rows, layer < rings() && live.begin >= done};
        done = rows.end;
        capacities_[layer] = std::max(capacities_[layer], live.size());
        most_rows_[layer] = std::max(most_rows_[layer], rows.size());
        for (int i = 0; i < std::ssize(layers_[layer]->inputs); ++i) {
          const int32_t source = operands_[layer][i + 1];
          if (source >= rings()) continue;
          needed[source][pass] = needed[source][pass].Hull(layers_[layer]->Needs(i, rows));
        }
      }
    }
    std::erase_if(calls, [](const Call& call) { return call.rows.empty(); });
    return calls;
  }

  // A task's scratch is that of its layers, which they share, and then its rings.
  void PlaceRings() {
    for (int32_t i = 0; i <= rings(); ++i) {
      scratch_bytes_ = std::max(scratch_bytes_, layers_[i]->ScratchBytes(most_rows_[i]));
    }
    task_bytes_ = AlignedSize(scratch_bytes_) + kFenceBytes;
    std::vector<RowBuffer> buffers;
    for (int32_t i = 0; i < rings(); ++i) {
      const size_t row_bytes = layers_[i]->output.layout.row_bytes;
      buffers.push_back(
          {.row_bytes = row_bytes, .capacity = static_cast<uint32_t>(capacities_[i])});
      ring_offsets_.push_back(task_bytes_);
      task_bytes_ += AlignedSize(capacities_[i] * row_bytes) + kFenceBytes;
    }
    task_bytes_ += kReadableSlack;
    for (const Whole& whole : wholes_) {
      buffers.push_back({.row_bytes = whole.layout.row_bytes,
                         .capacity = static_cast<uint32_t>(whole.layout.height)});
    }
    for (Task& task : tasks_) task.buffers = buffers;
  }

  void RunTask(int index, Buffer& memory) {
    std::optional<FlushDenormals> flush;
    if (convolves_floats_) flush.emplace();
    std::vector<RowBuffer>& buffers = tasks_[index].buffers;
    std::byte* const scratch = memory.data();
    Fence fence(memory);
    fence.Open(0, scratch_bytes_, kReadableSlack);
    for (int32_t i = 0; i < rings(); ++i) {
      buffers[i].base = scratch + ring_offsets_[i];
      fence.Open(ring_offsets_[i], buffers[i].capacity * buffers[i].row_bytes, kReadableSlack);
    }
    for (const Band& band : tasks_[index].bands) {
      for (int32_t batch = band.batches.begin; batch < band.batches.end; ++batch) {
        RowBuffer* buffer = &buffers[rings()];
        for (const auto& [tensor, layout] : wholes_) {
          const size_t offset = layout.batches > 1 ? batch * layout.image_bytes() : 0;
          (buffer++)->base = static_cast<std::byte*>(tensor->data) + offset;
        }
        for (const Call& call : band.calls) {
          if (call.restarts_ring) buffers[call.layer].origin = call.rows.begin;
          const bool in_parts = split_.by_parts && call.layer == rings();
          layers_[call.layer]->Run({.rows = call.rows,
                                    .part = in_parts ? index : 0,
                                    .parts = in_parts ? split_.tasks : 1,
                                    .scratch = scratch,
                                    .buffers = buffers.data(),
                                    .operands = operands_[call.layer].data()});
        }
      }
    }
  }

  std::vector<LayerPtr> layers_;
  Split split_;
  Target& target_;
  std::vector<std::vector<int32_t>> operands_;
  std::vector<Whole> wholes_;  // The output, then the inputs.
  std::vector<int32_t> capacities_;
  std::vector<int32_t> most_rows_;
  std::vector<size_t> ring_offsets_;
  size_t scratch_bytes_ = 0;
  size_t task_bytes_ = 0;
  bool convolves_floats_ = false;
  std::vector<Task> tasks_;
};

template <typename T>
void AddOnce(std::vector<T>& list, T item) {
  if (std::ranges::find(list, item) == list.end()) list.push_back(item);
}

}  // namespace

Result<Step> ChainStep(const Stage& stage, std::vector<LayerPtr> layers, Split split,
                       Target& target) {
  Step step{.writes = {layers.back()->output.value}};
  for (const LayerPtr& layer : layers) {
    if (!layer->label.empty()) step.label += (step.label.empty() ? "" : " > ") + layer->label;
    for (const int32_t node : layer->model_nodes) AddOnce(step.model_nodes, node);
    for (const Layer::Operand& input : layer->inputs) AddOnce(step.reads, input.value);
    step.multiply_adds += layer->multiply_adds;
    step.integer |= layer->integer;
  }
  for (const LayerPtr& layer : layers) std::erase(step.reads, layer->output.value);
  std::ranges::sort(step.model_nodes);
  if (step.label.empty()) step.label = "copy";

  auto chain = std::make_unique<Chain>(stage, std::move(layers), split, target);
  RETURN_IF_ERROR(chain->Reserve());
  step.kernel = std::move(chain);
  return step;
}

}  // namespace darter::cpu
