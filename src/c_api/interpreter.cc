// The TfLiteInterpreter calls.

#include <memory>

#include "abi/thrown.h"
#include "base/check.h"
#include "c_api/model.h"
#include "c_api/session.h"
#include "darter/c_api.h"

namespace {

using darter::Invalid;
using darter::abi::Thrown;

TfLiteInterpreter* Create(const TfLiteModel* model, const TfLiteInterpreterOptions* given,
                          bool only_selected) try {
  TfLiteInterpreterOptions options = given != nullptr ? *given : TfLiteInterpreterOptions();
  if (model == nullptr) {
    options.reporter(Invalid("an interpreter needs a model, not null"));
    return nullptr;
  }
  auto interpreter = std::make_unique<TfLiteInterpreter>(model->model, std::move(options));
  if (interpreter->report(interpreter->Start(only_selected)) != kTfLiteOk) return nullptr;
  return interpreter.release();
} catch (...) {
  (given != nullptr ? given->reporter : darter::c_api::Reporter())(Thrown());
  return nullptr;
}

const darter::Subgraph& Main(const TfLiteInterpreter* interpreter) {
  return interpreter->main().subgraph();
}

bool Has(const TfLiteInterpreter* interpreter, const std::vector<int32_t>& list, int32_t position,
         const char* role) {
  if (position >= 0 && position < std::ssize(list)) return true;
  interpreter->report(Invalid("{} {} is not one of the model's {}", role, position, list.size()));
  return false;
}

}  // namespace

TfLiteInterpreter* TfLiteInterpreterCreate(const TfLiteModel* model,
                                           const TfLiteInterpreterOptions* options) {
  return Create(model, options, false);
}
TfLiteInterpreter* TfLiteInterpreterCreateWithSelectedOps(const TfLiteModel* model,
                                                          const TfLiteInterpreterOptions* options) {
  return Create(model, options, true);
}
void TfLiteInterpreterDelete(TfLiteInterpreter* interpreter) { delete interpreter; }

int32_t TfLiteInterpreterGetInputTensorCount(const TfLiteInterpreter* interpreter) {
  return std::ssize(Main(interpreter).inputs);
}
const int* TfLiteInterpreterInputTensorIndices(const TfLiteInterpreter* interpreter) {
  return Main(interpreter).inputs.data();
}
int32_t TfLiteInterpreterGetInputTensorIndex(const TfLiteInterpreter* interpreter,
                                             int32_t position) {
  const std::vector<int32_t>& inputs = Main(interpreter).inputs;
  return Has(interpreter, inputs, position, "input") ? inputs[position] : -1;
}
TfLiteTensor* TfLiteInterpreterGetInputTensor(const TfLiteInterpreter* interpreter,
                                              int32_t position) {
  if (TfLiteInterpreterGetInputTensorIndex(interpreter, position) < 0) return nullptr;
  return interpreter->main().input(position);
}

int32_t TfLiteInterpreterGetOutputTensorCount(const TfLiteInterpreter* interpreter) {
  return std::ssize(Main(interpreter).outputs);
}
const int* TfLiteInterpreterOutputTensorIndices(const TfLiteInterpreter* interpreter) {
  return Main(interpreter).outputs.data();
}
int32_t TfLiteInterpreterGetOutputTensorIndex(const TfLiteInterpreter* interpreter,
                                              int32_t position) {
  const std::vector<int32_t>& outputs = Main(interpreter).outputs;
  return Has(interpreter, outputs, position, "output") ? outputs[position] : -1;
}
const TfLiteTensor* TfLiteInterpreterGetOutputTensor(const TfLiteInterpreter* interpreter,
                                                     int32_t position) {
  if (TfLiteInterpreterGetOutputTensorIndex(interpreter, position) < 0) return nullptr;
  return interpreter->main().output(position);
}

int32_t TfLiteInterpreterGetVariableTensorCount(const TfLiteInterpreter* interpreter) {
  return std::ssize(interpreter->variables);
}
const int* DarterInterpreterVariableTensorIndices(const TfLiteInterpreter* interpreter) {
  return interpreter->variables.data();
}
TfLiteTensor* TfLiteInterpreterGetVariableTensor(const TfLiteInterpreter* interpreter,
                                                 int32_t position) {
  if (!Has(interpreter, interpreter->variables, position, "variable")) return nullptr;
  return TfLiteInterpreterGetTensor(interpreter, interpreter->variables[position]);
}
TfLiteStatus TfLiteInterpreterResetVariableTensors(TfLiteInterpreter* interpreter) try {
  interpreter->ResetVariableTensors();
  return kTfLiteOk;
} catch (...) {
  return interpreter->report(Thrown());
}

int32_t DarterInterpreterGetSubgraphCount(const TfLiteInterpreter* interpreter) {
  return std::ssize(interpreter->graph().subgraphs);
}
int32_t DarterInterpreterGetTensorCount(const TfLiteInterpreter* interpreter) {
  return std::ssize(Main(interpreter).tensors);
}
TfLiteTensor* TfLiteInterpreterGetTensor(const TfLiteInterpreter* interpreter, int index) try {
  return interpreter->report(interpreter->main().tensor(index));
} catch (...) {
  interpreter->report(Thrown());
  return nullptr;
}

