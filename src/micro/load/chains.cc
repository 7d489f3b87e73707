#include "micro/load/chains.h"

#include <algorithm>

namespace darter::micro {
namespace {

// Each output but the last is read inside the chain, and only there.
bool IsClosed(const Frame& frame, const Lifetimes& lifetimes, std::span<const NodeRecord> nodes) {
  return std::ranges::all_of(nodes, [&](const NodeRecord& node) {
    if (node.row_rule == RowRule::kNone) return false;
    if (&node == &nodes.back()) return true;
    const int32_t last = lifetimes.BufferOf(frame.OutputsOf(node)[0]).last;
    return last > lifetimes.StepOf(node) && last <= lifetimes.StepOf(nodes.back());
  });
}

int64_t RowBytes(const Tensor& tensor) {
  return static_cast<int64_t>(tensor.bytes) / tensor.dim(1);
}

// The cheapest way found to run the nodes before a step.
struct Prefix {
  int64_t live = 0;  // The bytes in use on the way into that step.
  uint64_t cost = 0;
  uint8_t last_chain = 0;
};

class Chooser {
 public:
  Chooser(const Frame& frame, const Lifetimes& lifetimes, std::span<const uint32_t> scratch_bytes,
          std::span<Prefix> prefixes)
      : frame_(frame), lifetimes_(lifetimes), scratch_bytes_(scratch_bytes), prefixes_(prefixes) {}

  void Choose() {
    CountLiveBytes();
    Search(std::nullopt);
    Search(prefixes_.back().cost);
    for (size_t end = frame_.nodes().size(); end > 0;) {
      const uint8_t length = prefixes_[end].last_chain;
      end -= std::max<size_t>(length, 1);
      frame_.nodes()[end].chain = length;
    }
  }

 private:
  void CountLiveBytes() {
    for (int32_t i = 0; i < std::ssize(frame_.tensors()); ++i) {
      if (!lifetimes_.InFrame(i) || lifetimes_.OwnerOf(i) != i) continue;
      const Buffer& buffer = lifetimes_.BufferOf(i);
      prefixes_[buffer.first + 1].live += buffer.bytes;
      if (buffer.last + 1 < std::ssize(prefixes_)) prefixes_[buffer.last + 1].live -= buffer.bytes;
    }
    for (size_t i = 1; i < prefixes_.size(); ++i) prefixes_[i].live += prefixes_[i - 1].live;
  }

  // With no limit, the cost is the peak. Under one, it is the number of nodes in chains.
  void Search(std::optional<uint64_t> limit) {
    for (size_t end = 1; end < prefixes_.size(); ++end) {
      Prefix& best = prefixes_[end];
      best.cost = UINT64_MAX;
      for (size_t length = 0; length <= std::min<size_t>(end, kMaxChain); ++length) {
        const Prefix& before = prefixes_[end - std::max<size_t>(length, 1)];
        const std::optional<uint64_t> added = AddedBytes(end, length);
        if (!added || before.cost == UINT64_MAX) continue;
        const uint64_t peak = before.live + *added;
        const uint64_t cost = limit ? before.cost + length : std::max(before.cost, peak);
        if (peak > limit.value_or(peak) || cost >= best.cost) continue;
        best.cost = cost;
        best.last_chain = static_cast<uint8_t>(length);
      }
    }
  }

  // For a chain of `length` nodes before `end`, or for one node alone if that is zero.
  std::optional<uint64_t> AddedBytes(size_t end, size_t length) const {
    if (length != 0) {
      const auto needs =
          MeasureChain(frame_, lifetimes_, frame_.nodes().subspan(end - length, length));
      return needs ? std::optional(needs->bytes) : std::nullopt;
    }
    const NodeRecord& node = frame_.nodes()[end - 1];
    if (node.skipped) return 0;
    uint64_t bytes = scratch_bytes_[end - 1];
    const size_t in_place = lifetimes_.InPlaceInput(node) >= 0 ? 1 : 0;
    for (const int32_t output : frame_.OutputsOf(node).subspan(in_place)) {
      if (lifetimes_.InFrame(output)) bytes += lifetimes_.BufferOf(output).bytes;
    }
    return bytes;
  }

  const Frame& frame_;
  const Lifetimes& lifetimes_;
  std::span<const uint32_t> scratch_bytes_;
  std::span<Prefix> prefixes_;
};

}  // namespace

std::optional<ChainNeeds> MeasureChain(const Frame& frame, const Lifetimes& lifetimes,
                                       std::span<const NodeRecord> nodes) {
  if (!IsClosed(frame, lifetimes, nodes)) return std::nullopt;
  const int last = static_cast<int>(nodes.size()) - 1;
  const int32_t input_index = frame.InputsOf(nodes[0])[0];
  const Tensor input = frame.TensorAt(input_index);
  const Tensor output = frame.TensorAt(frame.OutputsOf(nodes[last])[0]);
  ChainNeeds needs;
  int64_t lead = 0;  // How far the output gets past the first input byte still needed.
  for (RowSchedule schedule(frame, nodes); !schedule.finished();) {
    const int stage = schedule.Next();
    const int32_t rows = schedule.made(stage) + 1;
    if (stage == last) {
      const int32_t dropped = schedule.FirstNeeded(RowSchedule::kChainInput);
      lead = std::max(lead, rows * RowBytes(output) - dropped * RowBytes(input));
    } else {
      const int32_t held = rows - schedule.FirstNeeded(stage);
      if (held > UINT8_MAX) return std::nullopt;
      needs.held_rows[stage] = std::max(needs.held_rows[stage], static_cast<uint8_t>(held));
    }
    schedule.Advance(stage);
  }

  needs.bytes = AlignUp(output.bytes);
  if (static_cast<uint64_t>(AlignUp(lead)) < needs.bytes && lifetimes.EndsIn(input_index, nodes)) {
    needs.overwrites_input = true;
    needs.bytes = needs.input_shift = static_cast<uint32_t>(AlignUp(lead));
  }
  for (int stage = 0; stage < last; ++stage) {
    const Tensor inner = frame.TensorAt(frame.OutputsOf(nodes[stage])[0]);
    needs.bytes += AlignUp(needs.held_rows[stage] * RowBytes(inner));
  }
  return needs;
}

Status ChooseChains(const Frame& frame, const Lifetimes& lifetimes,
                    std::span<const uint32_t> scratch_bytes, Workspace& workspace) {
  const Workspace::Loan loan(workspace);
  ASSIGN_OR_RETURN(const auto prefixes, workspace.Borrow<Prefix>(frame.nodes().size() + 1));
  Chooser(frame, lifetimes, scratch_bytes, prefixes).Choose();
  return {};
}

}  // namespace darter::micro
