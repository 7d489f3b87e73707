#pragma once

#include <memory>
#include <vector>

#include "cpu/isa.h"
#include "cpu/thread_pool.h"
#include "cpu/weight_cache.h"
#include "stage/buffer.h"

namespace darter::cpu {

// What an interpreter's steps are compiled for.
struct Target {
  // Makes sure of threads for `tasks`, and of `bytes` of scratch for each.
  Status Reserve(int tasks, size_t bytes);

  Isa isa;
  ThreadPool pool;
  std::shared_ptr<WeightCache> weights;
  // Of chains, by task. In the arena it would move between the cores' caches at every step.
  std::vector<Buffer> scratch{};
};

}  // namespace darter::cpu
