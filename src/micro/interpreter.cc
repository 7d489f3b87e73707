// All but the Load of a model file, so that a program with an embedded plan links no planner.

#include <algorithm>
#include <cstring>

#include "base/check.h"
#include "darter/micro.h"
#include "micro/executor.h"
#include "micro/workspace.h"

namespace darter::micro {
namespace {

Frame MainFrame(const Plan& plan, std::byte* state) {
  return Frame(plan, 0, state, state + Frame(plan).header().state_bytes);
}

Tensor PortAt(const Frame& frame, List<int32_t> ports, int index) {
  return static_cast<uint32_t>(index) < ports.size ? frame.TensorAt(frame.At(ports)[index])
                                                   : Tensor{};
}

}  // namespace

Status Interpreter::Load(const Plan& plan, std::span<std::byte> arena) {
  *this = {};
  RETURN_IF_ERROR(RequireAligned(arena.data(), "arena"));
  return Start(plan, arena, 0);
}

Status Interpreter::Start(const Plan& plan, std::span<std::byte> arena, size_t taken) {
  arena_bytes_ = std::max(arena_bytes_, taken + Frame(plan).ArenaBytes());
  if (arena.size() < arena_bytes_) {
    return Fail(StatusCode::kOutOfMemory, "the arena has {} bytes, but the model needs {}",
                arena.size(), arena_bytes_);
  }
  plan_ = plan;
  state_ = arena.data() + taken;
  Reset();
  return {};
}

int Interpreter::num_inputs() const {
  return static_cast<int>(Frame(plan_).subgraph().inputs.size);
}

int Interpreter::num_outputs() const {
  return static_cast<int>(Frame(plan_).subgraph().outputs.size);
}

Tensor Interpreter::input(int index) const {
  const Frame main = MainFrame(plan_, state_);
  return PortAt(main, main.subgraph().inputs, index);
}

Tensor Interpreter::output(int index) const {
  const Frame main = MainFrame(plan_, state_);
  return PortAt(main, main.subgraph().outputs, index);
}

Status Interpreter::Invoke() {
  REQUIRE(plan_.tables != nullptr, "no model is loaded");
  return RunSubgraph(MainFrame(plan_, state_));
}

void Interpreter::Reset() {
  const Header& header = Frame(plan_).header();
  std::fill_n(state_, header.state_bytes, std::byte{0});
  for (uint32_t subgraph = 0; subgraph < header.subgraphs.size; ++subgraph) {
    const Frame frame(plan_, static_cast<int32_t>(subgraph), state_);
    for (int32_t i = 0; i < std::ssize(frame.tensors()); ++i) {
      const TensorRecord& record = frame.tensors()[i];
      if (record.data.space() != Space::kState || record.type != DType::kInt8) continue;
      const Tensor variable = frame.TensorAt(i);
      std::memset(variable.data, variable.quantization.zero_point(), variable.bytes);
    }
  }
}

}  // namespace darter::micro
