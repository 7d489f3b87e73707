#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "exec/services.h"
#include "stage/slot.h"

namespace darter {

// All that an interpreter keeps from one run to the next, as named tensors.
class State {
 public:
  // A resource's kind is its ResourceKind.
  enum class Kind : char { kVariableTensor = 'T', kOperatorState = 'S' };

  struct Cell : Slot {
    // Its kind, then what tells it from others of that kind in every interpreter of the model.
    std::string key{};
    bool fixed = false;  // Stages point to its memory.
    std::byte initial_byte{};
  };

  // A cell's key and contents.
  struct Entry {
    std::string_view key{};
    Tensor tensor{};
  };

  explicit State(BlockPool& pool) : pool_(pool) {}

  Result<Cell*> VariableTensor(int32_t subgraph, int32_t index, const Tensor& declared);
  // Also resets it.
  Status Resize(Cell& variable, const Shape& shape);
  Result<void*> OperatorState(int32_t subgraph, int32_t site, size_t bytes);
  int32_t ResourceId(const ResourceName& name);
  Result<Tensor*> FindResource(int32_t id, ResourceKind kind);

  static void Reset(Cell& cell);
  void Reset();
  void ResetVariableTensors();

  // Those that have contents, in the order of their keys.
  std::vector<Entry> entries() const;
  // Resets all cells but those given. A failure changes nothing.
  Status Replace(std::span<const Entry> entries);

 private:
  int32_t IdOf(std::string key);
  Result<Cell*> Fix(std::string key, DType type, const Shape& shape, std::byte initial_byte);
  Status CheckFits(const Entry& entry) const;

  BlockPool& pool_;
  std::deque<Cell> cells_;
  std::map<std::string, int32_t, std::less<>> ids_;
};

}  // namespace darter
