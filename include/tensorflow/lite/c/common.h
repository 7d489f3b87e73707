#pragma once

// The structs that custom operators and delegates read directly, with LiteRT's layouts. Arrays,
// quantization, sparsity and dynamic data come from malloc, so either side may free the other's.

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tensorflow/lite/c/c_api_types.h"

typedef struct TfLiteContext TfLiteContext;
typedef struct TfLiteRegistration TfLiteRegistration;
struct TfLiteAsyncKernel;

// Arrays

__extension__ typedef struct TfLiteIntArray {
  int size;
  int data[];
} TfLiteIntArray;

__extension__ typedef struct TfLiteFloatArray {
  int size;
  float data[];
} TfLiteFloatArray;

// A new array's elements are not initialized. Null is copied as null, and equals only null.
DARTER_C_API size_t TfLiteIntArrayGetSizeInBytes(int size);
DARTER_C_API TfLiteIntArray* TfLiteIntArrayCreate(int size);
DARTER_C_API TfLiteIntArray* TfLiteIntArrayCopy(const TfLiteIntArray* array);
DARTER_C_API int TfLiteIntArrayEqual(const TfLiteIntArray* a, const TfLiteIntArray* b);
DARTER_C_API int TfLiteIntArrayEqualsArray(const TfLiteIntArray* a, int size, const int values[]);
DARTER_C_API void TfLiteIntArrayFree(TfLiteIntArray* array);

DARTER_C_API int TfLiteFloatArrayGetSizeInBytes(int size);
DARTER_C_API TfLiteFloatArray* TfLiteFloatArrayCreate(int size);
DARTER_C_API TfLiteFloatArray* TfLiteFloatArrayCopy(const TfLiteFloatArray* array);
DARTER_C_API void TfLiteFloatArrayFree(TfLiteFloatArray* array);

// Elements

typedef struct TfLiteComplex64 {
  float re, im;
} TfLiteComplex64;

typedef struct TfLiteComplex128 {
  double re, im;
} TfLiteComplex128;

typedef struct TfLiteFloat16 {
  uint16_t data;
} TfLiteFloat16;

typedef struct TfLiteBFloat16 {
  uint16_t data;
} TfLiteBFloat16;

typedef union TfLitePtrUnion {
  int32_t* i32;  // First, as in LiteRT, since braces initialize the first member.
  void* data;
  char* raw;
  const char* raw_const;
  bool* b;
  int8_t* int8;
  uint8_t* uint8;
  int16_t* i16;
  uint16_t* ui16;
  uint32_t* u32;
  int64_t* i64;
  uint64_t* u64;
  TfLiteFloat16* f16;
  TfLiteBFloat16* bf16;
  float* f;
  double* f64;
  TfLiteComplex64* c64;
  TfLiteComplex128* c128;
} TfLitePtrUnion;

// "FLOAT32", "INT8" and so on.
DARTER_C_API const char* TfLiteTypeGetName(TfLiteType type);

// Quantization and sparsity

typedef enum TfLiteQuantizationType {
  kTfLiteNoQuantization,
  kTfLiteAffineQuantization,
  kTfLiteBlockwiseQuantization,
  kTfLiteMultiAxisQuantization,
} TfLiteQuantizationType;

typedef struct TfLiteQuantization {
  TfLiteQuantizationType type;
  void* params;  // The struct that `type` names.
} TfLiteQuantization;

typedef struct TfLiteAffineQuantization {
  TfLiteFloatArray* scale;
  TfLiteIntArray* zero_point;
  int32_t quantized_dimension;
} TfLiteAffineQuantization;

// In these two, scales and zero points are tensor indices.
typedef struct TfLiteBlockwiseQuantization {
  int32_t scale;
  int32_t zero_point;
  int32_t blocksize;
  int32_t quantized_dimension;
} TfLiteBlockwiseQuantization;

typedef struct TfLiteMultiAxisQuantization {
  int32_t scales;
  int32_t zero_points;
  int32_t blocksize;
  TfLiteIntArray* quantized_dimensions;
} TfLiteMultiAxisQuantization;

