#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "darter/status.h"
#include "stage/stage.h"
#include "stage/step.h"

namespace darter::cpu {

// Packed weights. A model has one, which its interpreters share.
class WeightCache;
std::shared_ptr<WeightCache> NewWeightCache();

struct Target;

// The CPU backend of one interpreter: an instruction-set level and threads. It outlives its steps.
class Compiler {
 public:
  static Result<std::unique_ptr<Compiler>> Create(std::string_view isa, int threads,
                                                  std::shared_ptr<WeightCache> weights);
  ~Compiler();

  std::string_view isa() const;
  size_t scratch_bytes() const;  // Held outside the arena.

  // May rewrite the stage's nodes and add values. The ids of existing values stay.
  Result<std::vector<Step>> Compile(Stage& stage);

 private:
  explicit Compiler(std::unique_ptr<Target> target);

  std::unique_ptr<Target> target_;
};

}  // namespace darter::cpu
