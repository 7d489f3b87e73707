#pragma once

// The rest of LiteRT's C interface: classic custom operators, variables, the caller's memory and
// delegates.

#include "tensorflow/lite/builtin_ops.h"
#include "tensorflow/lite/c/c_api.h"
#include "tensorflow/lite/c/common.h"

// Operators. These copy the registration, which takes the place of Darter's own kernel, if any.

DARTER_C_API void TfLiteInterpreterOptionsAddBuiltinOp(TfLiteInterpreterOptions* options,
                                                       TfLiteBuiltinOperator code,
                                                       const TfLiteRegistration* registration,
                                                       int32_t min_version, int32_t max_version);
DARTER_C_API void TfLiteInterpreterOptionsAddCustomOp(TfLiteInterpreterOptions* options,
                                                      const char* name,
                                                      const TfLiteRegistration* registration,
                                                      int32_t min_version, int32_t max_version);

// Has only the operators that were added to the options.
DARTER_C_API TfLiteInterpreter* TfLiteInterpreterCreateWithSelectedOps(
    const TfLiteModel* model, const TfLiteInterpreterOptions* options);

// With a resolver, an interpreter has only the operators that its functions find.
DARTER_C_API void TfLiteInterpreterOptionsSetOpResolver(
    TfLiteInterpreterOptions* options,
    const TfLiteRegistration* (*find_builtin)(void*, TfLiteBuiltinOperator, int version),
    const TfLiteRegistration* (*find_custom)(void*, const char* name, int version),
    void* user_data);
DARTER_C_API void TfLiteInterpreterOptionsSetOpResolverV1(
    TfLiteInterpreterOptions* options,
    const TfLiteRegistration_V1* (*find_builtin)(void*, TfLiteBuiltinOperator, int version),
    const TfLiteRegistration_V1* (*find_custom)(void*, const char* name, int version),
    void* user_data);
DARTER_C_API void TfLiteInterpreterOptionsSetOpResolverV2(
    TfLiteInterpreterOptions* options,
    const TfLiteRegistration_V2* (*find_builtin)(void*, TfLiteBuiltinOperator, int version),
    const TfLiteRegistration_V2* (*find_custom)(void*, const char* name, int version),
    void* user_data);
DARTER_C_API void TfLiteInterpreterOptionsSetOpResolverV3(
    TfLiteInterpreterOptions* options,
    const TfLiteRegistration_V3* (*find_builtin)(void*, TfLiteBuiltinOperator, int version),
    const TfLiteRegistration_V3* (*find_custom)(void*, const char* name, int version),
    void* user_data);
DARTER_C_API void TfLiteInterpreterOptionsSetOpResolverExternal(
    TfLiteInterpreterOptions* options,
    const TfLiteOperator* (*find_builtin)(void*, int code, int version),
    const TfLiteOperator* (*find_custom)(void*, const char* name, int version), void* user_data);
// The second pair is asked for what the first does not find.
DARTER_C_API void TfLiteInterpreterOptionsSetOpResolverExternalWithFallback(
    TfLiteInterpreterOptions* options,
    const TfLiteOperator* (*find_builtin)(void*, int code, int version),
    const TfLiteOperator* (*find_custom)(void*, const char* name, int version),
    const TfLiteRegistration* (*find_classic_builtin)(void*, TfLiteBuiltinOperator, int version),
    const TfLiteRegistration* (*find_classic_custom)(void*, const char* name, int version),
    void* user_data);

// Tensors

// These two give -1 for a position that does not exist.
DARTER_C_API int32_t TfLiteInterpreterGetInputTensorIndex(const TfLiteInterpreter* interpreter,
                                                          int32_t position);
DARTER_C_API int32_t TfLiteInterpreterGetOutputTensorIndex(const TfLiteInterpreter* interpreter,
                                                           int32_t position);

DARTER_C_API int32_t TfLiteInterpreterGetVariableTensorCount(const TfLiteInterpreter* interpreter);
DARTER_C_API TfLiteTensor* TfLiteInterpreterGetVariableTensor(const TfLiteInterpreter* interpreter,
                                                              int32_t position);
// Leaves resource variables and hash tables as they are.
DARTER_C_API TfLiteStatus TfLiteInterpreterResetVariableTensors(TfLiteInterpreter* interpreter);

// Puts an input or an output in the caller's memory, which must be aligned to 64 bytes unless
// `flags` has kTfLiteCustomAllocationFlagsSkipAlignCheck.
DARTER_C_API TfLiteStatus TfLiteInterpreterSetCustomAllocationForTensor(
    TfLiteInterpreter* interpreter, int index, const TfLiteCustomAllocation* allocation,
    int64_t flags);

DARTER_C_API TfLiteStatus TfLiteSignatureRunnerCancel(TfLiteSignatureRunner* runner);

// Delegates

DARTER_C_API TfLiteStatus TfLiteInterpreterModifyGraphWithDelegate(
    const TfLiteInterpreter* interpreter, TfLiteDelegate* delegate);
// If a delegate fails, the CPU finishes the run and takes over for good. The run then returns
// kTfLiteDelegateError, with valid outputs.
DARTER_C_API void TfLiteInterpreterOptionsSetEnableDelegateFallback(
    TfLiteInterpreterOptions* options, bool enable);

// Gives an input or an output a buffer of one of the interpreter's delegates. Each run copies an
// input from its buffer and an output to its buffer, so outputs are always readable.
DARTER_C_API TfLiteStatus TfLiteInterpreterSetBufferHandle(TfLiteInterpreter* interpreter,
                                                           TfLiteTensor* tensor,
                                                           TfLiteBufferHandle handle,
                                                           TfLiteOpaqueDelegate* delegate);
DARTER_C_API TfLiteStatus TfLiteInterpreterGetBufferHandle(TfLiteInterpreter* interpreter,
                                                           int index, TfLiteBufferHandle* handle,
                                                           TfLiteOpaqueDelegate** delegate);
DARTER_C_API void TfLiteSetAllowBufferHandleOutput(const TfLiteInterpreter* interpreter,
                                                   bool allow);
DARTER_C_API TfLiteStatus
TfLiteInterpreterEnsureTensorDataIsReadable(TfLiteInterpreter* interpreter, int index);

// Darter has neither NNAPI nor telemetry, so no interpreter can be created with them.
struct TfLiteTelemetryProfilerStruct;
DARTER_C_API void TfLiteInterpreterOptionsSetUseNNAPI(TfLiteInterpreterOptions* options,
                                                      bool enable);
DARTER_C_API void TfLiteInterpreterOptionsSetTelemetryProfiler(
    TfLiteInterpreterOptions* options, struct TfLiteTelemetryProfilerStruct* profiler);
