#include "darter/interpreter.h"

#include <algorithm>
#include <numeric>

#include "base/check.h"
#include "base/out_of_memory.h"
#include "delegates/eager/eager.h"
#include "flex/node_def.h"
#include "runtime/engine.h"
#include "runtime/entry_point.h"
#include "runtime/model_shared.h"
#include "runtime/saved_state.h"

namespace darter {
namespace {

Status CheckThreads(int threads) {
  REQUIRE(threads >= 1, "the number of threads must be at least 1, not {}", threads);
  return {};
}

bool NeedsTensorFlow(const Graph& graph, const Resolver& resolver) {
  return std::ranges::any_of(graph.subgraphs, [&](const Subgraph& subgraph) {
    return std::ranges::any_of(subgraph.nodes, [&](const Node& node) {
      return flex::IsFlex(node) && Resolver::IsMissing(resolver.Find(node));
    });
  });
}

}  // namespace

struct Interpreter::Impl : Engine {
  using Engine::Engine;

  Status CheckSubgraph(int32_t index) const {
    REQUIRE(index >= 0 && index < std::ssize(entry_points),
            "subgraph {} is not one of the model's {}", index, entry_points.size());
    return {};
  }

  // The tensors of a subgraph to keep.
  std::vector<int32_t> Kept(int32_t subgraph) const {
    if (!keep_all) return subgraph == 0 ? kept_in_main : std::vector<int32_t>();
    std::vector<int32_t> all(model.graph().subgraphs[subgraph].tensors.size());
    std::iota(all.begin(), all.end(), 0);
    return all;
  }

  Result<std::unique_ptr<EntryPoint>> NewEntryPoint(int32_t subgraph) {
    ASSIGN_OR_RETURN(std::unique_ptr<Frame> frame,
                     Frame::Create(*this, subgraph, Kept(subgraph), /*is_callee=*/false));
    return std::make_unique<EntryPoint>(*this, std::move(frame));
  }

  static Result<Interpreter> NewInterpreter(Model model, InterpreterOptions options);

