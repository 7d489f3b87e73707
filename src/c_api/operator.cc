#include "abi/operator.h"

#include <new>

namespace {

template <typename Member, typename Function>
TfLiteStatus SetWithData(Member& member, Function* function, void* user_data) try {
  member = function == nullptr ? Member() : std::bind_front(function, user_data);
  return kTfLiteOk;
} catch (const std::bad_alloc&) {
  return kTfLiteError;
}

}  // namespace

TfLiteOperator* TfLiteOperatorCreate(TfLiteBuiltinOperator code, const char* custom_name,
                                     int version, void* user_data) {
  return new (std::nothrow) TfLiteOperator{code, custom_name, version, user_data};
}
void TfLiteOperatorDelete(TfLiteOperator* op) { delete op; }

TfLiteBuiltinOperator TfLiteOperatorGetBuiltInCode(const TfLiteOperator* op) { return op->code; }
const char* TfLiteOperatorGetCustomName(const TfLiteOperator* op) {
  return op == nullptr ? nullptr : op->custom_name;
}
int TfLiteOperatorGetVersion(const TfLiteOperator* op) { return op == nullptr ? -1 : op->version; }
void* TfLiteOperatorGetUserData(const TfLiteOperator* op) {
  return op == nullptr ? nullptr : op->user_data;
}

void TfLiteOperatorSetInit(TfLiteOperator* op,
                           void* (*init)(TfLiteOpaqueContext*, const char*, size_t)) {
  op->init = init;
}
TfLiteStatus TfLiteOperatorSetInitWithData(TfLiteOperator* op,
                                           void* (*init)(void*, TfLiteOpaqueContext*, const char*,
                                                         size_t)) {
  return SetWithData(op->init, init, op->user_data);
}

void TfLiteOperatorSetFree(TfLiteOperator* op, void (*free)(TfLiteOpaqueContext*, void*)) {
  op->free = free;
}
TfLiteStatus TfLiteOperatorSetFreeWithData(TfLiteOperator* op,
                                           void (*free)(void*, TfLiteOpaqueContext*, void*)) {
  return SetWithData(op->free, free, op->user_data);
}

void TfLiteOperatorSetPrepare(TfLiteOperator* op,
                              TfLiteStatus (*prepare)(TfLiteOpaqueContext*, TfLiteOpaqueNode*)) {
  op->prepare = prepare;
}
TfLiteStatus TfLiteOperatorSetPrepareWithData(TfLiteOperator* op,
                                              TfLiteStatus (*prepare)(void*, TfLiteOpaqueContext*,
                                                                      TfLiteOpaqueNode*)) {
  return SetWithData(op->prepare, prepare, op->user_data);
}

void TfLiteOperatorSetInvoke(TfLiteOperator* op,
                             TfLiteStatus (*invoke)(TfLiteOpaqueContext*, TfLiteOpaqueNode*)) {
  op->invoke = invoke;
}
TfLiteStatus TfLiteOperatorSetInvokeWithData(TfLiteOperator* op,
                                             TfLiteStatus (*invoke)(void*, TfLiteOpaqueContext*,
                                                                    TfLiteOpaqueNode*)) {
  return SetWithData(op->invoke, invoke, op->user_data);
}

void TfLiteOperatorSetAsyncKernel(TfLiteOperator* op,
                                  TfLiteAsyncKernel* (*kernel)(TfLiteOpaqueContext*,
                                                               TfLiteOpaqueNode*)) {
  op->is_asynchronous = kernel != nullptr;
}
TfLiteStatus TfLiteOperatorSetAsyncKernelWithData(TfLiteOperator* /*op*/,
                                                  TfLiteAsyncKernel* (*kernel)(void*,
                                                                               TfLiteOpaqueContext*,
                                                                               TfLiteOpaqueNode*)) {
  return kernel == nullptr ? kTfLiteOk : kTfLiteError;
}

void TfLiteOperatorSetInplaceOperator(TfLiteOperator* op, uint64_t hints) {
  op->inplace_hints = hints;
}
