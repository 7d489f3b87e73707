#include "c_api/session.h"

#include <algorithm>
#include <new>
#include <utility>

#include "abi/thrown.h"
#include "base/check.h"
#include "c_api/plan_nodes.h"
#include "c_api/xnnpack.h"
#include "delegates/classic.h"

using darter::Result;
using darter::Status;
using darter::StatusCode;
using darter::abi::Thrown;
using darter::c_api::Entry;

TfLiteInterpreter::TfLiteInterpreter(darter::Model model, TfLiteInterpreterOptions given)
    : options(std::move(given)), model_(std::move(model)) {
  for (const darter::Signature& signature : graph().signatures) {
    signature_keys.emplace_back(signature.key);
  }
  std::ranges::sort(signature_keys);
  const std::vector<darter::TensorInfo>& tensors = graph().subgraphs[0].tensors;
  for (int index = 0; index < std::ssize(tensors); ++index) {
    if (tensors[index].is_variable) variables.push_back(index);
  }
}

TfLiteInterpreter::~TfLiteInterpreter() {
  for (TfLiteTensor* tensor : with_handles_) FreeBufferHandle(*tensor);
}

Status TfLiteInterpreter::Start(bool only_selected) {
  if (options.incomplete) return {StatusCode::kOutOfMemory, "memory ran out for the options"};
  if (options.nnapi) return darter::Unsupported("NNAPI is not supported");
  if (options.telemetry) return darter::Unsupported("telemetry profilers are not supported");
  RETURN_IF_ERROR(SetThreads(options.threads));
  for (TfLiteDelegate* delegate : options.delegates) RETURN_IF_ERROR(Host(delegate));
  RETURN_IF_ERROR(custom_nodes_.Add(graph(),
                                    std::bind_front(&TfLiteInterpreterOptions::Find, &options),
                                    threads(), only_selected || options.resolver));
  options.interpreter.node_operators = custom_nodes_.operators();
  options.interpreter.allow_unsupported = true;  // A delegate may yet take them.
  RETURN_IF_ERROR(Restart(false));
  ASSIGN_OR_RETURN(main_, entry(0));
  return {};
}

Result<Entry*> TfLiteInterpreter::entry(int32_t subgraph) const {
  ASSIGN_OR_RETURN(darter::Runner* const runner, interpreter_->subgraph(subgraph));
  return &entries_.try_emplace(subgraph, graph().subgraphs[subgraph], *runner).first->second;
}

TfLiteStatus TfLiteInterpreter::Allocate(Entry& entry) const try {
  plan_may_differ_ = true;
  const Status status = entry.Allocate();
  const TfLiteStatus outcome = report(status);
  return status.code() == StatusCode::kUnsupported ? kTfLiteUnresolvedOps : outcome;
} catch (...) {
  return report(Thrown());
}

// In LiteRT, only Cancel gives kTfLiteCancelled.
inline TfLiteStatus TfLiteInterpreter::Outcome(const Status& run) {
  if (run.ok()) return kTfLiteOk;
  const TfLiteStatus status = report(run);
  return std::exchange(function_cancelled_, false) ? kTfLiteError : status;
}

TfLiteStatus TfLiteInterpreter::Invoke(Entry& entry, bool fallback) try {
  if (hosted_.empty()) [[likely]]
    return Outcome(entry.Invoke());
  interpreter_->SetFallback(fallback);
  Status status = CopyBuffers(entry, false);
  if (status.ok()) status = entry.Invoke();
  interpreter_->SetFallback(false);
  if (status.ok()) status = CopyBuffers(entry, true);
  if (!status.ok() || !entry.runner().fell_back()) return Outcome(status);
  report(darter::Invalid("the CPU has taken over: {}", interpreter_->delegate_failures().back()));
  ForgetDelegates();
  return kTfLiteDelegateError;
} catch (...) {
  return report(Thrown());
}

TfLiteStatus TfLiteInterpreter::Cancel() const {
  if (!options.cancellation) return report(darter::Invalid("cancellation was not enabled"));
  interpreter_->Cancel();
  return kTfLiteOk;
}

