#include "micro/row_schedule.h"

#include <algorithm>

#include "ops/linear/conv.h"
#include "ops/vision/pool.h"

namespace darter::micro {

RowSchedule::RowSchedule(const Frame& frame, std::span<const NodeRecord> nodes)
    : stages_{}, last_(static_cast<int>(nodes.size()) - 1) {
  for (int i = 0; i <= last_; ++i) {
    const NodeRecord& node = nodes[i];
    Stage& stage = stages_[i];
    std::span<const int32_t> inputs = frame.InputsOf(node);
    stage.input_rows = stage.window.output = frame.TensorAt(inputs[0]).dim(1);
    if (node.row_rule != RowRule::kSameRow) {
      const void* params = frame.At(node.params);
      stage.window = node.row_rule == RowRule::kPool
                         ? static_cast<const ops::PoolParams*>(params)->window.y
                         : static_cast<const ops::ConvParams*>(params)->window.y;
      inputs = inputs.first(1);
    }
    std::ranges::fill(stage.sources, kNothing);
    for (size_t input = 0; input < inputs.size(); ++input) {
      int source = inputs[input] == frame.InputsOf(nodes[0])[0] ? kChainInput : kOtherTensor;
      for (int earlier = 0; earlier < i; ++earlier) {
        if (inputs[input] == frame.OutputsOf(nodes[earlier])[0]) source = earlier;
      }
      stage.sources[input] = static_cast<int8_t>(source);
    }
  }
}

int RowSchedule::Next() const {
  int stage = last_;
  for (int input = 0; input < kMaxSources;) {
    const int from = source(stage, input++);
    if (from >= 0 && made(from) < Reads(stage).end) {
      stage = from;
      input = 0;
    }
  }
  return stage;
}

ops::Interval RowSchedule::Reads(int stage) const {
  const auto& [window, input_rows, row, sources] = stages_[stage];
  const int32_t top = window.Source(row, 0);
  return {std::max(top, 0), std::min(top + window.span(), input_rows)};
}

int32_t RowSchedule::PaddingAbove(int stage) const {
  return std::max(-stages_[stage].window.Source(made(stage), 0), 0);
}

int32_t RowSchedule::FirstNeeded(int source) const {
  int32_t first = source >= 0 ? made(source) : stages_[0].input_rows;
  for (int i = 0; i <= last_; ++i) {
    const Stage& stage = stages_[i];
    if (stage.made < stage.window.output && std::ranges::count(stage.sources, source) != 0) {
      first = std::min(first, Reads(i).begin);
    }
  }
  return first;
}

}  // namespace darter::micro
