#include "abi/builtin_data.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <string>
#include <type_traits>

#include "abi/types.h"
#include "base/check.h"
#include "format/graph_storage.h"
#include "format/option_fields.h"
#include "tensorflow/lite/c/builtin_op_data.h"

namespace darter::abi {
namespace {

// A member of a C struct.
struct Member {
  template <typename T>
  T Get() const {
    T value;
    std::memcpy(&value, address, sizeof(T));
    return value;
  }
  template <typename T>
  void Set(T value) const {
    std::memcpy(address, &value, sizeof(T));
  }
  // For any integer or enumeration of four or eight bytes.
  int64_t GetInteger() const { return size == 4 ? Get<int32_t>() : Get<int64_t>(); }
  void SetInteger(int64_t value) const { size == 4 ? Set<int32_t>(value) : Set(value); }

  void* address = nullptr;
  size_t size = 0;
};

// Where the C struct has one of our fields, if anywhere.
struct Place {
  Place() = default;
  template <typename T>
    requires(!std::is_same_v<T, Place>)
  Place(T& member) : value{&member, sizeof(T)}, is_array(std::is_array_v<T>) {}

  Member value;
  bool is_array = false;  // Else a list is behind a pointer.
  Member count;           // Of a list, unless the rank tells.
  int fill = 0;           // For the axes that such a list leaves out.
};

template <typename Items, typename Count>
Place List(Items& items, Count& count) {
  Place place(items);
  place.count = {&count, sizeof(Count)};
  return place;
}

template <typename Items>
Place PerAxis(Items& items, int fill) {
  Place place(items);
  place.fill = fill;
  return place;
}

using Places = std::array<Place, 8>;

struct Layout {
  int tag = 0;
  size_t size = 0;
  Places (*places)(void* c_struct) = nullptr;
};

// Lists the members of `p`, a C struct, in the order of the fields of ours.
#define LAYOUT(Ours, Theirs, ...)                \
  Layout {                                       \
    Ours::kTag, sizeof(Theirs), [](void* data) { \
      Theirs& p = *static_cast<Theirs*>(data);   \
      return Places{__VA_ARGS__};                \
    }                                            \
  }

Layout LayoutOf(OpCode code) {
  using enum OpCode;
  switch (code) {
    case kConv2D:
      return LAYOUT(Conv2DOptions, TfLiteConvParams, p.padding, p.stride_width, p.stride_height,
                    p.activation, p.dilation_width_factor, p.dilation_height_factor,
                    p.quantized_bias_type);
    case kDepthwiseConv2D:
      return LAYOUT(DepthwiseConv2DOptions, TfLiteDepthwiseConvParams, p.padding, p.stride_width,
                    p.stride_height, p.depth_multiplier, p.activation, p.dilation_width_factor,
                    p.dilation_height_factor);
    case kTransposeConv:
      return LAYOUT(TransposeConvOptions, TfLiteTransposeConvParams, p.padding, p.stride_width,
                    p.stride_height, p.activation, p.quantized_bias_type);
    case kConv3D:
    case kConv3DTranspose:
      return LAYOUT(Conv3DOptions, TfLiteConv3DParams, p.padding, p.stride_depth, p.stride_width,
                    p.stride_height, p.activation, p.dilation_depth_factor, p.dilation_width_factor,
                    p.dilation_height_factor);
    case kFullyConnected:
      return LAYOUT(FullyConnectedOptions, TfLiteFullyConnectedParams, p.activation,
                    p.weights_format, p.keep_num_dims, p.asymmetric_quantize_inputs,
                    p.quantized_bias_type);
    case kBatchMatmul:
      return LAYOUT(BatchMatMulOptions, TfLiteBatchMatMulParams, p.adj_x, p.adj_y,
                    p.asymmetric_quantize_inputs);
    case kAveragePool2D:
    case kMaxPool2D:
    case kL2Pool2D:
      return LAYOUT(Pool2DOptions, TfLitePoolParams, p.padding, p.stride_width, p.stride_height,
                    p.filter_width, p.filter_height, p.activation);
    case kResizeBilinear:
      return LAYOUT(ResizeBilinearOptions, TfLiteResizeBilinearParams, Place(), Place(),
                    p.align_corners, p.half_pixel_centers);
    case kResizeNearestNeighbor:
      return LAYOUT(ResizeNearestNeighborOptions, TfLiteResizeNearestNeighborParams,
                    p.align_corners, p.half_pixel_centers);
    case kAdd:
      return LAYOUT(AddOptions, TfLiteAddParams, p.activation, p.pot_scale_int16);
    case kSub:
      return LAYOUT(SubOptions, TfLiteSubParams, p.activation, p.pot_scale_int16);
    case kMul:
      return LAYOUT(MulOptions, TfLiteMulParams, p.activation);
    case kDiv:
      return LAYOUT(DivOptions, TfLiteDivParams, p.activation);
    case kLeakyRelu:
      return LAYOUT(LeakyReluOptions, TfLiteLeakyReluParams, p.alpha);
    case kGelu:
      return LAYOUT(GeluOptions, TfLiteGeluParams, p.approximate);
    case kCast:
      return LAYOUT(CastOptions, TfLiteCastParams, p.in_data_type, p.out_data_type);
    case kFakeQuant:
      return LAYOUT(FakeQuantOptions, TfLiteFakeQuantParams, p.min, p.max, p.num_bits,
                    p.narrow_range);
    case kBucketize:
      return LAYOUT(BucketizeOptions, TfLiteBucketizeParams, List(p.boundaries, p.num_boundaries));
    case kRandomUniform:
    case kRandomStandardNormal:
    case kMultinomial:
      return LAYOUT(RandomOptions, TfLiteRandomParams, p.seed, p.seed2);
    case kSoftmax:
      return LAYOUT(SoftmaxOptions, TfLiteSoftmaxParams, p.beta);
    case kL2Normalization:
      return LAYOUT(L2NormOptions, TfLiteL2NormParams, p.activation);
    case kLocalResponseNormalization:
      return LAYOUT(LocalResponseNormalizationOptions, TfLiteLocalResponseNormParams, p.radius,
                    p.bias, p.alpha, p.beta);
    case kMean:
    case kSum:
    case kReduceProd:
    case kReduceMax:
    case kReduceMin:
    case kReduceAny:
    case kReduceAll:
      return LAYOUT(ReducerOptions, TfLiteReducerParams, p.keep_dims);
    case kArgMax:
      return LAYOUT(ArgMaxOptions, TfLiteArgMaxParams, p.output_type);
    case kArgMin:
      return LAYOUT(ArgMinOptions, TfLiteArgMinParams, p.output_type);
    case kCumsum:
      return LAYOUT(CumsumOptions, TfLiteCumsumParams, p.exclusive, p.reverse);
    case kReduceWindow:
      return LAYOUT(ReduceWindowOptions, TfLiteReduceWindowParams, p.reduce_function);
    case kShape:
      return LAYOUT(ShapeOptions, TfLiteShapeParams, p.out_type);
    case kReshape:
      return LAYOUT(ReshapeOptions, TfLiteReshapeParams, List(p.shape, p.num_dimensions));
    case kSqueeze:
      return LAYOUT(SqueezeOptions, TfLiteSqueezeParams, List(p.squeeze_dims, p.num_squeeze_dims));
    case kConcatenation:
      return LAYOUT(ConcatenationOptions, TfLiteConcatenationParams, p.axis, p.activation);
    case kPack:
      return LAYOUT(PackOptions, TfLitePackParams, p.values_count, p.axis);
    case kUnpack:
      return LAYOUT(UnpackOptions, TfLiteUnpackParams, p.num, p.axis);
    case kSplit:
      return LAYOUT(SplitOptions, TfLiteSplitParams, p.num_splits);
    case kSplitV:
      return LAYOUT(SplitVOptions, TfLiteSplitVParams, p.num_splits);
    case kStridedSlice:
      return LAYOUT(StridedSliceOptions, TfLiteStridedSliceParams, p.begin_mask, p.end_mask,
                    p.ellipsis_mask, p.new_axis_mask, p.shrink_axis_mask, p.offset);
    case kMirrorPad:
      return LAYOUT(MirrorPadOptions, TfLiteMirrorPaddingParams, p.mode);
    case kSpaceToDepth:
      return LAYOUT(SpaceToDepthOptions, TfLiteSpaceToDepthParams, p.block_size);
    case kDepthToSpace:
      return LAYOUT(DepthToSpaceOptions, TfLiteDepthToSpaceParams, p.block_size);
    case kReverseSequence:
      return LAYOUT(ReverseSequenceOptions, TfLiteReverseSequenceParams, p.seq_dim, p.batch_dim);
    case kGather:
      return LAYOUT(GatherOptions, TfLiteGatherParams, p.axis, p.batch_dims);
    case kOneHot:
      return LAYOUT(OneHotOptions, TfLiteOneHotParams, p.axis);
    case kSparseToDense:
      return LAYOUT(SparseToDenseOptions, TfLiteSparseToDenseParams, p.validate_indices);
    case kUnique:
      return LAYOUT(UniqueOptions, TfLiteUniqueParams, p.index_out_type);
    case kEmbeddingLookupSparse:
      return LAYOUT(EmbeddingLookupSparseOptions, TfLiteEmbeddingLookupSparseParams, p.combiner);
    case kLshProjection:
      return LAYOUT(LshProjectionOptions, TfLiteLSHProjectionParams, p.type);
    case kSkipGram:
      return LAYOUT(SkipGramOptions, TfLiteSkipGramParams, p.ngram_size, p.max_skip_size,
                    p.include_all_ngrams);
    case kRnn:
      return LAYOUT(RnnOptions, TfLiteRNNParams, p.activation, p.asymmetric_quantize_inputs);
    case kUnidirectionalSequenceRnn:
      return LAYOUT(SequenceRnnOptions, TfLiteSequenceRNNParams, p.time_major, p.activation,
                    p.asymmetric_quantize_inputs);
    case kBidirectionalSequenceRnn:
      return LAYOUT(BidirectionalSequenceRnnOptions, TfLiteBidirectionalSequenceRNNParams,
                    p.time_major, p.activation, p.merge_outputs, p.asymmetric_quantize_inputs);
    case kLstm:
      return LAYOUT(LstmOptions, TfLiteLSTMParams, p.activation, p.cell_clip, p.proj_clip,
                    p.kernel_type, p.asymmetric_quantize_inputs);
    case kUnidirectionalSequenceLstm:
      return LAYOUT(UnidirectionalSequenceLstmOptions, TfLiteUnidirectionalSequenceLSTMParams,
                    p.activation, p.cell_clip, p.proj_clip, p.time_major,
                    p.asymmetric_quantize_inputs, p.diagonal_recurrent_tensors);
    case kBidirectionalSequenceLstm:
      return LAYOUT(BidirectionalSequenceLstmOptions, TfLiteBidirectionalSequenceLSTMParams,
                    p.activation, p.cell_clip, p.proj_clip, p.merge_outputs, p.time_major,
                    p.asymmetric_quantize_inputs);
    case kSvdf:
      return LAYOUT(SvdfOptions, TfLiteSVDFParams, p.rank, p.activation,
                    p.asymmetric_quantize_inputs);
    case kIf:
      return LAYOUT(IfOptions, TfLiteIfParams, p.then_subgraph_index, p.else_subgraph_index);
    case kWhile:
      return LAYOUT(WhileOptions, TfLiteWhileParams, p.cond_subgraph_index, p.body_subgraph_index);
    case kCallOnce:
      return LAYOUT(CallOnceOptions, TfLiteCallOnceParams, p.init_subgraph_index);
    case kVarHandle:
      return LAYOUT(VarHandleOptions, TfLiteVarHandleParams, p.container, p.shared_name);
    case kHashtable:
      return LAYOUT(HashtableOptions, TfLiteHashtableParams, p.table_id, p.key_dtype,
                    p.value_dtype);
    case kStablehloGather:
      return LAYOUT(StablehloGatherOptions, TfLiteStablehloGatherParams,
                    List(p.offset_dims, p.num_offset_dims),
                    List(p.collapsed_slice_dims, p.num_collapsed_slice_dims),
                    List(p.start_index_map, p.num_start_index_map), p.index_vector_dim,
                    List(p.slice_sizes, p.num_slice_sizes), p.indices_are_sorted);
    case kStablehloScatter:
      return LAYOUT(StablehloScatterOptions, TfLiteStablehloScatterParams, p.indices_are_sorted,
                    List(p.update_window_dims, p.num_update_window_dims),
                    List(p.inserted_window_dims, p.num_inserted_window_dims),
                    List(p.scatter_dims_to_operand_dims, p.num_scatter_dims_to_operand_dims),
                    p.index_vector_dim, p.unique_indices, p.update_computation_subgraph_index);
    case kStablehloPad:
      return LAYOUT(StablehloPadOptions, TfLiteStablehloPadParams, PerAxis(p.edge_padding_low, 0),
                    PerAxis(p.edge_padding_high, 0), PerAxis(p.interior_padding, 0));
    case kStablehloReduceWindow:
      return LAYOUT(StablehloReduceWindowOptions, TfLiteStablehloReduceWindowParams,
                    PerAxis(p.window_dimensions, 1), PerAxis(p.window_strides, 1),
                    PerAxis(p.base_dilations, 1), PerAxis(p.window_dilations, 1),
                    PerAxis(p.padding, 0), p.body_subgraph_index);
    case kStablehloRngBitGenerator:
      return LAYOUT(StablehloRngBitGeneratorOptions, TfLiteStablehloRngBitGeneratorParams,
                    p.algorithm);
    case kStablehloComposite:
      return LAYOUT(StablehloCompositeOptions, TfLiteStablehloCompositeParams, p.name,
                    p.subgraph_index, List(p.attributes, p.attributes_size), Place(), p.version);
    case kStablehloCase:
      return LAYOUT(StablehloCaseOptions, TfLiteStablehloCaseParams,
                    List(p.branch_subgraph_indices, p.num_branches));
    default:
      return {};
  }
}

// These C enumerations start with a value for "unknown".
template <typename T>
constexpr int kFirstValue = std::is_same_v<T, Padding> || std::is_same_v<T, MirrorPadMode> ||
                            std::is_same_v<T, RngAlgorithm>;

struct Transfer {
  Places places;
  Graph* keeper;
  Status* fault;
};

struct Exporter : Transfer {
  void operator()(int slot, DType field) const { places[slot].value.Set(ExportType(field)); }
  void operator()(int slot, std::string_view field) const {
    places[slot].value.Set(Keep(*keeper, std::string(field)).c_str());
  }

