#pragma once

// LiteRT's C interface. A call that fails tells the error reporter why, or else the standard error
// stream, and returns null or a status other than kTfLiteOk.

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#include "tensorflow/lite/builtin_ops.h"
#include "tensorflow/lite/c/c_api_types.h"
#include "tensorflow/lite/c/operator.h"

typedef struct TfLiteModel TfLiteModel;
typedef struct TfLiteInterpreterOptions TfLiteInterpreterOptions;
typedef struct TfLiteInterpreter TfLiteInterpreter;
typedef struct TfLiteSignatureRunner TfLiteSignatureRunner;

// The format is the whole message, and takes no arguments.
typedef void (*DarterReporter)(void* user_data, const char* format, va_list arguments);

// The release of TensorFlow Lite whose behaviour this library has, with Darter's as build metadata.
DARTER_C_API const char* TfLiteVersion(void);
DARTER_C_API const char* TfLiteExtensionApisVersion(void);
DARTER_C_API int TfLiteSchemaVersion(void);

// Models. A model may be deleted before its interpreters, but its bytes or its file must stay as
// they are until the last use of one. Deleting is not a use.

DARTER_C_API TfLiteModel* TfLiteModelCreate(const void* data, size_t size);
DARTER_C_API TfLiteModel* TfLiteModelCreateWithErrorReporter(const void* data, size_t size,
                                                             DarterReporter reporter,
                                                             void* user_data);
DARTER_C_API TfLiteModel* TfLiteModelCreateFromFile(const char* path);
DARTER_C_API TfLiteModel* TfLiteModelCreateFromFileWithErrorReporter(const char* path,
                                                                     DarterReporter reporter,
                                                                     void* user_data);
DARTER_C_API void TfLiteModelDelete(TfLiteModel* model);

// Options, which may be deleted once the interpreter exists.

DARTER_C_API TfLiteInterpreterOptions* TfLiteInterpreterOptionsCreate(void);
DARTER_C_API TfLiteInterpreterOptions* TfLiteInterpreterOptionsCopy(
    const TfLiteInterpreterOptions* from);
DARTER_C_API void TfLiteInterpreterOptionsDelete(TfLiteInterpreterOptions* options);
// 0 and -1 mean one.
DARTER_C_API void TfLiteInterpreterOptionsSetNumThreads(TfLiteInterpreterOptions* options,
                                                        int32_t threads);
// The delegate must outlive the interpreter.
DARTER_C_API void TfLiteInterpreterOptionsAddDelegate(TfLiteInterpreterOptions* options,
                                                      TfLiteOpaqueDelegate* delegate);
DARTER_C_API void TfLiteInterpreterOptionsSetErrorReporter(TfLiteInterpreterOptions* options,
                                                           DarterReporter reporter,
                                                           void* user_data);
// The operator must outlive the interpreter.
DARTER_C_API void TfLiteInterpreterOptionsAddOperator(TfLiteInterpreterOptions* options,
                                                      TfLiteOperator* op);
DARTER_C_API TfLiteStatus
TfLiteInterpreterOptionsEnableCancellation(TfLiteInterpreterOptions* options, bool enable);

// Interpreters, each for one thread at a time. A TfLiteTensor keeps its address for the life of its
// interpreter. Its data can move when tensors are allocated and, for an output whose shape depends
// on the data, in a run.

// `options` may be null.
DARTER_C_API TfLiteInterpreter* TfLiteInterpreterCreate(const TfLiteModel* model,
                                                        const TfLiteInterpreterOptions* options);
DARTER_C_API void TfLiteInterpreterDelete(TfLiteInterpreter* interpreter);

DARTER_C_API int32_t TfLiteInterpreterGetInputTensorCount(const TfLiteInterpreter* interpreter);
DARTER_C_API const int* TfLiteInterpreterInputTensorIndices(const TfLiteInterpreter* interpreter);
DARTER_C_API TfLiteTensor* TfLiteInterpreterGetInputTensor(const TfLiteInterpreter* interpreter,
                                                           int32_t position);
DARTER_C_API int32_t TfLiteInterpreterGetOutputTensorCount(const TfLiteInterpreter* interpreter);
DARTER_C_API const int* TfLiteInterpreterOutputTensorIndices(const TfLiteInterpreter* interpreter);
DARTER_C_API const TfLiteTensor* TfLiteInterpreterGetOutputTensor(
    const TfLiteInterpreter* interpreter, int32_t position);