void TfLiteInterpreter::SetCancellationFunction(void* data, bool (*is_cancelled)(void*)) {
  should_cancel_ = {};
  if (is_cancelled != nullptr) {
    // With only `this` in it, the function allocates nothing.
    cancellation_ = {is_cancelled, data};
    should_cancel_ = [this] {
      return function_cancelled_ = cancellation_.first(cancellation_.second);
    };
  }
  interpreter_->CancelWhen(should_cancel_);
}

Status TfLiteInterpreter::SetThreads(int32_t threads) {
  REQUIRE(threads >= -1, "the number of threads must be at least -1, not {}", threads);
  options.threads = threads;
  const int count = std::max(threads, xnnpack_threads_);
  if (options.interpreter.threads == count) return {};
  if (interpreter_) RETURN_IF_ERROR(interpreter_->SetThreads(count));
  options.interpreter.threads = count;
  custom_nodes_.SetThreads(count);
  return {};
}

Status TfLiteInterpreter::Host(TfLiteDelegate* delegate) {
  REQUIRE(delegate, "a delegate may not be null");
  if (darter::c_api::IsXnnpack(*delegate)) {
    ASSIGN_OR_RETURN(xnnpack_threads_, darter::c_api::XnnpackThreads(*delegate));
    return SetThreads(options.threads);
  }
  ASSIGN_OR_RETURN(std::shared_ptr<darter::Delegate> ours,
                   darter::delegates::HostClassic(
                       std::shared_ptr<TfLiteDelegate>(delegate, [](TfLiteDelegate*) {}),
                       "delegate " + std::to_string(hosted_.size() + 1)));
  options.interpreter.delegation.delegates.push_back(std::move(ours));
  hosted_.push_back(delegate);
  return {};
}

void TfLiteInterpreter::ForgetDelegates() {
  options.interpreter.delegation.delegates.clear();
  hosted_.clear();
  plan_may_differ_ = true;
  for (TfLiteTensor* tensor : std::exchange(with_handles_, {})) FreeBufferHandle(*tensor);
}

TfLiteStatus TfLiteInterpreter::AddDelegate(TfLiteDelegate* delegate) {
  const size_t before = hosted_.size();
  Status status = darter::abi::Caught([&] { return Host(delegate); });
  // After a delegate with static shapes LiteRT has allocated tensors, and programs count on it.
  if (status.ok() && hosted_.size() == before) {
    static_cast<void>(main_->Allocate());  // If this fails, so will the caller's own attempt.
    return kTfLiteOk;
  }
  if (status.ok()) {
    const bool allocate = options.interpreter.delegation.delegates.back()->has_static_shapes();
    status = darter::abi::Caught([&] { return Restart(allocate); });
  }
  if (report(status) == kTfLiteOk) return kTfLiteOk;
  ForgetDelegates();
  return before == 0 || report(Restart(false)) == kTfLiteOk ? kTfLiteDelegateError : kTfLiteError;
}

// Changes nothing if it fails.
Status TfLiteInterpreter::Restart(bool allocate) {
  ASSIGN_OR_RETURN(darter::Interpreter next,
                   darter::Interpreter::Create(model_, options.interpreter));
  std::vector<bool> allocated;
  for (const auto& [subgraph, entry] : entries_) {
    ASSIGN_OR_RETURN(darter::Runner* const runner, next.subgraph(subgraph));
    const bool wanted = entry.allocated() || (allocate && subgraph == 0);
    Status status = entry.CopyTo(*runner, wanted);
    // The operators that are missing may be the next delegate's.
    const bool is_early = !entry.allocated() && status.code() == StatusCode::kUnsupported;
    if (!status.ok() && !is_early) return status;
    allocated.push_back(wanted && status.ok());
  }
  if (interpreter_) {
    ASSIGN_OR_RETURN(const std::vector<std::byte> state, interpreter_->SaveState());
    RETURN_IF_ERROR(next.RestoreState(state));
  }
  next.CancelWhen(should_cancel_);
  interpreter_ = std::move(next);
  plan_may_differ_ = true;
  for (auto& [subgraph, entry] : entries_) entry.SwitchTo(**interpreter_->subgraph(subgraph));
  auto is_allocated = allocated.begin();
  for (auto& [subgraph, entry] : entries_) entry.ShowAll(*is_allocated++);
  return {};
}