  template <typename T>
  void operator()(int slot, std::span<const T> field) const {
    const Place& place = places[slot];
    if (place.value.address == nullptr) return;
    const size_t capacity = place.value.size / sizeof(T);
    if (!place.is_array) {
      place.value.Set(field.data());
    } else if (field.size() <= capacity) {
      T* items = static_cast<T*>(place.value.address);
      std::fill(std::ranges::copy(field, items).out, items + capacity, place.fill);
    } else {
      *fault =
          Unsupported("an option has {} values, and its C struct holds {}", field.size(), capacity);
    }
    if (place.count.address != nullptr) place.count.SetInteger(std::ssize(field));
  }

  template <typename T>
  void operator()(int slot, T field) const {
    const Member& member = places[slot].value;
    if (member.address == nullptr) return;
    if constexpr (std::is_same_v<T, bool> || std::is_same_v<T, float>) {
      member.Set(field);
    } else {
      member.SetInteger(static_cast<int64_t>(field) + kFirstValue<T>);
    }
  }
};

// A value that the host left unknown keeps its default.
struct Importer : Transfer {
  void operator()(int slot, DType& field) const {
    const Result<DType> type = ImportType(places[slot].value.Get<TfLiteType>());
    if (type.ok()) field = *type;
  }
  void operator()(int slot, std::string_view& field) const {
    if (const char* text = places[slot].value.Get<const char*>()) field = KeepCopy(*keeper, text);
  }

