#pragma once

// LiteRT's interpreter, over the C interface. Link with libtensorflowlite_c.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "darter/c_api.h"
#include "tensorflow/lite/signature_runner.h"
#include "tensorflow/lite/stderr_reporter.h"
#include "tensorflow/lite/type_to_tflitetype.h"

namespace tflite {

class Interpreter {
 public:
  using TfLiteDelegatePtr = std::unique_ptr<TfLiteDelegate, void (*)(TfLiteDelegate*)>;
  using NodeAndRegistration = std::pair<TfLiteNode, TfLiteRegistration>;

  Interpreter(const Interpreter&) = delete;
  Interpreter& operator=(const Interpreter&) = delete;
  ~Interpreter() { TfLiteInterpreterDelete(c_); }

  // Tensors. A position counts inputs or outputs, and an index counts all tensors.

  const std::vector<int>& inputs() const { return inputs_; }
  const std::vector<int>& outputs() const { return outputs_; }
  const std::vector<int>& variables() const { return variables_; }
  size_t tensors_size() const { return DarterInterpreterGetTensorCount(c_); }

  // Null for an index that does not exist.
  TfLiteTensor* tensor(int index) const {
    return static_cast<size_t>(index) < tensors_size() ? TfLiteInterpreterGetTensor(c_, index)
                                                       : nullptr;
  }
  TfLiteTensor* input_tensor(size_t position) const { return tensor(inputs_[position]); }
  TfLiteTensor* output_tensor(size_t position) const { return tensor(outputs_[position]); }
  const char* GetInputName(int position) const { return input_tensor(position)->name; }
  const char* GetOutputName(int position) const { return output_tensor(position)->name; }

  // Null unless T is the element type.
  template <typename T>
  T* typed_tensor(int index) const {
    const TfLiteTensor* found = tensor(index);
    const bool fits = found != nullptr && found->type == typeToTfLiteType<T>();
    return fits ? static_cast<T*>(found->data.data) : nullptr;
  }
  template <typename T>
  T* typed_input_tensor(int position) const {
    return typed_tensor<T>(inputs_[position]);
  }
  template <typename T>
  T* typed_output_tensor(int position) const {
    return typed_tensor<T>(outputs_[position]);
  }

  TfLiteStatus ResizeInputTensor(int index, const std::vector<int>& dims) {
    return Resize(index, dims, false);
  }
  TfLiteStatus ResizeInputTensorStrict(int index, const std::vector<int>& dims) {
    return Resize(index, dims, true);
  }
  TfLiteStatus SetCustomAllocationForTensor(int index, const TfLiteCustomAllocation& allocation,
                                            int64_t flags = kTfLiteCustomAllocationFlagsNone) {
    return TfLiteInterpreterSetCustomAllocationForTensor(c_, index, &allocation, flags);
  }
  TfLiteStatus ResetVariableTensors() { return TfLiteInterpreterResetVariableTensors(c_); }

  // Running

  TfLiteStatus AllocateTensors() { return TfLiteInterpreterAllocateTensors(c_); }
  TfLiteStatus Invoke() { return TfLiteInterpreterInvoke(c_); }
  TfLiteStatus SetNumThreads(int threads) { return DarterInterpreterSetNumThreads(c_, threads); }
  TfLiteStatus EnableCancellation() {
    DarterInterpreterEnableCancellation(c_);
    return kTfLiteOk;
  }
  TfLiteStatus Cancel() { return TfLiteInterpreterCancel(c_); }
  void SetCancellationFunction(void* data, bool (*is_cancelled)(void*)) {
    DarterInterpreterSetCancellationFunction(c_, data, is_cancelled);
  }
  // A permission that goes unused.
  void SetAllowFp16PrecisionForFp32(bool allow) { allow_float16_ = allow; }
  bool GetAllowFp16PrecisionForFp32() const { return allow_float16_; }

  // Signatures

  std::vector<const std::string*> signature_keys() const {
    std::vector<const std::string*> keys;
    keys.reserve(keys_.size());
    for (const std::string& key : keys_) keys.push_back(&key);
    return keys;
  }
  SignatureRunner* GetSignatureRunner(const char* key) const {
    const std::string name = key != nullptr ? key : keys_.empty() ? "" : keys_[0];
    const auto found = runners_.find(name);
    if (found != runners_.end()) return &found->second;
    TfLiteSignatureRunner* runner = TfLiteInterpreterGetSignatureRunner(c_, key);
    return runner == nullptr ? nullptr : &runners_.try_emplace(name, runner, name).first->second;
  }
  // For a key that does not exist, these give -1 or an empty map.
  int GetSubgraphIndexFromSignature(const char* key) const {
    const SignatureRunner* runner = Known(key);
    return runner == nullptr ? -1 : DarterSignatureRunnerGetSubgraphIndex(runner->runner_);
  }
  const SignatureRunner::Indices& signature_inputs(const char* key) const {
    const SignatureRunner* runner = Known(key);
    return runner == nullptr ? no_indices_ : runner->inputs_;
  }
  const SignatureRunner::Indices& signature_outputs(const char* key) const {
    const SignatureRunner* runner = Known(key);
    return runner == nullptr ? no_indices_ : runner->outputs_;
  }
  TfLiteTensor* input_tensor_by_signature(const char* name, const char* key) {
    SignatureRunner* runner = GetSignatureRunner(key);
    return runner == nullptr ? nullptr : runner->input_tensor(name);
  }
  const TfLiteTensor* output_tensor_by_signature(const char* name, const char* key) const {
    SignatureRunner* runner = GetSignatureRunner(key);
    return runner == nullptr ? nullptr : runner->output_tensor(name);
  }

