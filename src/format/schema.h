#pragma once

// The slots of the tables of a .tflite file. Those of operator options are in darter/options.h.

#include <cstdint>
#include <string_view>

namespace darter::schema {

inline constexpr std::string_view kIdentifier = "TFL3";
inline constexpr uint32_t kVersion = 3;

// Data that is stored past the FlatBuffer has at least this offset from the start of the file.
inline constexpr uint64_t kLeastOffset = 2;

// Options tags from this one up are in an operator's second union.
inline constexpr int kSecondUnion = 256;

// The largest builtin code that the one-byte field holds.
inline constexpr int32_t kLargestNarrowCode = 127;

namespace model {
enum Slot : uint8_t {
  kVersion,
  kOperatorCodes,
  kSubgraphs,
  kDescription,
  kBuffers,
  kMetadata = 6,
  kSignatures,
  kExternalFiles,
  kExternalBuffers,
};
}

namespace operator_code {
enum Slot : uint8_t { kNarrowCode, kCustomName, kVersion, kCode };
}

namespace subgraph {
enum Slot : uint8_t { kTensors, kInputs, kOutputs, kNodes, kName };
}

namespace tensor {
enum Slot : uint8_t {
  kShape,
  kType,
  kBuffer,
  kName,
  kQuantization,
  kIsVariable,
  kSparsity,
  kShapeSignature,
  kHasRank,
  kExternalBuffer = 10,
};
}

namespace node {
enum Slot : uint8_t {
  kOperatorCode,
  kInputs,
  kOutputs,
  kOptionsTag,
  kOptions,
  kCustomOptions,
  kIntermediates = 8,
  kCustomOptionsOffset,
  kCustomOptionsSize,
  kSecondOptionsTag,
  kSecondOptions,
};
}

namespace buffer {
enum Slot : uint8_t { kData, kOffset, kSize };
}

namespace external_buffer {
enum Slot : uint8_t { kId, kFile, kOffset, kSize, kPacking };
}

namespace external_file {
enum Slot : uint8_t { kName };
}

namespace quantization {
enum Slot : uint8_t { kScales = 2, kZeroPoints, kDetailsTag, kDetails, kAxis };
enum Details : uint8_t { kAffine, kCustom, kBlockwise };
}  // namespace quantization

namespace blockwise {
enum Slot : uint8_t { kScales, kZeroPoints, kBlockSize, kBlockShape };
}

namespace sparsity {
enum Slot : uint8_t { kTraversalOrder, kBlockMap, kAxes };
}

namespace sparse_axis {
enum Slot : uint8_t { kIsSparse, kDenseSize, kSegmentsTag, kSegments, kIndicesTag, kIndices };
}

namespace index_list {
enum Slot : uint8_t { kValues };
enum Tag : uint8_t { kInt32 = 1, kUInt16, kUInt8 };
}  // namespace index_list

namespace signature {
enum Slot : uint8_t { kInputs, kOutputs, kKey, kSubgraph = 4 };
}

namespace port {
enum Slot : uint8_t { kName, kTensor };
}

namespace metadata {
enum Slot : uint8_t { kName, kBuffer };
}

}  // namespace darter::schema