  template <typename T>
  void operator()(int slot, std::span<const T>& field) const {
    const Place& place = places[slot];
    if (place.value.address == nullptr) return;
    const size_t capacity = place.value.size / sizeof(T);
    const size_t count =
        place.count.address != nullptr ? place.count.GetInteger() : capacity / kMaxRank * rank;
    if (place.is_array && count > capacity) {
      *fault = Invalid("an option has {} values, and its C struct holds {}", count, capacity);
      return;
    }
    const T* items =
        place.is_array ? static_cast<const T*>(place.value.address) : place.value.Get<const T*>();
    field = KeepCopy(*keeper, std::span(items, count));
  }

  template <typename T>
  void operator()(int slot, T& field) const {
    const Member& member = places[slot].value;
    if (member.address == nullptr) return;
    if constexpr (std::is_same_v<T, bool> || std::is_same_v<T, float>) {
      field = member.Get<T>();
    } else if (std::is_same_v<T, Activation> && member.GetInteger() > kTfLiteActSignBit) {
      *fault = Unsupported("activation {} is not supported", member.GetInteger());
    } else if (!std::is_enum_v<T> || member.GetInteger() >= kFirstValue<T>) {
      field = static_cast<T>(member.GetInteger() - kFirstValue<T>);
    }
  }

  int rank;
};

}  // namespace

Result<void*> ExportOptions(OpCode code, const Options& options, Graph& keeper) {
  const Layout layout = LayoutOf(code);
  if (layout.places == nullptr) return static_cast<void*>(nullptr);
  const auto c_struct = std::make_shared<int64_t[]>((layout.size + 7) / 8);
  keeper.owners.push_back(c_struct);
  // A node without options gets zeros, as in LiteRT.
  if (options.tag() != layout.tag) return static_cast<void*>(c_struct.get());
  Status fault;
  VisitFields(layout.tag, options, Exporter{{layout.places(c_struct.get()), &keeper, &fault}});
  if (!fault.ok()) return fault;
  return static_cast<void*>(c_struct.get());
}

Result<Options> ImportOptions(OpCode code, const void* builtin_data, int rank, Graph& keeper) {
  const Layout layout = LayoutOf(code);
  if (layout.places == nullptr || builtin_data == nullptr) return Options();
  Status fault;
  const Places places = layout.places(const_cast<void*>(builtin_data));
  const Options options = VisitFields(layout.tag, {}, Importer{{places, &keeper, &fault}, rank});
  if (!fault.ok()) return fault;
  return options;
}

}  // namespace darter::abi