TfLiteStatus TfLiteInterpreterResizeInputTensor(TfLiteInterpreter* interpreter, int32_t position,
                                                const int* dims, int32_t rank) {
  const int32_t index = TfLiteInterpreterGetInputTensorIndex(interpreter, position);
  return index < 0 ? kTfLiteError
                   : DarterInterpreterResizeTensor(interpreter, index, dims, rank, false);
}
TfLiteStatus DarterInterpreterResizeTensor(TfLiteInterpreter* interpreter, int index,
                                           const int* dims, int32_t rank, bool strict) try {
  return interpreter->report(interpreter->main().Resize(index, dims, rank, strict));
} catch (...) {
  return interpreter->report(Thrown());
}

TfLiteStatus TfLiteInterpreterSetCustomAllocationForTensor(TfLiteInterpreter* interpreter,
                                                           int index,
                                                           const TfLiteCustomAllocation* allocation,
                                                           int64_t flags) try {
  return interpreter->report(interpreter->main().SetCustomAllocation(index, allocation, flags));
} catch (...) {
  return interpreter->report(Thrown());
}

TfLiteStatus TfLiteInterpreterAllocateTensors(TfLiteInterpreter* interpreter) {
  return interpreter->Allocate(interpreter->main());
}
TfLiteStatus TfLiteInterpreterInvoke(TfLiteInterpreter* interpreter) {
  return interpreter->Invoke(interpreter->main(), interpreter->options.fallback);
}
TfLiteStatus DarterInterpreterInvokeWithFallback(TfLiteInterpreter* interpreter) {
  return interpreter->Invoke(interpreter->main(), true);
}
TfLiteStatus TfLiteInterpreterCancel(const TfLiteInterpreter* interpreter) {
  return interpreter->Cancel();
}
void DarterInterpreterEnableCancellation(TfLiteInterpreter* interpreter) {
  interpreter->options.cancellation = true;
}
void DarterInterpreterSetCancellationFunction(TfLiteInterpreter* interpreter, void* data,
                                              bool (*is_cancelled)(void*)) {
  interpreter->SetCancellationFunction(data, is_cancelled);
}

TfLiteStatus DarterInterpreterSetNumThreads(TfLiteInterpreter* interpreter, int32_t threads) try {
  return interpreter->report(interpreter->SetThreads(threads));
} catch (...) {
  return interpreter->report(Thrown());
}
int32_t DarterInterpreterGetNumThreads(const TfLiteInterpreter* interpreter) {
  return interpreter->threads();
}

TfLiteStatus TfLiteInterpreterModifyGraphWithDelegate(const TfLiteInterpreter* interpreter,
                                                      TfLiteDelegate* delegate) try {
  return const_cast<TfLiteInterpreter*>(interpreter)->AddDelegate(delegate);
} catch (...) {
  return interpreter->report(Thrown());
}

int32_t DarterInterpreterGetNodeCount(const TfLiteInterpreter* interpreter) try {
  return interpreter->nodes().num_nodes();
} catch (...) {
  interpreter->report(Thrown());
  return -1;
}
TfLiteStatus DarterInterpreterGetNode(const TfLiteInterpreter* interpreter, int index,
                                      TfLiteNode** node, TfLiteRegistration** registration) try {
  auto* const record = interpreter->report(interpreter->nodes().node(index));
  if (record == nullptr) return kTfLiteError;
  *node = &record->node;
  *registration = &record->registration;
  return kTfLiteOk;
} catch (...) {
  return interpreter->report(Thrown());
}
const TfLiteIntArray* DarterInterpreterGetExecutionPlan(const TfLiteInterpreter* interpreter) try {
  TfLiteContext& context = interpreter->nodes();
  TfLiteIntArray* plan = nullptr;
  context.GetExecutionPlan(&context, &plan);
  return plan;
} catch (...) {
  interpreter->report(Thrown());
  return nullptr;
}

TfLiteStatus TfLiteInterpreterSetBufferHandle(TfLiteInterpreter* interpreter, TfLiteTensor* tensor,
                                              TfLiteBufferHandle handle,
                                              TfLiteOpaqueDelegate* delegate) try {
  return interpreter->report(interpreter->SetBufferHandle(tensor, handle, delegate));
} catch (...) {
  return interpreter->report(Thrown());
}
TfLiteStatus TfLiteInterpreterGetBufferHandle(TfLiteInterpreter* interpreter, int index,
                                              TfLiteBufferHandle* handle,
                                              TfLiteOpaqueDelegate** delegate) {
  const TfLiteTensor* tensor = TfLiteInterpreterGetTensor(interpreter, index);
  if (tensor == nullptr) return kTfLiteError;
  *handle = tensor->buffer_handle;
  *delegate = tensor->delegate;
  return kTfLiteOk;
}
// A permission that goes unused: every run leaves its outputs readable.
void TfLiteSetAllowBufferHandleOutput(const TfLiteInterpreter* /*interpreter*/, bool /*allow*/) {}
TfLiteStatus TfLiteInterpreterEnsureTensorDataIsReadable(TfLiteInterpreter* interpreter,
                                                         int index) try {
  return interpreter->report(interpreter->main().CheckReadable(index));
} catch (...) {
  return interpreter->report(Thrown());
}