// An intermediate tensor has null data, unless DarterInterpreterOptionsKeepTensor named it.
DARTER_C_API TfLiteTensor* TfLiteInterpreterGetTensor(const TfLiteInterpreter* interpreter,
                                                      int index);

// Tensors must be allocated again after a change of shape.
DARTER_C_API TfLiteStatus TfLiteInterpreterResizeInputTensor(TfLiteInterpreter* interpreter,
                                                             int32_t position, const int* dims,
                                                             int32_t rank);
// Returns kTfLiteUnresolvedOps for what Darter does not support.
DARTER_C_API TfLiteStatus TfLiteInterpreterAllocateTensors(TfLiteInterpreter* interpreter);
DARTER_C_API TfLiteStatus TfLiteInterpreterInvoke(TfLiteInterpreter* interpreter);
// From any thread: ends the run in progress with kTfLiteCancelled. The options must enable it.
DARTER_C_API TfLiteStatus TfLiteInterpreterCancel(const TfLiteInterpreter* interpreter);

// Signatures. Keys and names are in alphabetical order. Runners share the interpreter's state.

DARTER_C_API int32_t TfLiteInterpreterGetSignatureCount(const TfLiteInterpreter* interpreter);
DARTER_C_API const char* TfLiteInterpreterGetSignatureKey(const TfLiteInterpreter* interpreter,
                                                          int32_t position);
// A null key means the first signature or, if there is none, the main subgraph.
DARTER_C_API TfLiteSignatureRunner* TfLiteInterpreterGetSignatureRunner(
    const TfLiteInterpreter* interpreter, const char* key);
DARTER_C_API void TfLiteSignatureRunnerDelete(TfLiteSignatureRunner* runner);

DARTER_C_API size_t TfLiteSignatureRunnerGetInputCount(const TfLiteSignatureRunner* runner);
DARTER_C_API const char* TfLiteSignatureRunnerGetInputName(const TfLiteSignatureRunner* runner,
                                                           int32_t position);
DARTER_C_API TfLiteTensor* TfLiteSignatureRunnerGetInputTensor(TfLiteSignatureRunner* runner,
                                                               const char* name);
DARTER_C_API size_t TfLiteSignatureRunnerGetOutputCount(const TfLiteSignatureRunner* runner);
DARTER_C_API const char* TfLiteSignatureRunnerGetOutputName(const TfLiteSignatureRunner* runner,
                                                            int32_t position);
DARTER_C_API const TfLiteTensor* TfLiteSignatureRunnerGetOutputTensor(
    const TfLiteSignatureRunner* runner, const char* name);

DARTER_C_API TfLiteStatus TfLiteSignatureRunnerResizeInputTensor(TfLiteSignatureRunner* runner,
                                                                 const char* name, const int* dims,
                                                                 int32_t rank);
DARTER_C_API TfLiteStatus TfLiteSignatureRunnerAllocateTensors(TfLiteSignatureRunner* runner);
DARTER_C_API TfLiteStatus TfLiteSignatureRunnerInvoke(TfLiteSignatureRunner* runner);

// Tensors

DARTER_C_API TfLiteType TfLiteTensorType(const TfLiteTensor* tensor);
DARTER_C_API int32_t TfLiteTensorNumDims(const TfLiteTensor* tensor);
// -1 for an axis that the tensor does not have.
DARTER_C_API int32_t TfLiteTensorDim(const TfLiteTensor* tensor, int32_t axis);
DARTER_C_API size_t TfLiteTensorByteSize(const TfLiteTensor* tensor);
DARTER_C_API void* TfLiteTensorData(const TfLiteTensor* tensor);
DARTER_C_API const char* TfLiteTensorName(const TfLiteTensor* tensor);
DARTER_C_API TfLiteQuantizationParams TfLiteTensorQuantizationParams(const TfLiteTensor* tensor);
// These fail unless the tensor has memory, of exactly that size. A constant cannot be written.
DARTER_C_API TfLiteStatus TfLiteTensorCopyFromBuffer(TfLiteTensor* tensor, const void* data,
                                                     size_t size);
DARTER_C_API TfLiteStatus TfLiteTensorCopyToBuffer(const TfLiteTensor* tensor, void* data,
                                                   size_t size);
