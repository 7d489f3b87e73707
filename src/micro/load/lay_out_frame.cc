#include <algorithm>

#include "micro/load/chains.h"
#include "micro/load/draft.h"
#include "plan/arena.h"

namespace darter::micro {
namespace {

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
  if (total <= kMaxBytes) return {};
  return Unsupported("its tensors take {} bytes, past the limit of {}", total, kMaxBytes);
}

// All that a chain touches is live throughout it.
void ApplyChain(const Frame& frame, Lifetimes& lifetimes, std::span<NodeRecord> nodes,
                const ChainNeeds& needs) {
  const int32_t first = lifetimes.StepOf(nodes.front());
  const int32_t last = lifetimes.StepOf(nodes.back());
  for (size_t stage = 0; stage < nodes.size(); ++stage) {
    for (const int32_t input : frame.InputsOf(nodes[stage])) {
      if (!lifetimes.InFrame(input)) continue;
      Buffer& read = lifetimes.BufferOf(input);
      read.last = std::max(read.last, last);
    }
    const int32_t output = frame.OutputsOf(nodes[stage])[0];
    Buffer& written = lifetimes.BufferOf(output);
    written.first = first;
    if (const uint8_t rows = needs.held_rows[stage]; rows != 0) {
      const Tensor tensor = frame.TensorAt(output);
      frame.tensors()[output].held_rows = rows;
      written.bytes = AlignUp(static_cast<uint32_t>(tensor.bytes / tensor.dim(1) * rows));
    }
  }
  if (!needs.overwrites_input) return;
  const int32_t input = frame.InputsOf(nodes.front())[0];
  const auto moved =
      AlignUp(needs.input_shift + static_cast<uint32_t>(frame.TensorAt(input).bytes));
  Buffer& shared = lifetimes.BufferOf(input);
  shared.bytes = std::max(shared.bytes, moved);
  nodes.front().input_shift = needs.input_shift;
  lifetimes.Share(frame.OutputsOf(nodes.back())[0], input);
}

void ShareMemory(const Frame& frame, Lifetimes& lifetimes) {
  const std::span<NodeRecord> nodes = frame.nodes();
  for (size_t i = 0; i < nodes.size(); i += std::max<size_t>(nodes[i].chain, 1)) {
    const std::span<NodeRecord> chain = nodes.subspan(i, nodes[i].chain);
    if (const auto needs = chain.empty() ? std::nullopt : MeasureChain(frame, lifetimes, chain)) {
      ApplyChain(frame, lifetimes, chain, *needs);
    } else if (const int32_t input = lifetimes.InPlaceInput(nodes[i]); input >= 0) {
      lifetimes.Share(frame.OutputsOf(nodes[i])[0], input);
    }
  }
}

// Calls visit(allocation, place) for all that needs memory of its own.
template <typename Visitor>
void ForEachAllocation(const Frame& frame, const Lifetimes& lifetimes,
                       std::span<const uint32_t> scratch_bytes, const Visitor& visit) {
  for (int32_t i = 0; i < std::ssize(frame.tensors()); ++i) {
    if (!lifetimes.InFrame(i) || lifetimes.OwnerOf(i) != i) continue;
    const Buffer& buffer = lifetimes.BufferOf(i);
    visit(plan::Allocation{buffer.bytes, buffer.first + 1, buffer.last + 1},
          frame.tensors()[i].data);
  }
  for (int32_t i = 0; i < std::ssize(scratch_bytes); ++i) {
    if (scratch_bytes[i] == 0) continue;
    visit(plan::Allocation{AlignUp(scratch_bytes[i]), i + 1, i + 1}, frame.nodes()[i].scratch);
  }
}

Status SetOffsets(const Frame& frame, const Lifetimes& lifetimes,
                  std::span<const uint32_t> scratch_bytes, Workspace& workspace) {
  size_t count = 0;
  ForEachAllocation(frame, lifetimes, scratch_bytes,
                    [&](const plan::Allocation& /*wanted*/, Place& /*place*/) { ++count; });
  ASSIGN_OR_RETURN(const auto allocations, workspace.Borrow<plan::Allocation>(count));
  ASSIGN_OR_RETURN(const auto work,
                   workspace.Borrow<int32_t>(count * plan::kWorkspacePerAllocation));
  size_t next = 0;
  ForEachAllocation(
      frame, lifetimes, scratch_bytes,
      [&](const plan::Allocation& wanted, Place& /*place*/) { allocations[next++] = wanted; });
  frame.subgraph().frame_bytes = static_cast<uint32_t>(plan::PlanArena(allocations, work));
  next = 0;
  ForEachAllocation(frame, lifetimes, scratch_bytes,
                    [&](const plan::Allocation& /*wanted*/, Place& place) {
                      place = Place(Space::kFrame, allocations[next++].offset);
                    });
  const std::span<TensorRecord> tensors = frame.tensors();
  for (int32_t i = 0; i < std::ssize(tensors); ++i) {
    if (lifetimes.InFrame(i)) tensors[i].data = tensors[lifetimes.OwnerOf(i)].data;
  }
  return {};
}

}  // namespace

Status LayOutFrame(const Frame& frame, std::span<const uint32_t> scratch_bytes,
                   Workspace& workspace) {
  RETURN_IF_ERROR(CheckSizes(frame, scratch_bytes));
  const Workspace::Loan loan(workspace);
  ASSIGN_OR_RETURN(const auto buffers, workspace.Borrow<Buffer>(frame.tensors().size()));
  Lifetimes lifetimes(frame, buffers);
  RETURN_IF_ERROR(ChooseChains(frame, lifetimes, scratch_bytes, workspace));
  ShareMemory(frame, lifetimes);
  return SetOffsets(frame, lifetimes, scratch_bytes, workspace);
}

}  // namespace darter::micro
