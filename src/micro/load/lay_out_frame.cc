#include <algorithm>

#include "micro/fence.h"
#include "micro/load/chains.h"
#include "micro/load/draft.h"
#include "plan/arena.h"

namespace darter::micro {
namespace {

Status TooLarge(uint64_t bytes) {
  return Unsupported("its tensors take {} bytes, past the limit of {}", bytes, kMaxBytes);
}

// Bounds the sum of all sizes, so that nothing below overflows.
Status CheckSizes(const Frame& frame, std::span<const uint32_t> scratch_bytes) {
  uint64_t total = 0;
  for (const uint32_t bytes : scratch_bytes) total += AlignUp(bytes);
  for (int32_t i = 0; i < std::ssize(frame.tensors()); ++i) {
    if (frame.tensors()[i].data.space() != Space::kFrame) continue;
    const Tensor tensor = frame.TensorAt(i);
    ASSIGN_OR_RETURN(const uint64_t bytes, ByteSize(tensor.type, tensor.shape));
    total += AlignUp(bytes);
  }
  return total <= kMaxBytes ? Status() : TooLarge(total);
}

class Layout {
 public:
  Layout(Draft& draft, const Frame& frame, Lifetimes& lifetimes, std::span<uint32_t> scratch_bytes)
      : draft_(draft), frame_(frame), lifetimes_(lifetimes), scratch_bytes_(scratch_bytes) {}

  void ShareMemory() {
    const std::span<NodeRecord> nodes = frame_.nodes();
    for (size_t i = 0; i < nodes.size(); i += std::max<size_t>(nodes[i].chain, 1)) {
      const std::span<NodeRecord> chain = nodes.subspan(i, nodes[i].chain);
      if (const auto needs =
              chain.empty() ? std::nullopt : MeasureChain(frame_, lifetimes_, chain)) {
        ApplyChain(chain, *needs);
      } else if (const int32_t input = lifetimes_.InPlaceInput(nodes[i]); input >= 0) {
        lifetimes_.Share(frame_.OutputsOf(nodes[i])[0], input);
      }
    }
  }

  Status SetOffsets() {
    size_t count = 0;
    ForEachAllocation([&](const plan::Allocation& /*wanted*/, Place& /*place*/) { ++count; });
    Workspace& workspace = draft_.workspace;
    ASSIGN_OR_RETURN(const auto allocations, workspace.Borrow<plan::Allocation>(count));
    ASSIGN_OR_RETURN(const auto work,
                     workspace.Borrow<int32_t>(count * plan::kWorkspacePerAllocation));
    plan::Allocation* next = allocations.data();
    ForEachAllocation([&](const plan::Allocation& wanted, Place& /*place*/) {
      *next = wanted;
      next++->bytes += kFenceBytes;
    });
    const size_t bytes = plan::PlanArena(allocations, work);
    if (bytes > kMaxBytes) return TooLarge(bytes);
    frame_.subgraph().frame_bytes = static_cast<uint32_t>(bytes);
    next = allocations.data();
    ForEachAllocation([&](const plan::Allocation& /*wanted*/, Place& place) {
      place = Place(Space::kFrame, next++->offset);
    });
    const std::span<TensorRecord> tensors = frame_.tensors();
    for (int32_t i = 0; i < std::ssize(tensors); ++i) {
      if (lifetimes_.InFrame(i)) tensors[i].data = tensors[lifetimes_.OwnerOf(i)].data;
    }
    return {};
  }

 private:
  // The arena's clock also ticks between steps, when the ends of a chain move.
  static int32_t TickOf(int32_t step) { return 2 * step + 2; }

  // All that a chain touches is live throughout it, but for what moves.
  void ApplyChain(std::span<NodeRecord> nodes, const ChainNeeds& needs) {
    const int32_t first = lifetimes_.StepOf(nodes.front());
    const int32_t last = lifetimes_.StepOf(nodes.back());
    for (size_t stage = 0; stage < nodes.size(); ++stage) {
      for (const int32_t input : frame_.InputsOf(nodes[stage])) {
        if (!lifetimes_.InFrame(input)) continue;
        Buffer& read = lifetimes_.BufferOf(input);
        read.last = std::max(read.last, last);
      }
      const int32_t output = frame_.OutputsOf(nodes[stage])[0];
      Buffer& written = lifetimes_.BufferOf(output);
      written.first = first;
      if (const uint8_t rows = needs.held_rows[stage]; rows != 0) {
        const Tensor tensor = frame_.TensorAt(output);
        frame_.tensors()[output].held_rows = rows;
        written.bytes = AlignUp(static_cast<uint32_t>(tensor.bytes / tensor.dim(1) * rows));
      }
    }
    if (!needs.overwrites_input) return;
    Buffer& input = lifetimes_.BufferOf(frame_.InputsOf(nodes.front())[0]);
    Buffer& output = lifetimes_.BufferOf(frame_.OutputsOf(nodes.back())[0]);
    input.last = first;
    input.moves_out = true;
    output.first = last;
    output.moves_in = true;
    draft_.ExtrasOf(nodes.front()).input_shift = needs.input_shift;
    scratch_bytes_[first] = needs.input_shift + input.bytes;
  }

  // Calls visit(allocation, place) for all that needs memory of its own.
  template <typename Visitor>
  void ForEachAllocation(const Visitor& visit) {
    for (int32_t i = 0; i < std::ssize(frame_.tensors()); ++i) {
      if (!lifetimes_.InFrame(i) || lifetimes_.OwnerOf(i) != i) continue;
      const Buffer& buffer = lifetimes_.BufferOf(i);
      const int32_t first = TickOf(buffer.first) + (buffer.moves_in ? 1 : 0);
      visit(plan::Allocation{buffer.bytes, first,
                             std::max(first, TickOf(buffer.last) - (buffer.moves_out ? 1 : 0))},
            frame_.tensors()[i].data);
    }
    for (int32_t i = 0; i < std::ssize(scratch_bytes_); ++i) {
      if (scratch_bytes_[i] == 0) continue;
      NodeRecord& node = frame_.nodes()[i];
      visit(plan::Allocation{AlignUp(scratch_bytes_[i]), TickOf(i),
                             TickOf(i + std::max(node.chain - 1, 0))},
            draft_.ExtrasOf(node).scratch);
    }
  }

  Draft& draft_;
  const Frame& frame_;
  Lifetimes& lifetimes_;
  std::span<uint32_t> scratch_bytes_;
};

}  // namespace

Status LayOutFrame(Draft& draft, const Frame& frame, std::span<uint32_t> scratch_bytes) {
  RETURN_IF_ERROR(CheckSizes(frame, scratch_bytes));
  Workspace& workspace = draft.workspace;
  const Workspace::Loan loan(workspace);
  ASSIGN_OR_RETURN(const auto buffers, workspace.Borrow<Buffer>(frame.tensors().size()));
  Lifetimes lifetimes(frame, buffers);
  RETURN_IF_ERROR(ChooseChains(frame, lifetimes, scratch_bytes, workspace));
  Layout layout(draft, frame, lifetimes, scratch_bytes);
  layout.ShareMemory();
  return layout.SetOffsets();
}

}  // namespace darter::micro
