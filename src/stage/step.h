#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "darter/status.h"
#include "stage/stage.h"

namespace darter {

// Compiled work. It belongs to one interpreter.
class Kernel {
 public:
  virtual ~Kernel() = default;
  // Scratch, and each computed value that is not an output, is 64-byte aligned, and
  // kReadableSlack bytes after it may be read.
  virtual Status Run(std::byte* scratch) = 0;
};
inline constexpr size_t kReadableSlack = 256;

// The unit of execution, memory planning and profiling.
struct Step {
  std::string label{};
  std::vector<int32_t> model_nodes{};
  int64_t multiply_adds = 0;
  bool integer = false;

  std::vector<ValueId> reads{};
  std::vector<ValueId> writes{};
  // Values of `reads` whose memory writes[0] may take, if nothing reads them later.
  std::vector<ValueId> in_place{};
  size_t scratch_bytes = 0;

  // One of the two: a kernel, or a node of the stage for the runtime to run its reference kernel.
  std::unique_ptr<Kernel> kernel{};
  const StageNode* node = nullptr;
};

// The step that runs the reference kernel of `node`, which must stay where it is.
Step ReferenceStep(const Stage& stage, const StageNode& node);

}  // namespace darter