typedef struct TfLiteDimensionMetadata {
  TfLiteDimensionType format;
  int dense_size;
  TfLiteIntArray* array_segments;
  TfLiteIntArray* array_indices;
} TfLiteDimensionMetadata;

typedef struct TfLiteSparsity {
  TfLiteIntArray* traversal_order;
  TfLiteIntArray* block_map;
  TfLiteDimensionMetadata* dim_metadata;
  int dim_metadata_size;
} TfLiteSparsity;

DARTER_C_API void TfLiteQuantizationFree(TfLiteQuantization* quantization);
DARTER_C_API void TfLiteSparsityFree(TfLiteSparsity* sparsity);

// Tensors

#define kTfLiteOptionalTensor (-1)

typedef enum TfLiteAllocationType {
  kTfLiteMemNone,
  kTfLiteMmapRo,             // A constant of the model.
  kTfLiteArenaRw,            // The runtime's memory, valid during a run.
  kTfLiteArenaRwPersistent,  // The same, kept from run to run.
  kTfLiteDynamic,            // The tensor's own, sized during a run.
  kTfLitePersistentRo,       // The tensor's own, filled in prepare.
  kTfLiteCustom,             // The caller's.
  kTfLiteVariantObject,
  kTfLiteNonCpu,
} TfLiteAllocationType;

typedef enum TfLiteAllocationStrategy {
  kTfLiteAllocationStrategyUnknown,
  kTfLiteAllocationStrategyNone,
  kTfLiteAllocationStrategyMMap,
  kTfLiteAllocationStrategyArena,
  kTfLiteAllocationStrategyMalloc,
  kTfLiteAllocationStrategyNew,
} TfLiteAllocationStrategy;

typedef enum TfLiteRunStability {
  kTfLiteRunStabilityUnknown,
  kTfLiteRunStabilityUnstable,
  kTfLiteRunStabilitySingleRun,
  kTfLiteRunStabilityAcrossRuns,
} TfLiteRunStability;

typedef enum TfLiteRunStep {
  kTfLiteRunStepUnknown,
  kTfLiteRunStepInit,
  kTfLiteRunStepPrepare,
  kTfLiteRunStepEval,
} TfLiteRunStep;

typedef int TfLiteBufferHandle;
enum { kTfLiteNullBufferHandle = -1 };

struct TfLiteTensor {
  TfLiteType type;
  TfLitePtrUnion data;
  TfLiteIntArray* dims;
  TfLiteQuantizationParams params;
  TfLiteAllocationType allocation_type;
  size_t bytes;
  const void* allocation;
  const char* name;
  TfLiteDelegate* delegate;  // The owner of `buffer_handle`.
  TfLiteBufferHandle buffer_handle;
  bool data_is_stale;  // The value is behind the handle, not in `data`.
  bool is_variable;
  TfLiteQuantization quantization;
  TfLiteSparsity* sparsity;
  const TfLiteIntArray* dims_signature;  // -1 where an extent may change.
};

typedef struct TfLiteEvalTensor {
  TfLitePtrUnion data;
  TfLiteIntArray* dims;
  TfLiteType type;
} TfLiteEvalTensor;

typedef struct TfLiteCustomAllocation {
  void* data;
  size_t bytes;
} TfLiteCustomAllocation;

typedef enum TfLiteCustomAllocationFlags {
  kTfLiteCustomAllocationFlagsNone,
  kTfLiteCustomAllocationFlagsSkipAlignCheck,
} TfLiteCustomAllocationFlags;

// Frees the data if it is the tensor's own, and leaves the pointer null.
DARTER_C_API void TfLiteTensorDataFree(TfLiteTensor* tensor);
// The same, and its shapes, quantization and sparsity.
DARTER_C_API void TfLiteTensorFree(TfLiteTensor* tensor);
// Frees what the tensor has, and gives it `dims` and `buffer`.
DARTER_C_API void TfLiteTensorReset(TfLiteType type, const char* name, TfLiteIntArray* dims,
                                    TfLiteQuantizationParams quantization, char* buffer,
                                    size_t size, TfLiteAllocationType allocation_type,
                                    const void* allocation, bool is_variable, TfLiteTensor* tensor);