  // Nodes and delegates

  size_t subgraphs_size() const { return DarterInterpreterGetSubgraphCount(c_); }
  size_t nodes_size() const { return DarterInterpreterGetNodeCount(c_); }
  const std::vector<int>& execution_plan() const {
    const TfLiteIntArray* plan = DarterInterpreterGetExecutionPlan(c_);
    plan_.assign(+plan->data, plan->data + plan->size);
    return plan_;
  }
  const NodeAndRegistration* node_and_registration(int index) const {
    TfLiteNode* node = nullptr;
    TfLiteRegistration* registration = nullptr;
    if (DarterInterpreterGetNode(c_, index, &node, &registration) != kTfLiteOk) return nullptr;
    return &(nodes_[index] = {*node, *registration});
  }

  TfLiteStatus ModifyGraphWithDelegate(TfLiteDelegate* delegate) {
    return TfLiteInterpreterModifyGraphWithDelegate(c_, delegate);
  }
  template <typename Delegate, typename Deleter>
  TfLiteStatus ModifyGraphWithDelegate(std::unique_ptr<Delegate, Deleter> delegate) {
    TfLiteDelegate* const plain = delegate.get();
    owned_delegates_.emplace_back(std::move(delegate));
    return ModifyGraphWithDelegate(plain);
  }
  TfLiteStatus SetBufferHandle(int index, TfLiteBufferHandle handle, TfLiteDelegate* delegate) {
    return SetBufferHandle(tensor(index), handle, delegate);
  }
  TfLiteStatus SetBufferHandle(TfLiteTensor* port, TfLiteBufferHandle handle,
                               TfLiteDelegate* delegate) {
    return TfLiteInterpreterSetBufferHandle(c_, port, handle, delegate);
  }
  TfLiteStatus GetBufferHandle(int index, TfLiteBufferHandle* handle, TfLiteDelegate** delegate) {
    return TfLiteInterpreterGetBufferHandle(c_, index, handle, delegate);
  }
  void SetAllowBufferHandleOutput(bool allow) { TfLiteSetAllowBufferHandleOutput(c_, allow); }
  TfLiteStatus EnsureTensorDataIsReadable(int index) {
    return TfLiteInterpreterEnsureTensorDataIsReadable(c_, index);
  }

  ErrorReporter* error_reporter() const { return reporter_; }
  TfLiteInterpreter* c_interpreter() const { return c_; }

 private:
  friend class InterpreterBuilder;

  Interpreter(TfLiteInterpreter* c, ErrorReporter* reporter)
      : c_(c),
        reporter_(reporter),
        inputs_(
            List(TfLiteInterpreterInputTensorIndices(c), TfLiteInterpreterGetInputTensorCount(c))),
        outputs_(List(TfLiteInterpreterOutputTensorIndices(c),
                      TfLiteInterpreterGetOutputTensorCount(c))),
        variables_(List(DarterInterpreterVariableTensorIndices(c),
                        TfLiteInterpreterGetVariableTensorCount(c))) {
    for (int i = 0; i < TfLiteInterpreterGetSignatureCount(c); ++i) {
      keys_.emplace_back(TfLiteInterpreterGetSignatureKey(c, i));
    }
  }

  static std::vector<int> List(const int* first, int count) { return {first, first + count}; }
  const SignatureRunner* Known(const char* key) const {
    return std::count(keys_.begin(), keys_.end(), key) > 0 ? GetSignatureRunner(key) : nullptr;
  }
  TfLiteStatus Resize(int index, const std::vector<int>& dims, bool strict) {
    return DarterInterpreterResizeTensor(c_, index, dims.data(), static_cast<int>(dims.size()),
                                         strict);
  }

  TfLiteInterpreter* c_;
  ErrorReporter* reporter_;
  std::vector<int> inputs_;
  std::vector<int> outputs_;
  std::vector<int> variables_;
  std::vector<std::string> keys_;
  mutable std::map<std::string, SignatureRunner> runners_;
  const SignatureRunner::Indices no_indices_{};
  std::vector<std::shared_ptr<void>> owned_delegates_;
  bool allow_float16_ = false;
  mutable std::vector<int> plan_;
  mutable std::map<int, NodeAndRegistration> nodes_;
};

}  // namespace tflite
