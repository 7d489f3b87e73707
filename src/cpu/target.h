#pragma once

#include <memory>

#include "cpu/isa.h"
#include "cpu/thread_pool.h"
#include "cpu/weight_cache.h"

namespace darter::cpu {

// What an interpreter's steps are compiled for.
struct Target {
  Isa isa;
  ThreadPool pool;
  std::shared_ptr<WeightCache> weights;
};

}  // namespace darter::cpu