// Copies the type, shape, data and buffer handle. The sizes in bytes must be equal.
DARTER_C_API TfLiteStatus TfLiteTensorCopy(const TfLiteTensor* from, TfLiteTensor* to);
// These resize data that is the tensor's own, and leave any other as it is.
DARTER_C_API TfLiteStatus TfLiteTensorResizeMaybeCopy(size_t bytes, TfLiteTensor* tensor,
                                                      bool preserve_data);
DARTER_C_API TfLiteStatus TfLiteTensorRealloc(size_t bytes, TfLiteTensor* tensor);
// The shape signature, or the shape if there is none.
DARTER_C_API const TfLiteIntArray* TfLiteTensorGetDimsSignature(const TfLiteTensor* tensor);

// What follows from a tensor's allocation type.
DARTER_C_API TfLiteAllocationStrategy TfLiteTensorGetAllocationStrategy(const TfLiteTensor* tensor);
DARTER_C_API TfLiteRunStability TfLiteTensorGetBufferAddressStability(const TfLiteTensor* tensor);
DARTER_C_API TfLiteRunStability TfLiteTensorGetDataStability(const TfLiteTensor* tensor);
DARTER_C_API TfLiteRunStep TfLiteTensorGetDataKnownStep(const TfLiteTensor* tensor);
DARTER_C_API TfLiteRunStep TfLiteTensorGetShapeKnownStep(const TfLiteTensor* tensor);

// Nodes and kernels

typedef struct TfLiteNode {
  TfLiteIntArray* inputs;  // Tensor indices, as are the next three.
  TfLiteIntArray* outputs;
  TfLiteIntArray* intermediates;
  TfLiteIntArray* temporaries;
  void* user_data;     // What the kernel's init returned.
  void* builtin_data;  // A struct of builtin_op_data.h, or a TfLiteDelegateParams.
  const void* custom_initial_data;
  int custom_initial_data_size;
  TfLiteDelegate* delegate;
  bool might_have_side_effect;
} TfLiteNode;

// Hints for `inplace_operator`. Darter gives a custom kernel's outputs memory of their own.
typedef enum {
  kTfLiteInplaceOpNone = 0,
  kTfLiteInplaceOpDataUnmodified = 1,
  kTfLiteInplaceInputCanBeSharedWithCorrespondingOutput = 2,
  kTfLiteInplaceOpInput0Shared = 4,
  kTfLiteInplaceOpInput1Shared = 8,
  kTfLiteInplaceOpInput2Shared = 16,
} TfLiteInPlaceOp;

// Each version of the registration adds to the end of the one before.
#define DARTER_REGISTRATION_V1                                                           \
  void* (*init)(TfLiteContext * context, const char* buffer, size_t length);             \
  void (*free)(TfLiteContext * context, void* user_data);                                \
  TfLiteStatus (*prepare)(TfLiteContext * context, TfLiteNode * node);                   \
  TfLiteStatus (*invoke)(TfLiteContext * context, TfLiteNode * node);                    \
  const char* (*profiling_string)(const TfLiteContext* context, const TfLiteNode* node); \
  int32_t builtin_code;                                                                  \
  const char* custom_name;                                                               \
  int version
#define DARTER_REGISTRATION_V2 \
  DARTER_REGISTRATION_V1;      \
  TfLiteOperator* registration_external
#define DARTER_REGISTRATION_V3 \
  DARTER_REGISTRATION_V2;      \
  struct TfLiteAsyncKernel* (*async_kernel)(TfLiteContext * context, TfLiteNode * node)

typedef struct TfLiteRegistration_V1 {
  DARTER_REGISTRATION_V1;
} TfLiteRegistration_V1;

