#pragma once

// A program that asks for XNNPACK gets Darter's CPU backend, with the delegate's number of threads
// if that is more than the interpreter's. Flags that choose XNNPACK's operators do not
// apply, since the backend takes them all. Applying the delegate fails if it asks for float16, for
// consistent float arithmetic, for runtime flags, or for a weight cache in a file, a provider or
// locked memory.

#include <string.h>

#include "tensorflow/lite/c/common.h"

#define TFLITE_XNNPACK_DELEGATE_FLAG_QS8 0x1
#define TFLITE_XNNPACK_DELEGATE_FLAG_QU8 0x2
#define TFLITE_XNNPACK_DELEGATE_FLAG_FORCE_FP16 0x4
#define TFLITE_XNNPACK_DELEGATE_FLAG_DYNAMIC_FULLY_CONNECTED 0x8
#define TFLITE_XNNPACK_DELEGATE_FLAG_VARIABLE_OPERATORS 0x10
#define TFLITE_XNNPACK_DELEGATE_FLAG_TRANSIENT_INDIRECTION_BUFFER 0x20
#define TFLITE_XNNPACK_DELEGATE_FLAG_ENABLE_LATEST_OPERATORS 0x40
#define TFLITE_XNNPACK_DELEGATE_FLAG_ENABLE_SUBGRAPH_RESHAPING 0x80
#define TFLITE_XNNPACK_DELEGATE_FLAG_SLOW_CONSISTENT_ARITHMETIC 0x200
#define TFLITE_XNNPACK_DELEGATE_FLAG_DISABLE_SUBGRAPH_RESHAPING 0x400
#define TFLITE_XNNPACK_DELEGATE_FLAG_DISABLE_DYNAMICALLY_QUANTIZED_OPS 0x800

typedef struct TfLiteXNNPackDelegateWeightsCache TfLiteXNNPackDelegateWeightsCache;

typedef struct {
  int32_t num_threads;
  uint32_t runtime_flags;
  uint32_t flags;
  TfLiteXNNPackDelegateWeightsCache* weights_cache;
  bool handle_variable_ops;
  const char* weight_cache_file_path;
  int weight_cache_file_descriptor;
  void* weight_cache_provider;
  bool weight_cache_lock_memory;
} TfLiteXNNPackDelegateOptions;

// The library also exports the names of the inline functions, for programs that were built with
// LiteRT's headers.
static inline TfLiteXNNPackDelegateOptions TfLiteXNNPackDelegateOptionsDefault(void) {
  TfLiteXNNPackDelegateOptions options;
  memset(&options, 0, sizeof options);
  options.weight_cache_file_descriptor = -1;
  return options;
}

// Either may be null. If the options ask for no threads, it takes the context's number.
DARTER_C_API TfLiteDelegate* DarterXnnpackDelegateCreate(
    const TfLiteXNNPackDelegateOptions* options, TfLiteContext* context);
static inline TfLiteDelegate* TfLiteXNNPackDelegateCreate(
    const TfLiteXNNPackDelegateOptions* options) {
  return DarterXnnpackDelegateCreate(options,
                                     NULL);  // NOLINT(modernize-use-nullptr): this is also C.
}
static inline TfLiteDelegate* TfLiteXNNPackDelegateCreateWithThreadpool(
    const TfLiteXNNPackDelegateOptions* options, TfLiteContext* context) {
  return DarterXnnpackDelegateCreate(options, context);
}
DARTER_C_API void TfLiteXNNPackDelegateDelete(TfLiteDelegate* delegate);

DARTER_C_API const TfLiteXNNPackDelegateOptions* TfLiteXNNPackDelegateGetOptions(
    TfLiteDelegate* delegate);
DARTER_C_API int TfLiteXNNPackDelegateGetFlags(TfLiteDelegate* delegate);
// Null, since Darter's threads are not a pthreadpool.
DARTER_C_API void* TfLiteXNNPackDelegateGetThreadPool(TfLiteDelegate* delegate);

// The interpreters of one TfLiteModel always share their packed weights, so a cache holds nothing.
DARTER_C_API bool TfLiteXNNPackDelegateCanUseInMemoryWeightCacheProvider(void);
DARTER_C_API const char* TfLiteXNNPackDelegateInMemoryFilePath(void);
DARTER_C_API TfLiteXNNPackDelegateWeightsCache* TfLiteXNNPackDelegateWeightsCacheCreate(void);
DARTER_C_API TfLiteXNNPackDelegateWeightsCache* TfLiteXNNPackDelegateWeightsCacheCreateWithSize(
    size_t size);
DARTER_C_API bool TfLiteXNNPackDelegateWeightsCacheFinalizeSoft(
    TfLiteXNNPackDelegateWeightsCache* cache);
DARTER_C_API bool TfLiteXNNPackDelegateWeightsCacheFinalizeHard(
    TfLiteXNNPackDelegateWeightsCache* cache);
DARTER_C_API void TfLiteXNNPackDelegateWeightsCacheDelete(TfLiteXNNPackDelegateWeightsCache* cache);