Status TfLiteInterpreter::SetBufferHandle(TfLiteTensor* tensor, TfLiteBufferHandle handle,
                                          TfLiteDelegate* delegate) {
  const auto owner = std::ranges::find_if(
      entries_, [&](const auto& entry) { return entry.second.IsPort(tensor); });
  REQUIRE(owner != entries_.end(), "only an input or an output can have a buffer handle");
  REQUIRE(std::ranges::count(hosted_, delegate) > 0,
          "a buffer handle must belong to one of the interpreter's delegates");
  REQUIRE(!tensor->delegate || tensor->delegate == delegate,
          "the tensor has a buffer handle of another delegate");
  const bool is_input = owner->second.IsInput(tensor);
  REQUIRE(is_input ? delegate->CopyFromBufferHandle : delegate->CopyToBufferHandle,
          "the delegate needs a Copy{}BufferHandle function", is_input ? "From" : "To");
  if (tensor->buffer_handle != handle) FreeBufferHandle(*tensor);
  std::erase(with_handles_, tensor);
  if (handle == kTfLiteNullBufferHandle) return {};
  nodes();  // The context for the delegate's functions, made while the model can be read.
  with_handles_.push_back(tensor);
  tensor->delegate = delegate;
  tensor->buffer_handle = handle;
  return {};
}

Status TfLiteInterpreter::CopyBuffers(Entry& entry, bool outputs) {
  for (TfLiteTensor* tensor : with_handles_) {
    if (!entry.allocated() || !entry.IsPort(tensor) || entry.IsInput(tensor) == outputs) continue;
    TfLiteDelegate* const delegate = tensor->delegate;
    const auto copy = outputs ? delegate->CopyToBufferHandle : delegate->CopyFromBufferHandle;
    darter::abi::Context& context = nodes();
    RETURN_IF_ERROR(context.Outcome(copy(&context, delegate, tensor->buffer_handle, tensor),
                                    "the copy of a buffer handle"));
    tensor->data_is_stale = false;
  }
  return {};
}

void TfLiteInterpreter::FreeBufferHandle(TfLiteTensor& tensor) {
  TfLiteDelegate* const delegate = std::exchange(tensor.delegate, nullptr);
  if (delegate != nullptr && delegate->FreeBufferHandle != nullptr) {
    delegate->FreeBufferHandle(nodes_.get(), delegate, &tensor.buffer_handle);
  }
  tensor.buffer_handle = kTfLiteNullBufferHandle;
}

darter::abi::Context& TfLiteInterpreter::nodes() const {
  const auto same = [](const darter::PlanStep& a, const darter::PlanStep& b) {
    return a.delegate == b.delegate && a.nodes == b.nodes;
  };
  if (nodes_ != nullptr && !plan_may_differ_) return *nodes_;
  darter::Result<std::vector<darter::PlanStep>> plan = interpreter_->execution_plan();
  if (!plan.ok()) throw std::bad_alloc();  // The main subgraph is always there.
  if (nodes_ == nullptr || !std::ranges::equal(*plan, shown_plan_, same)) {
    auto shown = std::make_unique<darter::abi::Context>(graph(), 0, threads());
    darter::c_api::ShowPlan(
        *plan,
        [&](const std::string& name) -> TfLiteDelegate* {
          const auto& ours = options.interpreter.delegation.delegates;
          const auto found = std::ranges::find(ours, name, &darter::Delegate::name);
          return found == ours.end() ? nullptr : hosted_[found - ours.begin()];
        },
        *shown);
    nodes_ = std::move(shown);
    shown_plan_ = *std::move(plan);
  }
  plan_may_differ_ = false;
  return *nodes_;
}
