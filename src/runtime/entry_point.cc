#include "runtime/entry_point.h"

#include <algorithm>
#include <functional>

#include "base/check.h"
#include "base/out_of_memory.h"
#include "darter/packed_views.h"
#include "format/context.h"
#include "ops/operands.h"
#include "runtime/engine.h"

namespace darter {
namespace {

using Kind = ProgramTensor::Kind;

// Nested branches can have exponentially many paths, and a forecast is never required.
constexpr int kMaxForecasts = 1024;

// Puts a slot in its home. Strings start empty.
Status MoveIn(Slot& slot) {
  slot.data = nullptr;
  if (slot.type == DType::kString) {
    ASSIGN_OR_RETURN(slot.bytes, StringsWriter::BytesFor(slot.elements(), 0));
  } else {
    ASSIGN_OR_RETURN(slot.bytes, ByteSize(slot.type, slot.shape));
  }
  ASSIGN_OR_RETURN(slot.data, slot.home->Fit(slot.bytes));
  if (slot.type == DType::kString) {
    StringsWriter writer(slot.data, slot.elements());
    for (int64_t i = 0; i < slot.elements(); ++i) writer.Append({});
  }
  return {};
}

bool Overlap(std::span<std::byte> a, std::span<std::byte> b) {
  return !a.empty() && !b.empty() && std::less()(a.data(), b.data() + b.size()) &&
         std::less()(b.data(), a.data() + a.size());
}

}  // namespace

EntryPoint::EntryPoint(Engine& engine, std::unique_ptr<Frame> frame)
    : engine_(engine), frame_(std::move(frame)), program_(frame_->program()) {
  for (const SlotId id : program_.source().inputs) {
    if (kind(id) == Kind::kInput) input_ports_.push_back(id);
  }
  for (const SlotId id : program_.results) {
    if (kind(id) == Kind::kComputed || kind(id) == Kind::kFolded) result_ports_.push_back(id);
  }
  for (const SlotId id : input_ports_) frame_->slot(id).home = &homes_.emplace_back();
  for (const SlotId id : result_ports_) frame_->slot(id).home = &homes_.emplace_back();
}

Status EntryPoint::CheckIndex(int32_t index) const {
  const auto count = std::ssize(program_.source().tensors);
  REQUIRE(index >= 0 && index < count, "tensor {} is not one of the subgraph's {}", index, count);
  return {};
}

Status EntryPoint::About(int32_t index, const Status& fault) const {
  return AtTensor(index, *program_.tensors[index].info, fault);
}

Result<const Tensor*> EntryPoint::Read(int32_t index) {
  RETURN_IF_ERROR(CheckIndex(index));
  const Slot& slot = frame_->slot(index);
  if (kind(index) == Kind::kConstant || kind(index) == Kind::kVariable) return &slot;
  if (kind(index) == Kind::kUnused && program_.plan == nullptr)
    return About(index, Invalid("nothing gives it a value"));
  if (slot.home == nullptr) {
    return About(index, Invalid("it is an intermediate, which is readable only if the interpreter "
                                "is told to keep it"));
  }
  if (slot.data != nullptr) return &slot;
  return About(index, Invalid(allocated_ ? "it has no value, since the last run failed"
                                         : "it has no memory until tensors are allocated"));
}

Status EntryPoint::Resize(int32_t index, const Shape& shape) {
  RETURN_IF_ERROR(CheckIndex(index));
  return About(index, SetShape(index, shape));
}

Status EntryPoint::SetShape(int32_t index, const Shape& shape) {
  Slot& slot = frame_->slot(index);
  if (slot.shape == shape) return {};
  REQUIRE(kind(index) == Kind::kInput || kind(index) == Kind::kVariable,
          "only an input or a variable can be resized");
  ASSIGN_OR_RETURN(const size_t bytes, ByteSize(slot.type, shape));
  allocated_ = false;
  settled_ = nullptr;
  if (kind(index) == Kind::kVariable) return frame_->ResizeVariable(index, shape);
  slot.shape = shape;
  slot.bytes = bytes;
  slot.data = nullptr;
  return {};
}

Status EntryPoint::Write(int32_t index, const Tensor& value) {
  RETURN_IF_ERROR(CheckIndex(index));
  return About(index, SetContents(index, value));
}

Status EntryPoint::SetContents(int32_t index, const Tensor& value) {
  Slot& slot = frame_->slot(index);
  REQUIRE(kind(index) == Kind::kInput || kind(index) == Kind::kVariable,
          "only an input or a variable can be written");
  REQUIRE(value.type == slot.type, "it takes {}, not {}", slot.type, value.type);
  REQUIRE(value.shape == slot.shape, "it takes shape {}, not {}", slot.shape, value.shape);
  REQUIRE(slot.data, "it has no memory until tensors are allocated");
  REQUIRE(value.data || value.bytes == 0, "the value has no data");
  if (slot.type == DType::kString)
    RETURN_IF_ERROR(StringsView::Check(value.raw(), slot.elements()));
  if (HasVariableSize(slot.type)) {
    ASSIGN_OR_RETURN(slot.data, slot.home->Fit(value.bytes));
    slot.bytes = value.bytes;
  }
  REQUIRE(value.bytes == slot.bytes, "it takes {} bytes, not {}", slot.bytes, value.bytes);
  ops::CopyBytes(slot.data, value.data, value.bytes);
  if (slot.type == DType::kBool) {  // Files and NumPy arrays may hold any byte for true.
    for (std::byte& element : slot.raw()) element = std::min(element, std::byte{1});
  }
  return {};
}

Status EntryPoint::Bind(int32_t index, std::span<std::byte> memory) {
  RETURN_IF_ERROR(CheckIndex(index));
  return About(index, SetBinding(index, memory));
}

Status EntryPoint::SetBinding(int32_t index, std::span<std::byte> memory) {
  Slot& slot = frame_->slot(index);
  REQUIRE(slot.home, "only an input, or an output that is computed, can be bound");
  REQUIRE(!HasVariableSize(slot.type), "a {} tensor cannot be bound", slot.type);
  const size_t alignment = std::clamp(BitsOf(slot.type) / 8, 1, 8);
  REQUIRE(reinterpret_cast<uintptr_t>(memory.data()) % alignment == 0,
          "memory for {} must be aligned to {} bytes", slot.type, alignment);
  settled_ = nullptr;
  const std::span<std::byte> previous = std::exchange(slot.home->bound, memory);
  if (!allocated_) {
    slot.data = nullptr;
  } else if (Status status = MoveIn(slot); !status.ok()) {
    slot.home->bound = previous;
    RETURN_IF_ERROR(MoveIn(slot));
    return status;
  }
  bindings_changed_ = true;
  return {};
}

void EntryPoint::FindOverlaps() {
  bound_.clear();
  for (const auto* ports : {&input_ports_, &result_ports_}) {
    for (const SlotId id : *ports) {
      Slot& slot = frame_->slot(id);
      slot.home->overlaps = false;
      if (!slot.home->bound.empty()) bound_.push_back(&slot);
    }
  }
  for (const Slot* slot : bound_) {
    Home& home = *slot->home;
    for (const Slot* other : bound_) {
      if (other == slot || !Overlap(home.bound, other->home->bound)) continue;
      const bool is_twin = !home.overlaps && other->home->bound.data() == home.bound.data();
      home.twin = is_twin ? other : nullptr;
      home.overlaps = true;
    }
  }
  bindings_changed_ = false;
}

Status EntryPoint::Compile() {
  Delegation& delegation = engine_.delegation;
  if (delegation.has_static_shapes()) {
    MaybeShapes shapes(program_.source().tensors.size());
    for (SlotId id = 0; id < std::ssize(shapes); ++id) shapes[id] = frame_->slot(id).shape;
    RETURN_IF_ERROR(delegation.Resize(program_.subgraph, std::move(shapes)));
  }
  if (!was_allocated_ || delegation.has_static_shapes()) {
    RETURN_IF_ERROR(delegation.CheckRuns({program_.subgraph}));
  }
  while (true) {  // A partition that fails to compile changes the plan.
    const int64_t changes = delegation.changes();
    engine_.forecasts_left = kMaxForecasts;
    const Status status = frame_->Forecast().status();
    engine_.forecasts_left = 0;
    if (!status.ok() || delegation.changes() == changes) return status;
  }
}

Status EntryPoint::Allocate() {
  if (allocated_) return {};
  const Status status = CatchOutOfMemory([&] { return Compile(); });
  // Even after a failure, the old memory may no longer go with the shapes.
  for (const SlotId id : result_ports_) frame_->slot(id).data = nullptr;
  RETURN_IF_ERROR(status);
  for (const auto* ports : {&input_ports_, &result_ports_}) {
    for (const SlotId id : *ports) {
      if (frame_->slot(id).data == nullptr) RETURN_IF_ERROR(About(id, MoveIn(frame_->slot(id))));
    }
  }
  if (was_allocated_) frame_->ResetVariables();
  allocated_ = was_allocated_ = true;
  return {};
}

void EntryPoint::ForgetStages() {
  settled_ = nullptr;
  frame_->ForgetStages();
}

Status EntryPoint::BringResultsHome() {
  for (const SlotId id : result_ports_) {
    Slot& slot = frame_->slot(id);
    const Result<std::byte*> home = slot.home->Fit(slot.bytes);
    if (!home.ok()) return About(id, home.status());
    if (slot.data != *home) settled_ = nullptr;
    ops::CopyBytes(*home, slot.data, slot.bytes);
    slot.Drop();
    slot.data = *home;
  }
  return {};
}

Status EntryPoint::Invoke() {
  engine_.cancelled.store(false, std::memory_order_relaxed);
  if (settled_ != nullptr && engine_.delegation.plan(program_.subgraph) == nullptr) {
    return CatchOutOfMemory([&] { return settled_->RunAgain(); });
  }
  return RunFrame();
}

Status EntryPoint::RunFrame() {
  REQUIRE(allocated_, "tensors must be allocated before a run, and again after a resize");
  RETURN_IF_ERROR(CatchOutOfMemory([&] {
    if (bindings_changed_) FindOverlaps();
    return Status();
  }));
  const int64_t fallbacks = engine_.delegation.fallbacks();
  Status status = frame_->Run();
  fell_back_ = status.ok() && engine_.delegation.fallbacks() != fallbacks;
  settled_ = fell_back_ ? nullptr : frame_->OnlyStage();
  if (status.ok()) status = BringResultsHome();
  if (status.ok()) return {};
  settled_ = nullptr;
  for (const SlotId id : result_ports_) {
    // Callers keep pointers to outputs, so those whose shape still fits stay where they were.
    Slot& slot = frame_->slot(id);
    slot.Drop();
    slot.data = nullptr;
    const Result<size_t> bytes = ByteSize(slot.type, slot.shape);
    if (!HasVariableSize(slot.type) && bytes.ok() && *bytes <= slot.home->capacity()) {
      slot.bytes = *bytes;
      slot.data = *slot.home->Fit(*bytes);
    }
  }
  return status;
}

}  // namespace darter
