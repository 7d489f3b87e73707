#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "cli/embed/operator_list.h"
#include "darter/micro.h"

namespace darter::cli {

// A plan that holds no address of this process.
struct PortablePlan {
  struct Word {
    uint64_t value = 0;
    bool is_pointer = false;  // To the word of index `value`.
  };

  std::vector<Word> tables;
  size_t arena_bytes = 0;
  size_t loading_arena_bytes = 0;  // For a program that loads the file itself, on this processor.
};

// A failure names each operator and node that keeps the model from running.
Result<PortablePlan> MakePortablePlan(std::span<const std::byte> model, const OperatorList& list);

}  // namespace darter::cli
