#pragma once

#include <cstdint>
#include <string_view>

#include "darter/export.h"

namespace darter {

// Every builtin code of the file format, in order from 0.
// clang-format off
#define DARTER_OPCODES(X) \
  X(kAdd, "ADD") X(kAveragePool2D, "AVERAGE_POOL_2D") X(kConcatenation, "CONCATENATION") \
  X(kConv2D, "CONV_2D") X(kDepthwiseConv2D, "DEPTHWISE_CONV_2D") \
  X(kDepthToSpace, "DEPTH_TO_SPACE") X(kDequantize, "DEQUANTIZE") \
  X(kEmbeddingLookup, "EMBEDDING_LOOKUP") X(kFloor, "FLOOR") \
  X(kFullyConnected, "FULLY_CONNECTED") X(kHashtableLookup, "HASHTABLE_LOOKUP") \
  X(kL2Normalization, "L2_NORMALIZATION") X(kL2Pool2D, "L2_POOL_2D") \
  X(kLocalResponseNormalization, "LOCAL_RESPONSE_NORMALIZATION") X(kLogistic, "LOGISTIC") \
  X(kLshProjection, "LSH_PROJECTION") X(kLstm, "LSTM") X(kMaxPool2D, "MAX_POOL_2D") \
  X(kMul, "MUL") X(kRelu, "RELU") X(kReluN1To1, "RELU_N1_TO_1") X(kRelu6, "RELU6") \
  X(kReshape, "RESHAPE") X(kResizeBilinear, "RESIZE_BILINEAR") X(kRnn, "RNN") \
  X(kSoftmax, "SOFTMAX") X(kSpaceToDepth, "SPACE_TO_DEPTH") X(kSvdf, "SVDF") X(kTanh, "TANH") \
  X(kConcatEmbeddings, "CONCAT_EMBEDDINGS") X(kSkipGram, "SKIP_GRAM") X(kCall, "CALL") \
  X(kCustom, "CUSTOM") X(kEmbeddingLookupSparse, "EMBEDDING_LOOKUP_SPARSE") X(kPad, "PAD") \
  X(kUnidirectionalSequenceRnn, "UNIDIRECTIONAL_SEQUENCE_RNN") X(kGather, "GATHER") \
  X(kBatchToSpaceNd, "BATCH_TO_SPACE_ND") X(kSpaceToBatchNd, "SPACE_TO_BATCH_ND") \
  X(kTranspose, "TRANSPOSE") X(kMean, "MEAN") X(kSub, "SUB") X(kDiv, "DIV") \
  X(kSqueeze, "SQUEEZE") X(kUnidirectionalSequenceLstm, "UNIDIRECTIONAL_SEQUENCE_LSTM") \
  X(kStridedSlice, "STRIDED_SLICE") X(kBidirectionalSequenceRnn, "BIDIRECTIONAL_SEQUENCE_RNN") \
  X(kExp, "EXP") X(kTopkV2, "TOPK_V2") X(kSplit, "SPLIT") X(kLogSoftmax, "LOG_SOFTMAX") \
  X(kDelegate, "DELEGATE") X(kBidirectionalSequenceLstm, "BIDIRECTIONAL_SEQUENCE_LSTM") \
  X(kCast, "CAST") X(kPrelu, "PRELU") X(kMaximum, "MAXIMUM") X(kArgMax, "ARG_MAX") \
  X(kMinimum, "MINIMUM") X(kLess, "LESS") X(kNeg, "NEG") X(kPadv2, "PADV2") \
  X(kGreater, "GREATER") X(kGreaterEqual, "GREATER_EQUAL") X(kLessEqual, "LESS_EQUAL") \
  X(kSelect, "SELECT") X(kSlice, "SLICE") X(kSin, "SIN") X(kTransposeConv, "TRANSPOSE_CONV") \
  X(kSparseToDense, "SPARSE_TO_DENSE") X(kTile, "TILE") X(kExpandDims, "EXPAND_DIMS") \
  X(kEqual, "EQUAL") X(kNotEqual, "NOT_EQUAL") X(kLog, "LOG") X(kSum, "SUM") X(kSqrt, "SQRT") \
  X(kRsqrt, "RSQRT") X(kShape, "SHAPE") X(kPow, "POW") X(kArgMin, "ARG_MIN") \
  X(kFakeQuant, "FAKE_QUANT") X(kReduceProd, "REDUCE_PROD") X(kReduceMax, "REDUCE_MAX") \
  X(kPack, "PACK") X(kLogicalOr, "LOGICAL_OR") X(kOneHot, "ONE_HOT") \
  X(kLogicalAnd, "LOGICAL_AND") X(kLogicalNot, "LOGICAL_NOT") X(kUnpack, "UNPACK") \
  X(kReduceMin, "REDUCE_MIN") X(kFloorDiv, "FLOOR_DIV") X(kReduceAny, "REDUCE_ANY") \
  X(kSquare, "SQUARE") X(kZerosLike, "ZEROS_LIKE") X(kFill, "FILL") X(kFloorMod, "FLOOR_MOD") \
  X(kRange, "RANGE") X(kResizeNearestNeighbor, "RESIZE_NEAREST_NEIGHBOR") \
  X(kLeakyRelu, "LEAKY_RELU") X(kSquaredDifference, "SQUARED_DIFFERENCE") \
  X(kMirrorPad, "MIRROR_PAD") X(kAbs, "ABS") X(kSplitV, "SPLIT_V") X(kUnique, "UNIQUE") \
  X(kCeil, "CEIL") X(kReverseV2, "REVERSE_V2") X(kAddN, "ADD_N") X(kGatherNd, "GATHER_ND") \
  X(kCos, "COS") X(kWhere, "WHERE") X(kRank, "RANK") X(kElu, "ELU") \
  X(kReverseSequence, "REVERSE_SEQUENCE") X(kMatrixDiag, "MATRIX_DIAG") X(kQuantize, "QUANTIZE") \
  X(kMatrixSetDiag, "MATRIX_SET_DIAG") X(kRound, "ROUND") X(kHardSwish, "HARD_SWISH") \
  X(kIf, "IF") X(kWhile, "WHILE") X(kNonMaxSuppressionV4, "NON_MAX_SUPPRESSION_V4") \
  X(kNonMaxSuppressionV5, "NON_MAX_SUPPRESSION_V5") X(kScatterNd, "SCATTER_ND") \
  X(kSelectV2, "SELECT_V2") X(kDensify, "DENSIFY") X(kSegmentSum, "SEGMENT_SUM") \
  X(kBatchMatmul, "BATCH_MATMUL") \
  X(kPlaceholderForGreaterOpCodes, "PLACEHOLDER_FOR_GREATER_OP_CODES") X(kCumsum, "CUMSUM") \
  X(kCallOnce, "CALL_ONCE") X(kBroadcastTo, "BROADCAST_TO") X(kRfft2D, "RFFT2D") \
  X(kConv3D, "CONV_3D") X(kImag, "IMAG") X(kReal, "REAL") X(kComplexAbs, "COMPLEX_ABS") \
  X(kHashtable, "HASHTABLE") X(kHashtableFind, "HASHTABLE_FIND") \
  X(kHashtableImport, "HASHTABLE_IMPORT") X(kHashtableSize, "HASHTABLE_SIZE") \
  X(kReduceAll, "REDUCE_ALL") X(kConv3DTranspose, "CONV_3D_TRANSPOSE") \
  X(kVarHandle, "VAR_HANDLE") X(kReadVariable, "READ_VARIABLE") \
  X(kAssignVariable, "ASSIGN_VARIABLE") X(kBroadcastArgs, "BROADCAST_ARGS") \
  X(kRandomStandardNormal, "RANDOM_STANDARD_NORMAL") X(kBucketize, "BUCKETIZE") \
  X(kRandomUniform, "RANDOM_UNIFORM") X(kMultinomial, "MULTINOMIAL") X(kGelu, "GELU") \
  X(kDynamicUpdateSlice, "DYNAMIC_UPDATE_SLICE") X(kRelu0To1, "RELU_0_TO_1") \
  X(kUnsortedSegmentProd, "UNSORTED_SEGMENT_PROD") X(kUnsortedSegmentMax, "UNSORTED_SEGMENT_MAX") \
  X(kUnsortedSegmentSum, "UNSORTED_SEGMENT_SUM") X(kAtan2, "ATAN2") \
  X(kUnsortedSegmentMin, "UNSORTED_SEGMENT_MIN") X(kSign, "SIGN") X(kBitcast, "BITCAST") \
  X(kBitwiseXor, "BITWISE_XOR") X(kRightShift, "RIGHT_SHIFT") \
  X(kStablehloLogistic, "STABLEHLO_LOGISTIC") X(kStablehloAdd, "STABLEHLO_ADD") \
  X(kStablehloDivide, "STABLEHLO_DIVIDE") X(kStablehloMultiply, "STABLEHLO_MULTIPLY") \
  X(kStablehloMaximum, "STABLEHLO_MAXIMUM") X(kStablehloReshape, "STABLEHLO_RESHAPE") \
  X(kStablehloClamp, "STABLEHLO_CLAMP") X(kStablehloConcatenate, "STABLEHLO_CONCATENATE") \
  X(kStablehloBroadcastInDim, "STABLEHLO_BROADCAST_IN_DIM") \
  X(kStablehloConvolution, "STABLEHLO_CONVOLUTION") X(kStablehloSlice, "STABLEHLO_SLICE") \
  X(kStablehloCustomCall, "STABLEHLO_CUSTOM_CALL") X(kStablehloReduce, "STABLEHLO_REDUCE") \
  X(kStablehloAbs, "STABLEHLO_ABS") X(kStablehloAnd, "STABLEHLO_AND") \
  X(kStablehloCosine, "STABLEHLO_COSINE") X(kStablehloExponential, "STABLEHLO_EXPONENTIAL") \
  X(kStablehloFloor, "STABLEHLO_FLOOR") X(kStablehloLog, "STABLEHLO_LOG") \
  X(kStablehloMinimum, "STABLEHLO_MINIMUM") X(kStablehloNegate, "STABLEHLO_NEGATE") \
  X(kStablehloOr, "STABLEHLO_OR") X(kStablehloPower, "STABLEHLO_POWER") \
  X(kStablehloRemainder, "STABLEHLO_REMAINDER") X(kStablehloRsqrt, "STABLEHLO_RSQRT") \
  X(kStablehloSelect, "STABLEHLO_SELECT") X(kStablehloSubtract, "STABLEHLO_SUBTRACT") \
  X(kStablehloTanh, "STABLEHLO_TANH") X(kStablehloScatter, "STABLEHLO_SCATTER") \
  X(kStablehloCompare, "STABLEHLO_COMPARE") X(kStablehloConvert, "STABLEHLO_CONVERT") \
  X(kStablehloDynamicSlice, "STABLEHLO_DYNAMIC_SLICE") \
  X(kStablehloDynamicUpdateSlice, "STABLEHLO_DYNAMIC_UPDATE_SLICE") \
  X(kStablehloPad, "STABLEHLO_PAD") X(kStablehloIota, "STABLEHLO_IOTA") \
  X(kStablehloDotGeneral, "STABLEHLO_DOT_GENERAL") \
  X(kStablehloReduceWindow, "STABLEHLO_REDUCE_WINDOW") X(kStablehloSort, "STABLEHLO_SORT") \
  X(kStablehloWhile, "STABLEHLO_WHILE") X(kStablehloGather, "STABLEHLO_GATHER") \
  X(kStablehloTranspose, "STABLEHLO_TRANSPOSE") X(kDilate, "DILATE") \
  X(kStablehloRngBitGenerator, "STABLEHLO_RNG_BIT_GENERATOR") X(kReduceWindow, "REDUCE_WINDOW") \
  X(kStablehloComposite, "STABLEHLO_COMPOSITE") X(kStablehloShiftLeft, "STABLEHLO_SHIFT_LEFT") \
  X(kStablehloCbrt, "STABLEHLO_CBRT") X(kStablehloCase, "STABLEHLO_CASE")
// clang-format on

enum class OpCode : int32_t {
#define DARTER_ENUMERATOR(enumerator, name) enumerator,
  DARTER_OPCODES(DARTER_ENUMERATOR)
#undef DARTER_ENUMERATOR
};

// "CONV_2D" and so on; empty for a code that is newer than this library.
DARTER_API std::string_view Name(OpCode code);
inline std::string_view Name(OpCode code, std::string_view custom_name) {
  return code == OpCode::kCustom ? custom_name : Name(code);
}

}  // namespace darter
