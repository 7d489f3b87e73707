#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "abi/context.h"
#include "abi/custom_nodes.h"
#include "c_api/entry.h"
#include "c_api/options.h"
#include "darter/interpreter.h"

// An interpreter of ours, made anew whenever a delegate is added, behind records that stay.
struct TfLiteInterpreter {
 public:
  using Status = darter::Status;
  using Entry = darter::c_api::Entry;

  TfLiteInterpreter(darter::Model model, TfLiteInterpreterOptions options);
  ~TfLiteInterpreter();
  Status Start(bool only_selected);

  const darter::Graph& graph() const { return model_.graph(); }
  Entry& main() const { return *main_; }
  darter::Result<Entry*> entry(int32_t subgraph) const;

  TfLiteStatus Allocate(Entry& entry) const;
  TfLiteStatus Invoke(Entry& entry, bool fallback);
  TfLiteStatus Cancel() const;
  void SetCancellationFunction(void* data, bool (*is_cancelled)(void*));
  void ResetVariableTensors() { interpreter_->ResetVariableTensors(); }

  Status SetThreads(int32_t threads);
  int threads() const { return options.interpreter.threads; }

  TfLiteStatus AddDelegate(TfLiteDelegate* delegate);
  Status SetBufferHandle(TfLiteTensor* tensor, TfLiteBufferHandle handle, TfLiteDelegate* delegate);
  // The main subgraph, with a node for each partition that now runs.
  darter::abi::Context& nodes() const;

  TfLiteInterpreterOptions options;
  const darter::c_api::Reporter& report = options.reporter;
  std::vector<std::string> signature_keys;
  std::vector<int> variables;

 private:
  TfLiteStatus Outcome(const Status& run);
  Status Host(TfLiteDelegate* delegate);
  void ForgetDelegates();
  Status Restart(bool allocate);
  Status CopyBuffers(Entry& entry, bool outputs);
  void FreeBufferHandle(TfLiteTensor& tensor);

  const darter::Model model_;
  darter::abi::CustomNodes custom_nodes_;
  mutable std::optional<darter::Interpreter> interpreter_;
  mutable std::map<int32_t, Entry> entries_;  // By subgraph.
  Entry* main_ = nullptr;
  std::pair<bool (*)(void*), void*> cancellation_;
  std::function<bool()> should_cancel_;
  bool function_cancelled_ = false;
  int xnnpack_threads_ = 1;
  std::vector<TfLiteDelegate*> hosted_;
  std::vector<TfLiteTensor*> with_handles_;

  mutable std::unique_ptr<darter::abi::Context> nodes_;
  mutable std::vector<darter::PlanStep> shown_plan_;
  mutable bool plan_may_differ_ = false;
};
