#pragma once

// A custom operator whose functions use the accessors of c_api_opaque.h. Each node that it serves
// gets one init, a prepare whenever its input shapes change, and one free.

#include <stddef.h>
#include <stdint.h>

#include "tensorflow/lite/builtin_ops.h"
#include "tensorflow/lite/c/c_api_types.h"

struct TfLiteAsyncKernel;

// `custom_name` is for kTfLiteBuiltinCustom, and is not copied. `user_data` is the first argument
// of the functions that are set WithData.
DARTER_C_API TfLiteOperator* TfLiteOperatorCreate(TfLiteBuiltinOperator code,
                                                  const char* custom_name, int version,
                                                  void* user_data);
DARTER_C_API void TfLiteOperatorDelete(TfLiteOperator* op);

DARTER_C_API TfLiteBuiltinOperator TfLiteOperatorGetBuiltInCode(const TfLiteOperator* op);
DARTER_C_API const char* TfLiteOperatorGetCustomName(const TfLiteOperator* op);
DARTER_C_API int TfLiteOperatorGetVersion(const TfLiteOperator* op);
DARTER_C_API void* TfLiteOperatorGetUserData(const TfLiteOperator* op);

DARTER_C_API void TfLiteOperatorSetInit(TfLiteOperator* op,
                                        void* (*init)(TfLiteOpaqueContext*, const char* options,
                                                      size_t size));
DARTER_C_API TfLiteStatus TfLiteOperatorSetInitWithData(TfLiteOperator* op,
                                                        void* (*init)(void*, TfLiteOpaqueContext*,
                                                                      const char* options,
                                                                      size_t size));
DARTER_C_API void TfLiteOperatorSetFree(TfLiteOperator* op,
                                        void (*free)(TfLiteOpaqueContext*, void* from_init));
DARTER_C_API TfLiteStatus TfLiteOperatorSetFreeWithData(TfLiteOperator* op,
                                                        void (*free)(void*, TfLiteOpaqueContext*,
                                                                     void* from_init));
DARTER_C_API void TfLiteOperatorSetPrepare(TfLiteOperator* op,
                                           TfLiteStatus (*prepare)(TfLiteOpaqueContext*,
                                                                   TfLiteOpaqueNode*));
DARTER_C_API TfLiteStatus TfLiteOperatorSetPrepareWithData(
    TfLiteOperator* op, TfLiteStatus (*prepare)(void*, TfLiteOpaqueContext*, TfLiteOpaqueNode*));
DARTER_C_API void TfLiteOperatorSetInvoke(TfLiteOperator* op,
                                          TfLiteStatus (*invoke)(TfLiteOpaqueContext*,
                                                                 TfLiteOpaqueNode*));
DARTER_C_API TfLiteStatus TfLiteOperatorSetInvokeWithData(
    TfLiteOperator* op, TfLiteStatus (*invoke)(void*, TfLiteOpaqueContext*, TfLiteOpaqueNode*));

// Darter has no asynchronous runs. After the first of these, an interpreter that would use the
// operator cannot be created, and the second returns kTfLiteError.
DARTER_C_API void TfLiteOperatorSetAsyncKernel(
    TfLiteOperator* op,
    struct TfLiteAsyncKernel* (*kernel)(TfLiteOpaqueContext*, TfLiteOpaqueNode*));
DARTER_C_API TfLiteStatus TfLiteOperatorSetAsyncKernelWithData(
    TfLiteOperator* op,
    struct TfLiteAsyncKernel* (*kernel)(void*, TfLiteOpaqueContext*, TfLiteOpaqueNode*));

// Takes the hints of TfLiteInPlaceOp.
DARTER_C_API void TfLiteOperatorSetInplaceOperator(TfLiteOperator* op, uint64_t hints);
