#pragma once

// Reading, writing and copying operator options all walk the structs of darter/options.h, whose
// members are in slot order. A new struct needs only its name added to the list here.

#include <cstddef>

#include "darter/options.h"

namespace darter {
namespace option_fields {

template <typename... Structs>
struct List {};

using AllOptions =
    List<Conv2DOptions, DepthwiseConv2DOptions, LshProjectionOptions, Pool2DOptions, SvdfOptions,
         RnnOptions, FullyConnectedOptions, SoftmaxOptions, ConcatenationOptions, AddOptions,
         L2NormOptions, LocalResponseNormalizationOptions, LstmOptions, ResizeBilinearOptions,
         ReshapeOptions, SkipGramOptions, SpaceToDepthOptions, EmbeddingLookupSparseOptions,
         MulOptions, GatherOptions, ReducerOptions, SubOptions, DivOptions, SqueezeOptions,
         SequenceRnnOptions, StridedSliceOptions, SplitOptions, CastOptions, ArgMaxOptions,
         TransposeConvOptions, SparseToDenseOptions, ShapeOptions, ArgMinOptions, FakeQuantOptions,
         PackOptions, OneHotOptions, UnpackOptions, BidirectionalSequenceLstmOptions,
         BidirectionalSequenceRnnOptions, UnidirectionalSequenceLstmOptions,
         ResizeNearestNeighborOptions, LeakyReluOptions, MirrorPadOptions, SplitVOptions,
         UniqueOptions, ReverseSequenceOptions, IfOptions, WhileOptions, DepthToSpaceOptions,
         BatchMatMulOptions, CumsumOptions, CallOnceOptions, Conv3DOptions, HashtableOptions,
         VarHandleOptions, RandomOptions, BucketizeOptions, GeluOptions, StablehloScatterOptions,
         StablehloPadOptions, StablehloReduceWindowOptions, StablehloGatherOptions,
         StablehloRngBitGeneratorOptions, ReduceWindowOptions, StablehloCompositeOptions,
         StablehloCaseOptions, StablehloWhileOptions>;

struct AnyField {
  template <typename T>
  operator T() const;
};

// The most initializers that the aggregate takes.
template <typename Struct, typename... Fields>
constexpr size_t CountFields() {
  if constexpr (requires { Struct{Fields{}..., AnyField{}}; }) {
    return CountFields<Struct, Fields..., AnyField>();
  } else {
    return sizeof...(Fields);
  }
}

template <typename Visitor, typename... Fields>
void VisitInOrder(Visitor& visit, Fields&... fields) {
  int slot = 0;
  (visit(slot++, fields), ...);
}

template <typename Struct, typename Visitor>
Options VisitStruct(Struct options, Visitor& visit) {
  constexpr size_t kCount = CountFields<Struct>();
  if constexpr (kCount == 1) {
    auto& [a] = options;
    VisitInOrder(visit, a);
  } else if constexpr (kCount == 2) {
    auto& [a, b] = options;
    VisitInOrder(visit, a, b);
  } else if constexpr (kCount == 3) {
    auto& [a, b, c] = options;
    VisitInOrder(visit, a, b, c);
  } else if constexpr (kCount == 4) {
    auto& [a, b, c, d] = options;
    VisitInOrder(visit, a, b, c, d);
  } else if constexpr (kCount == 5) {
    auto& [a, b, c, d, e] = options;
    VisitInOrder(visit, a, b, c, d, e);
  } else if constexpr (kCount == 6) {
    auto& [a, b, c, d, e, f] = options;
    VisitInOrder(visit, a, b, c, d, e, f);
  } else if constexpr (kCount == 7) {
    auto& [a, b, c, d, e, f, g] = options;
    VisitInOrder(visit, a, b, c, d, e, f, g);
  } else {
    auto& [a, b, c, d, e, f, g, h] = options;
    VisitInOrder(visit, a, b, c, d, e, f, g, h);
  }
  return options;
}

// With 32-bit pointers, the options of STABLEHLO_GATHER and STABLEHLO_SCATTER do not fit an
// Options. Microcontrollers have neither operator.
template <typename Struct, typename Visitor>
  requires(sizeof(void*) < 8 && sizeof(Struct) > sizeof(StablehloReduceWindowOptions))
Options VisitStruct(Struct /*options*/, Visitor& /*visit*/) {
  return {};
}

template <typename Visitor, typename... Structs>
Options VisitTagged(int tag, const Options& options, Visitor& visit, List<Structs...> /*list*/) {
  Options result;
  static_cast<void>((
      (tag == Structs::kTag && (result = VisitStruct(options.as<Structs>(), visit), true)) || ...));
  return result;
}

}  // namespace option_fields

// Calls visit(slot, field) on each field of options.as<T>(), where T is the struct with this tag,
// and returns the struct as the calls left it. A tag that has no struct gives no options.
template <typename Visitor>
Options VisitFields(int tag, const Options& options, Visitor visit) {
  return option_fields::VisitTagged(tag, options, visit, option_fields::AllOptions{});
}

}  // namespace darter
