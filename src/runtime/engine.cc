#include "runtime/engine.h"

#include "base/check.h"
#include "runtime/frame.h"

namespace darter {

Engine::Engine(Model shared_model, Resolver operators, std::unique_ptr<cpu::Compiler> cpu_compiler)
    : model(std::move(shared_model)),
      resolver(std::move(operators)),
      compiler(std::move(cpu_compiler)),
      callees_(model.graph().subgraphs.size()) {}

Engine::~Engine() = default;

Result<Frame*> Engine::Callee(int32_t subgraph) {
  REQUIRE(subgraph >= 0 && subgraph < std::ssize(callees_), "there is no subgraph {}", subgraph);
  if (callees_[subgraph] == nullptr) {
    const Subgraph& source = model.graph().subgraphs[subgraph];
    for (const int32_t input : source.inputs) {
      if (source.tensors[input].is_variable) {
        return Unsupported("subgraph {} cannot be called, as an input is a variable", subgraph);
      }
    }
    ASSIGN_OR_RETURN(callees_[subgraph], Frame::Create(*this, subgraph, {}, /*is_callee=*/true));
  }
  return callees_[subgraph].get();
}

void Engine::ForgetCalleeStages() {
  for (const std::unique_ptr<Frame>& callee : callees_) {
    if (callee != nullptr) callee->ForgetStages();
  }
}

}  // namespace darter