typedef struct TfLiteRegistration_V2 {
  DARTER_REGISTRATION_V2;
} TfLiteRegistration_V2;

typedef struct TfLiteRegistration_V3 {
  DARTER_REGISTRATION_V3;
} TfLiteRegistration_V3;

struct TfLiteRegistration {
  DARTER_REGISTRATION_V3;
  uint64_t inplace_operator;
};

typedef TfLiteOperator TfLiteRegistrationExternal;

// What an init returns to say that it failed.
DARTER_C_API void* TfLiteKernelInitFailed(void);

// Delegates

typedef enum TfLiteDelegateFlags {
  kTfLiteDelegateFlagsNone = 0,
  kTfLiteDelegateFlagsAllowDynamicTensors = 1,
  kTfLiteDelegateFlagsRequirePropagatedShapes = 2,
  kTfLiteDelegateFlagsPerOperatorProfiling = 4,
  kTfLiteDelegateFlagsHintFullyDelegatedToSingleDelegate = 8,
} TfLiteDelegateFlags;

struct TfLiteDelegate {
  void* data_;
  TfLiteStatus (*Prepare)(TfLiteContext* context, TfLiteDelegate* delegate);
  TfLiteStatus (*CopyFromBufferHandle)(TfLiteContext* context, TfLiteDelegate* delegate,
                                       TfLiteBufferHandle handle, TfLiteTensor* tensor);
  TfLiteStatus (*CopyToBufferHandle)(TfLiteContext* context, TfLiteDelegate* delegate,
                                     TfLiteBufferHandle handle, TfLiteTensor* tensor);
  void (*FreeBufferHandle)(TfLiteContext* context, TfLiteDelegate* delegate,
                           TfLiteBufferHandle* handle);
  int64_t flags;
  struct TfLiteOpaqueDelegateBuilder* opaque_delegate_builder;
};

// One whose members are all zero.
DARTER_C_API TfLiteDelegate TfLiteDelegateCreate(void);

// One partition. A delegate kernel's init receives it as its buffer, with a length of zero.
typedef struct TfLiteDelegateParams {
  TfLiteDelegate* delegate;
  TfLiteIntArray* nodes_to_replace;
  TfLiteIntArray* input_tensors;
  TfLiteIntArray* output_tensors;
} TfLiteDelegateParams;

// Contexts

typedef enum TfLiteExternalContextType {
  kTfLiteEigenContext,
  kTfLiteGemmLowpContext,
  kTfLiteEdgeTpuContext,
  kTfLiteCpuBackendContext,
  kTfLiteLiteRtBufferContext,
  kTfLiteMaxExternalContexts,
} TfLiteExternalContextType;

typedef struct TfLiteExternalContext {
  TfLiteExternalContextType type;
  TfLiteStatus (*Refresh)(TfLiteContext* context);
} TfLiteExternalContext;

