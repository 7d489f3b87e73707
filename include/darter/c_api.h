#pragma once

// What libtensorflowlite_c adds to LiteRT's C interface. LiteRT's C++ classes are built on it.

#include "tensorflow/lite/c/c_api_experimental.h"

DARTER_C_API void DarterInterpreterOptionsUseReferenceKernels(TfLiteInterpreterOptions* options);
// Keeps an intermediate tensor of the main subgraph, or all of them, readable after a run.
DARTER_C_API void DarterInterpreterOptionsKeepTensor(TfLiteInterpreterOptions* options, int index);
DARTER_C_API void DarterInterpreterOptionsKeepAllTensors(TfLiteInterpreterOptions* options);
// Lets Flex operators touch files, the network or Python, as those that save a checkpoint do.
DARTER_C_API void DarterInterpreterOptionsAllowTensorFlowIo(TfLiteInterpreterOptions* options);

// At any time between runs. No tensor moves.
DARTER_C_API TfLiteStatus DarterInterpreterSetNumThreads(TfLiteInterpreter* interpreter,
                                                         int32_t threads);
DARTER_C_API int32_t DarterInterpreterGetNumThreads(const TfLiteInterpreter* interpreter);
DARTER_C_API void DarterInterpreterEnableCancellation(TfLiteInterpreter* interpreter);
// While `is_cancelled`, which runs call before each step, is true, they end with kTfLiteError.
DARTER_C_API void DarterInterpreterSetCancellationFunction(TfLiteInterpreter* interpreter,
                                                           void* data, bool (*is_cancelled)(void*));
// One run, as with TfLiteInterpreterOptionsSetEnableDelegateFallback.
DARTER_C_API TfLiteStatus DarterInterpreterInvokeWithFallback(TfLiteInterpreter* interpreter);

DARTER_C_API int32_t DarterInterpreterGetSubgraphCount(const TfLiteInterpreter* interpreter);
DARTER_C_API int32_t DarterInterpreterGetTensorCount(const TfLiteInterpreter* interpreter);
DARTER_C_API const int* DarterInterpreterVariableTensorIndices(
    const TfLiteInterpreter* interpreter);
// For an input or a variable. If `strict`, only extents that are -1 in the signature may change.
DARTER_C_API TfLiteStatus DarterInterpreterResizeTensor(TfLiteInterpreter* interpreter, int index,
                                                        const int* dims, int32_t rank, bool strict);
DARTER_C_API TfLiteStatus DarterSignatureRunnerResizeInputTensorStrict(
    TfLiteSignatureRunner* runner, const char* name, const int* dims, int32_t rank);

DARTER_C_API int32_t DarterSignatureRunnerGetSubgraphIndex(const TfLiteSignatureRunner* runner);
// The index of the port's tensor in that subgraph, or -1.
DARTER_C_API int DarterSignatureRunnerGetInputIndex(const TfLiteSignatureRunner* runner,
                                                    const char* name);
DARTER_C_API int DarterSignatureRunnerGetOutputIndex(const TfLiteSignatureRunner* runner,
                                                     const char* name);
DARTER_C_API TfLiteStatus
DarterSignatureRunnerSetCustomAllocation(TfLiteSignatureRunner* runner, int index,
                                         const TfLiteCustomAllocation* allocation, int64_t flags);

// The main subgraph's nodes are the model's, and then one for each partition of a delegate. The
// plan lists those that run. What these give lasts until delegates are applied or removed.
DARTER_C_API int32_t DarterInterpreterGetNodeCount(const TfLiteInterpreter* interpreter);
DARTER_C_API TfLiteStatus DarterInterpreterGetNode(const TfLiteInterpreter* interpreter, int index,
                                                   TfLiteNode** node,
                                                   TfLiteRegistration** registration);
DARTER_C_API const TfLiteIntArray* DarterInterpreterGetExecutionPlan(
    const TfLiteInterpreter* interpreter);
// "CONV_2D" and so on; empty for an unknown code.
DARTER_C_API const char* DarterBuiltinName(int32_t code);
// What a resolver gives to leave a node to Darter; null for an unknown code. Its functions fail.
DARTER_C_API TfLiteRegistration* DarterOwnKernel(int32_t code);