  std::vector<int32_t> kept_in_main;
  bool keep_all = false;
  std::vector<std::unique_ptr<EntryPoint>> entry_points;
};

Result<Interpreter> Interpreter::Create(Model model, InterpreterOptions options) {
  return CatchOutOfMemory(
      [&] { return Impl::NewInterpreter(std::move(model), std::move(options)); });
}

Result<Interpreter> Interpreter::Impl::NewInterpreter(Model model, InterpreterOptions options) {
  const Graph& graph = model.graph();
  RETURN_IF_ERROR(CheckThreads(options.threads));
  for (const int32_t index : options.keep_tensors) {
    REQUIRE(index >= 0 && index < std::ssize(graph.subgraphs[0].tensors),
            "tensor {} cannot be kept, as the main subgraph has {}", index,
            graph.subgraphs[0].tensors.size());
  }
  flex::NativeNodes native;
  if (options.delegation.eager.prefer_native) native = flex::NativeNodes(graph);
  ASSIGN_OR_RETURN(Resolver resolver,
                   Resolver::Create(options.operators, options.node_operators, std::move(native)));
  if (NeedsTensorFlow(graph, resolver)) {
    options.delegation.delegates.push_back(delegates::NewEagerDelegate(options.delegation.eager));
  }
  std::unique_ptr<cpu::Compiler> compiler;
  if (options.backend == Backend::kCpu) {
    ASSIGN_OR_RETURN(compiler,
                     cpu::Compiler::Create(options.isa, options.threads, model.shared().weights));
  }
  auto impl = std::make_unique<Impl>(std::move(model), std::move(resolver), std::move(compiler));
  impl->kept_in_main = options.keep_tensors;
  impl->keep_all = options.keep_all_tensors;
  impl->entry_points.resize(graph.subgraphs.size());
  RETURN_IF_ERROR(impl->delegation.Start(options));
  if (!options.allow_unsupported) RETURN_IF_ERROR(impl->delegation.CheckAnyRuns());
  Interpreter interpreter(std::move(impl));
  RETURN_IF_ERROR(interpreter.subgraph(0).status());
  return interpreter;
}

Interpreter::Interpreter(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Interpreter::Interpreter(Interpreter&&) noexcept = default;
Interpreter& Interpreter::operator=(Interpreter&&) noexcept = default;
Interpreter::~Interpreter() = default;

const Model& Interpreter::model() const { return impl_->model; }

Runner& Interpreter::main() { return *impl_->entry_points[0]; }

Result<Runner*> Interpreter::subgraph(int32_t index) {
  RETURN_IF_ERROR(impl_->CheckSubgraph(index));
  std::unique_ptr<EntryPoint>& entry_point = impl_->entry_points[index];
  if (entry_point == nullptr) {
    ASSIGN_OR_RETURN(entry_point, CatchOutOfMemory([&] { return impl_->NewEntryPoint(index); }));
  }
  return static_cast<Runner*>(entry_point.get());
}

Result<Runner*> Interpreter::signature(std::string_view key) {
  const std::vector<Signature>& signatures = model().graph().signatures;
  REQUIRE(!signatures.empty(), "the model has no signatures");
  const auto found = key.empty() && signatures.size() == 1
                         ? signatures.begin()
                         : std::ranges::find(signatures, key, &Signature::key);
  if (found != signatures.end()) return subgraph(found->subgraph);
  std::string keys;
  for (const Signature& signature : signatures) {
    keys.append(keys.empty() ? "'" : ", '").append(signature.key).append("'");
  }
  if (key.empty()) return Invalid("a signature must be named, as the model has {}", keys);
  return Invalid("the model has no signature '{}', only {}", key, keys);
}

void Interpreter::ResetState() { impl_->state.Reset(); }

void Interpreter::ResetVariableTensors() { impl_->state.ResetVariableTensors(); }

Result<std::vector<std::byte>> Interpreter::SaveState() const {
  return CatchOutOfMemory([&]() -> Result<std::vector<std::byte>> {
    return EncodeState(model().graph(), impl_->state.entries());
  });
}

Status Interpreter::RestoreState(std::span<const std::byte> saved) {
  return CatchOutOfMemory([&]() -> Status {
    ASSIGN_OR_RETURN(const std::vector<State::Entry> entries, DecodeState(model().graph(), saved));
    return impl_->state.Replace(entries);
  });
}

Status Interpreter::SetThreads(int threads) {
  RETURN_IF_ERROR(CheckThreads(threads));
  if (impl_->compiler == nullptr) return {};
  ASSIGN_OR_RETURN(std::unique_ptr<cpu::Compiler> compiler,
                   cpu::Compiler::Create(isa(), threads, model().shared().weights));
  for (const std::unique_ptr<EntryPoint>& entry_point : impl_->entry_points) {
    if (entry_point != nullptr) entry_point->ForgetStages();
  }
  impl_->ForgetCalleeStages();
  impl_->compiler = std::move(compiler);
  return {};
}

Result<std::vector<PlanStep>> Interpreter::execution_plan(int32_t subgraph) const {
  RETURN_IF_ERROR(impl_->CheckSubgraph(subgraph));
  return impl_->delegation.Describe(subgraph);
}

void Interpreter::SetFallback(bool on) { impl_->delegation.SetFallback(on); }

const std::vector<std::string>& Interpreter::delegate_failures() const {
  return impl_->delegation.failures();
}

void Interpreter::Cancel() { impl_->cancelled.store(true, std::memory_order_relaxed); }

void Interpreter::CancelWhen(std::function<bool()> condition) {
  impl_->should_cancel = std::move(condition);
}

void Interpreter::SetProfiling(bool on) { impl_->profiler.Switch(on); }

std::vector<StepProfile> Interpreter::profile() const { return impl_->profiler.Report(); }

std::string_view Interpreter::isa() const {
  return impl_->compiler == nullptr ? "reference" : impl_->compiler->isa();
}

size_t Interpreter::arena_bytes() const {
  return impl_->arena.size() + impl_->pool.bytes() +
         (impl_->compiler == nullptr ? 0 : impl_->compiler->scratch_bytes());
}

}  // namespace darter