// A subgraph, as its kernels and delegates see it.
struct TfLiteContext {
  size_t tensors_size;
  TfLiteStatus (*GetExecutionPlan)(TfLiteContext* context, TfLiteIntArray** plan);
  TfLiteTensor* tensors;
  void* impl_;
  // Takes ownership of `shape`, even when it fails.
  TfLiteStatus (*ResizeTensor)(TfLiteContext* context, TfLiteTensor* tensor, TfLiteIntArray* shape);
  void (*ReportError)(TfLiteContext* context, const char* format, ...);
  // May move `tensors`.
  TfLiteStatus (*AddTensors)(TfLiteContext* context, int count, int* first_index);
  TfLiteStatus (*GetNodeAndRegistration)(TfLiteContext* context, int index, TfLiteNode** node,
                                         TfLiteRegistration** registration);
  TfLiteStatus (*ReplaceNodeSubsetsWithDelegateKernels)(TfLiteContext* context,
                                                        TfLiteRegistration registration,
                                                        const TfLiteIntArray* nodes,
                                                        TfLiteDelegate* delegate);
  int recommended_num_threads;
  TfLiteExternalContext* (*GetExternalContext)(TfLiteContext* context,
                                               TfLiteExternalContextType type);
  void (*SetExternalContext)(TfLiteContext* context, TfLiteExternalContextType type,
                             TfLiteExternalContext* external);
  bool allow_fp32_relax_to_fp16;
  void* profiler;
  // The next five, and GetEvalTensor, are for microcontrollers and are null elsewhere.
  void* (*AllocatePersistentBuffer)(TfLiteContext* context, size_t bytes);
  TfLiteStatus (*AllocateBufferForEval)(TfLiteContext* context, size_t bytes, void** buffer);
  TfLiteStatus (*RequestScratchBufferInArena)(TfLiteContext* context, size_t bytes, int* index);
  void* (*GetScratchBuffer)(TfLiteContext* context, int index);
  TfLiteStatus (*ResizeTensorExplicit)(TfLiteContext* context, TfLiteTensor* tensor, int rank,
                                       const int* shape);
  TfLiteStatus (*PreviewDelegatePartitioning)(TfLiteContext* context, const TfLiteIntArray* nodes,
                                              TfLiteDelegateParams** partitions, int* count);
  TfLiteTensor* (*GetTensor)(const TfLiteContext* context, int index);
  TfLiteEvalTensor* (*GetEvalTensor)(const TfLiteContext* context, int index);
  TfLiteStatus (*GetModelMetadata)(const TfLiteContext* context, const char* name,
                                   const char** data, size_t* bytes);
  TfLiteStatus (*AcquireSubgraphContext)(TfLiteContext* context, int subgraph,
                                         TfLiteContext** acquired);
  TfLiteStatus (*ReleaseSubgraphContext)(TfLiteContext* context, int subgraph);
};

// Checks for kernels. Each one that fails returns from the function that it is in.

#define TF_LITE_KERNEL_LOG(context, ...) (context)->ReportError((context), __VA_ARGS__)

#define TF_LITE_MAYBE_KERNEL_LOG(context, ...)               \
  do {                                                       \
    if (context) TF_LITE_KERNEL_LOG((context), __VA_ARGS__); \
  } while (0)

#define TF_LITE_ENSURE_MSG(context, condition, ...) \
  do {                                              \
    if (condition) break;                           \
    TF_LITE_KERNEL_LOG((context), __VA_ARGS__);     \
    return kTfLiteError;                            \
  } while (0)

#define TF_LITE_ENSURE(context, condition) \
  TF_LITE_ENSURE_MSG(context, condition, "%s:%d: %s is false", __FILE__, __LINE__, #condition)

#define TF_LITE_ENSURE_EQ(context, a, b)                                                           \
  TF_LITE_ENSURE_MSG(context, (a) == (b), "%s:%d: %s is %lld, but %s is %lld", __FILE__, __LINE__, \
                     #a, (long long)(a), #b, (long long)(b))

#define TF_LITE_ENSURE_TYPES_EQ(context, a, b)                                                     \
  TF_LITE_ENSURE_MSG(context, (a) == (b), "%s:%d: %s is %s, but %s is %s", __FILE__, __LINE__, #a, \
                     TfLiteTypeGetName(a), #b, TfLiteTypeGetName(b))

#define TF_LITE_ENSURE_NEAR(context, a, b, margin)                                             \
  TF_LITE_ENSURE_MSG(context, (a) <= (b) + (margin) && (b) <= (a) + (margin),                  \
                     "%s:%d: %s is %g, but %s is %g", __FILE__, __LINE__, #a, (double)(a), #b, \
                     (double)(b))

#define TF_LITE_ENSURE_STATUS(call)                         \
  do {                                                      \
    const TfLiteStatus darter_outcome = (call);             \
    if (darter_outcome != kTfLiteOk) return darter_outcome; \
  } while (0)

#define TF_LITE_ENSURE_OK(context, call) TF_LITE_ENSURE_STATUS(call)
