#include <algorithm>
#include <string>
#include <vector>

#include "abi/thrown.h"
#include "base/check.h"
#include "c_api/session.h"
#include "darter/c_api.h"

namespace {

using darter::Result;
using darter::Signature;

// The inputs or the outputs of a signature.
class Ports {
 public:
  Ports(const char* role, const std::vector<Signature::Port>& ports) : role_(role) {
    for (const Signature::Port& port : ports) {
      names_.emplace_back(port.name);
      indices_.push_back(port.tensor);
    }
  }

  size_t size() const { return names_.size(); }
  const char* name(int32_t position) const {
    return static_cast<size_t>(position) < size() ? names_[position].c_str() : nullptr;
  }
  Result<int32_t> IndexOf(const char* name) const {
    REQUIRE(name, "the name of an {} may not be null", role_);
    const auto found = std::ranges::find(names_, std::string_view(name));
    REQUIRE(found != names_.end(), "the signature has no {} '{}'", role_, name);
    return indices_[found - names_.begin()];
  }

 private:
  const char* role_;
  std::vector<std::string> names_;
  std::vector<int32_t> indices_;
};

std::vector<Signature::Port> ByTensorName(const darter::Subgraph& subgraph,
                                          const std::vector<int32_t>& indices) {
  std::vector<Signature::Port> ports(indices.size());
  std::ranges::transform(indices, ports.begin(), [&](int32_t index) {
    return Signature::Port{subgraph.tensors[index].name, index};
  });
  return ports;
}

Result<Signature> Find(const TfLiteInterpreter& interpreter, const char* key) {
  const darter::Graph& graph = interpreter.graph();
  if (key == nullptr && graph.signatures.empty()) {
    const darter::Subgraph& main = graph.subgraphs[0];
    return Signature{{}, 0, ByTensorName(main, main.inputs), ByTensorName(main, main.outputs)};
  }
  const std::string_view wanted = key != nullptr ? key : interpreter.signature_keys[0].c_str();
  const auto found = std::ranges::find(graph.signatures, wanted, &Signature::key);
  REQUIRE(found != graph.signatures.end(), "the model has no signature '{}'", wanted);
  return *found;
}

}  // namespace

struct TfLiteSignatureRunner {
  TfLiteTensor* Tensor(const Ports& ports, const char* name) const try {
    const int index = Index(ports, name);
    return index < 0 ? nullptr : interpreter.report(entry.tensor(index));
  } catch (...) {
    interpreter.report(darter::abi::Thrown());
    return nullptr;
  }
  int Index(const Ports& ports, const char* name) const {
    const Result<int32_t> index = ports.IndexOf(name);
    return interpreter.report(index.status()) == kTfLiteOk ? *index : -1;
  }
  TfLiteStatus Resize(const char* name, const int* dims, int32_t rank, bool strict) const try {
    const int index = Index(inputs, name);
    return index < 0 ? kTfLiteError : interpreter.report(entry.Resize(index, dims, rank, strict));
  } catch (...) {
    return interpreter.report(darter::abi::Thrown());
  }

  TfLiteInterpreter& interpreter;
  darter::c_api::Entry& entry;
  Ports inputs;
  Ports outputs;
};

int32_t TfLiteInterpreterGetSignatureCount(const TfLiteInterpreter* interpreter) {
  return std::ssize(interpreter->signature_keys);
}
const char* TfLiteInterpreterGetSignatureKey(const TfLiteInterpreter* interpreter,
                                             int32_t position) {
  const std::vector<std::string>& keys = interpreter->signature_keys;
  return static_cast<size_t>(position) < keys.size() ? keys[position].c_str() : nullptr;
}

TfLiteSignatureRunner* TfLiteInterpreterGetSignatureRunner(const TfLiteInterpreter* interpreter,
                                                           const char* key) try {
  const Result<Signature> signature = Find(*interpreter, key);
  darter::c_api::Entry* const entry = interpreter->report(
      signature.ok() ? interpreter->entry(signature->subgraph) : signature.status());
  if (entry == nullptr) return nullptr;
  return new TfLiteSignatureRunner{*const_cast<TfLiteInterpreter*>(interpreter), *entry,
                                   Ports("input", signature->inputs),
                                   Ports("output", signature->outputs)};
} catch (...) {
  interpreter->report(darter::abi::Thrown());
  return nullptr;
}
void TfLiteSignatureRunnerDelete(TfLiteSignatureRunner* runner) { delete runner; }

size_t TfLiteSignatureRunnerGetInputCount(const TfLiteSignatureRunner* runner) {
  return runner->inputs.size();
}
const char* TfLiteSignatureRunnerGetInputName(const TfLiteSignatureRunner* runner,
                                              int32_t position) {
  return runner->inputs.name(position);
}
TfLiteTensor* TfLiteSignatureRunnerGetInputTensor(TfLiteSignatureRunner* runner, const char* name) {
  return runner->Tensor(runner->inputs, name);
}

size_t TfLiteSignatureRunnerGetOutputCount(const TfLiteSignatureRunner* runner) {
  return runner->outputs.size();
}
const char* TfLiteSignatureRunnerGetOutputName(const TfLiteSignatureRunner* runner,
                                               int32_t position) {
  return runner->outputs.name(position);
}
const TfLiteTensor* TfLiteSignatureRunnerGetOutputTensor(const TfLiteSignatureRunner* runner,
                                                         const char* name) {
  return runner->Tensor(runner->outputs, name);
}

int32_t DarterSignatureRunnerGetSubgraphIndex(const TfLiteSignatureRunner* runner) {
  return &runner->entry.subgraph() - runner->interpreter.graph().subgraphs.data();
}
int DarterSignatureRunnerGetInputIndex(const TfLiteSignatureRunner* runner, const char* name) {
  return runner->Index(runner->inputs, name);
}
int DarterSignatureRunnerGetOutputIndex(const TfLiteSignatureRunner* runner, const char* name) {
  return runner->Index(runner->outputs, name);
}
TfLiteStatus DarterSignatureRunnerSetCustomAllocation(TfLiteSignatureRunner* runner, int index,
                                                      const TfLiteCustomAllocation* allocation,
                                                      int64_t flags) try {
  return runner->interpreter.report(runner->entry.SetCustomAllocation(index, allocation, flags));
} catch (...) {
  return runner->interpreter.report(darter::abi::Thrown());
}

TfLiteStatus TfLiteSignatureRunnerResizeInputTensor(TfLiteSignatureRunner* runner, const char* name,
                                                    const int* dims, int32_t rank) {
  return runner->Resize(name, dims, rank, false);
}
TfLiteStatus DarterSignatureRunnerResizeInputTensorStrict(TfLiteSignatureRunner* runner,
                                                          const char* name, const int* dims,
                                                          int32_t rank) {
  return runner->Resize(name, dims, rank, true);
}
TfLiteStatus TfLiteSignatureRunnerAllocateTensors(TfLiteSignatureRunner* runner) {
  return runner->interpreter.Allocate(runner->entry);
}
TfLiteStatus TfLiteSignatureRunnerInvoke(TfLiteSignatureRunner* runner) {
  return runner->interpreter.Invoke(runner->entry, runner->interpreter.options.fallback);
}
TfLiteStatus TfLiteSignatureRunnerCancel(TfLiteSignatureRunner* runner) {
  return runner->interpreter.Cancel();
}
