#pragma once

// The types that every part of LiteRT's C interface shares. Names, values and layouts are LiteRT's.

#include <stdint.h>

#define TFL_CAPI_EXPORT __attribute__((visibility("default")))

#ifdef __cplusplus
#define DARTER_C_API extern "C" TFL_CAPI_EXPORT
#else
#define DARTER_C_API TFL_CAPI_EXPORT
#endif

typedef enum TfLiteStatus {
  kTfLiteOk,
  kTfLiteError,
  kTfLiteDelegateError,     // A delegate failed, and the model now runs without delegates.
  kTfLiteApplicationError,  // A delegate does not suit the model.
  kTfLiteDelegateDataNotFound,
  kTfLiteDelegateDataWriteError,
  kTfLiteDelegateDataReadError,
  kTfLiteUnresolvedOps,
  kTfLiteCancelled,
  kTfLiteOutputShapeNotKnown,
} TfLiteStatus;

// Not numbered as in the file format.
typedef enum {
  kTfLiteNoType,
  kTfLiteFloat32,
  kTfLiteInt32,
  kTfLiteUInt8,
  kTfLiteInt64,
  kTfLiteString,
  kTfLiteBool,
  kTfLiteInt16,
  kTfLiteComplex64,
  kTfLiteInt8,
  kTfLiteFloat16,
  kTfLiteFloat64,
  kTfLiteComplex128,
  kTfLiteUInt64,
  kTfLiteResource,
  kTfLiteVariant,
  kTfLiteUInt32,
  kTfLiteUInt16,
  kTfLiteInt4,
  kTfLiteBFloat16,
  kTfLiteInt2,
  kTfLiteUInt4,
  kTfLiteFloat8E4M3FN,
  kTfLiteFloat8E5M2,
} TfLiteType;

// real = scale * (stored - zero_point). Both are zero unless one pair serves the whole tensor.
typedef struct TfLiteQuantizationParams {
  float scale;
  int32_t zero_point;
} TfLiteQuantizationParams;

typedef enum TfLiteDimensionType { kTfLiteDimDense, kTfLiteDimSparseCSR } TfLiteDimensionType;

typedef struct TfLiteTensor TfLiteTensor;
typedef struct TfLiteDelegate TfLiteDelegate;
typedef struct TfLiteOperator TfLiteOperator;

// A context, node or tensor that is used only through the accessors of c_api_opaque.h.
typedef struct TfLiteOpaqueContext TfLiteOpaqueContext;
typedef struct TfLiteOpaqueNode TfLiteOpaqueNode;
typedef struct TfLiteOpaqueTensor TfLiteOpaqueTensor;
typedef TfLiteDelegate TfLiteOpaqueDelegate;
