#include "runtime/state.h"

#include <algorithm>
#include <limits>

#include "base/check.h"
#include "exec/node_context.h"

namespace darter {
namespace {

template <typename Enum>
std::string KeyOf(Enum kind, std::initializer_list<int64_t> numbers) {
  std::string key(1, static_cast<char>(kind));
  for (const int64_t number : numbers) key += std::to_string(number) + '/';
  return key;
}

template <typename Enum>
bool HasKind(std::string_view key, Enum kind) {
  return key.starts_with(static_cast<char>(kind));
}

}  // namespace

int32_t State::IdOf(std::string key) {
  const auto [entry, is_new] = ids_.try_emplace(std::move(key), static_cast<int32_t>(ids_.size()));
  if (is_new) cells_.emplace_back().key = entry->first;
  return entry->second;
}

Result<State::Cell*> State::Fix(std::string key, DType type, const Shape& shape,
                                std::byte initial_byte) {
  Cell& cell = cells_[IdOf(std::move(key))];
  if (cell.fixed) return &cell;
  cell.initial_byte = initial_byte;
  // It may have been restored before its first use.
  if (cell.data == nullptr || cell.type != type || cell.shape != shape) {
    cell.type = type;
    RETURN_IF_ERROR(Resize(cell, shape));
  }
  cell.fixed = true;
  return &cell;
}

Result<State::Cell*> State::VariableTensor(int32_t subgraph, int32_t index,
                                           const Tensor& declared) {
  if (HasVariableSize(declared.type)) {
    return Unsupported("a variable tensor cannot be of type {}", declared.type);
  }
  const int32_t initial = declared.type == DType::kInt8 ? declared.quantization.zero_point() : 0;
  return Fix(KeyOf(Kind::kVariableTensor, {subgraph, index}), declared.type, declared.shape,
             static_cast<std::byte>(initial));
}

Status State::Resize(Cell& variable, const Shape& shape) {
  ASSIGN_OR_RETURN(const size_t bytes, ByteSize(variable.type, shape));
  RETURN_IF_ERROR(variable.MakeWritable(pool_, bytes));
  variable.shape = shape;
  std::ranges::fill(variable.raw(), variable.initial_byte);
  return {};
}

Result<void*> State::OperatorState(int32_t subgraph, int32_t site, size_t bytes) {
  if (bytes == 0) return static_cast<void*>(nullptr);
  if (bytes > std::numeric_limits<int32_t>::max()) {
    return Fail(StatusCode::kOutOfMemory, "a state of {} bytes is past the limit of 2 GiB", bytes);
  }
  const auto size = static_cast<int32_t>(bytes);
  ASSIGN_OR_RETURN(Cell * cell, Fix(KeyOf(Kind::kOperatorState, {subgraph, site, size}),
                                    DType::kUInt8, {size}, {}));
  return cell->data;
}

int32_t State::ResourceId(const ResourceName& name) {
  return IdOf(KeyOf(name.kind, {name.number, std::ssize(name.container)})
                  .append(name.container)
                  .append(name.name));
}

Result<Tensor*> State::FindResource(int32_t id, ResourceKind kind) {
  REQUIRE(id >= 0 && id < std::ssize(cells_) && HasKind(cells_[id].key, kind),
          "its handle does not stand for a resource of the kind that it needs");
  return static_cast<Tensor*>(&cells_[id]);
}

void State::Reset(Cell& cell) {
  if (cell.fixed) {
    std::ranges::fill(cell.raw(), cell.initial_byte);
  } else {
    cell.Drop();
  }
}

void State::Reset() {
  for (Cell& cell : cells_) Reset(cell);
}

void State::ResetVariableTensors() {
  for (Cell& cell : cells_) {
    if (HasKind(cell.key, Kind::kVariableTensor)) Reset(cell);
  }
}

std::vector<State::Entry> State::entries() const {
  std::vector<Entry> entries;
  for (const auto& [key, id] : ids_) {
    const Tensor& contents = cells_[id];
    if (contents.data != nullptr) entries.push_back({.key = key, .tensor = contents});
  }
  return entries;
}

Status State::CheckFits(const Entry& entry) const {
  const Tensor& saved = entry.tensor;
  if (HasKind(entry.key, ResourceKind::kIntToStringTable) ||
      HasKind(entry.key, ResourceKind::kStringToIntTable)) {
    REQUIRE(saved.type == DType::kString, "a saved hash table cannot be of type {}", saved.type);
  }
  const auto id = ids_.find(entry.key);
  if (id == ids_.end() || !cells_[id->second].fixed) return {};
  const Cell& cell = cells_[id->second];
  REQUIRE(cell.type == saved.type && cell.shape == saved.shape,
          "a saved variable is {} {}, but the interpreter's is {} {}", saved.type, saved.shape,
          cell.type, cell.shape);
  return {};
}

Status State::Replace(std::span<const Entry> entries) {
  std::vector<Slot> copies;
  for (const Entry& entry : entries) {
    RETURN_IF_ERROR(CheckFits(entry));
    Slot& copy = copies.emplace_back(Slot{entry.tensor});
    if (!cells_[IdOf(std::string(entry.key))].fixed) RETURN_IF_ERROR(copy.Own(pool_));
  }
  Reset();
  for (size_t i = 0; i < entries.size(); ++i) {
    Cell& cell = cells_[ids_.find(entries[i].key)->second];
    if (cell.fixed) {
      std::ranges::copy(copies[i].raw(), cell.raw().begin());
    } else {
      cell.type = copies[i].type;
      cell.Share(copies[i]);
    }
  }
  return {};
}

}  // namespace darter
