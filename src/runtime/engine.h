#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "cpu/compiler.h"
#include "darter/interpreter.h"
#include "runtime/delegation/delegation.h"
#include "runtime/node_services.h"
#include "runtime/profiler.h"
#include "runtime/resolver.h"
#include "runtime/state.h"
#include "stage/block_pool.h"

namespace darter {

class Frame;

// What all the subgraphs of one interpreter share. Later members refer to earlier ones.
struct Engine {
  Engine(Model shared_model, Resolver operators, std::unique_ptr<cpu::Compiler> cpu_compiler);
  ~Engine();

  // The frame in which operators run a subgraph.
  Result<Frame*> Callee(int32_t subgraph);
  void ForgetCalleeStages();

  Status CheckCancelled() const {
    if (cancelled.load(std::memory_order_relaxed) || (should_cancel && should_cancel()))
        [[unlikely]] {
      return {StatusCode::kCancelled, "the run was cancelled"};
    }
    return {};
  }

  const Model model;
  const Resolver resolver;
  std::unique_ptr<cpu::Compiler> compiler;  // Null for the reference backend.
  // Subgraphs are called between stages, when nothing here is live, so every stage uses this one.
  Buffer arena;
  BlockPool pool;
  State state{pool};
  NodeServices services{*this};
  Profiler profiler;
  std::atomic<bool> cancelled = false;
  std::function<bool()> should_cancel;
  // How many more called subgraphs may infer their shapes ahead of a run.
  int forecasts_left = 0;
  Delegation delegation{*this};

 private:
  std::vector<std::unique_ptr<Frame>> callees_;
};

}  // namespace darter
