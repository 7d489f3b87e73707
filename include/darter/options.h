#pragma once

// The options of builtin operators. Each struct mirrors a table of the file format: its members are
// the table's fields in slot order, with the format's defaults, and kTag is its place in the
// format's union (256 and up for the second union). Tables without fields need no struct.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <type_traits>

#include "darter/dtype.h"

namespace darter {

enum class Padding : uint8_t { kSame, kValid };
enum class Activation : uint8_t { kNone, kRelu, kReluN1To1, kRelu6, kTanh, kSignBit };
enum class MirrorPadMode : uint8_t { kReflect, kSymmetric };
enum class WeightsFormat : uint8_t { kDefault, kShuffled4x16Int8 };
enum class LstmKernel : uint8_t { kFull, kBasic };
enum class LshProjectionType : uint8_t { kUnknown, kSparse, kDense };
enum class Combiner : uint8_t { kSum, kMean, kSqrtN };
enum class RngAlgorithm : uint8_t { kDefault, kPhilox, kThreeFry };
enum class ReduceWindowFunction : int32_t {
  kUnsupported,
  kAdd,
  kMul,
  kMinimum,
  kMaximum,
  kAll,
  kAny
};

struct Conv2DOptions {
  static constexpr int kTag = 1;
  Padding padding = Padding::kSame;
  int32_t stride_w = 0;
  int32_t stride_h = 0;
  Activation activation = Activation::kNone;
  int32_t dilation_w = 1;
  int32_t dilation_h = 1;
  DType quantized_bias_type = DType::kFloat32;
};

struct DepthwiseConv2DOptions {
  static constexpr int kTag = 2;
  Padding padding = Padding::kSame;
  int32_t stride_w = 0;
  int32_t stride_h = 0;
  int32_t depth_multiplier = 0;
  Activation activation = Activation::kNone;
  int32_t dilation_w = 1;
  int32_t dilation_h = 1;
};

struct LshProjectionOptions {
  static constexpr int kTag = 4;
  LshProjectionType type = LshProjectionType::kUnknown;
};

struct Pool2DOptions {
  static constexpr int kTag = 5;
  Padding padding = Padding::kSame;
  int32_t stride_w = 0;
  int32_t stride_h = 0;
  int32_t filter_w = 0;
  int32_t filter_h = 0;
  Activation activation = Activation::kNone;
};

struct SvdfOptions {
  static constexpr int kTag = 6;
  int32_t rank = 0;
  Activation activation = Activation::kNone;
  bool asymmetric_quantize_inputs = false;
};

struct RnnOptions {
  static constexpr int kTag = 7;
  Activation activation = Activation::kNone;
  bool asymmetric_quantize_inputs = false;
};

struct FullyConnectedOptions {
  static constexpr int kTag = 8;
  Activation activation = Activation::kNone;
  WeightsFormat weights_format = WeightsFormat::kDefault;
  bool keep_num_dims = false;
  bool asymmetric_quantize_inputs = false;
  DType quantized_bias_type = DType::kFloat32;
  std::span<const uint8_t> quant_spec{};  // FlexBuffers.
};

struct SoftmaxOptions {
  static constexpr int kTag = 9;
  float beta = 0;
};

struct ConcatenationOptions {
  static constexpr int kTag = 10;
  int32_t axis = 0;
  Activation activation = Activation::kNone;
};

struct AddOptions {
  static constexpr int kTag = 11;
  Activation activation = Activation::kNone;
  bool pot_scale_int16 = true;
};

struct L2NormOptions {
  static constexpr int kTag = 12;
  Activation activation = Activation::kNone;
};

struct LocalResponseNormalizationOptions {
  static constexpr int kTag = 13;
  int32_t radius = 0;
  float bias = 0;
  float alpha = 0;
  float beta = 0;
};

struct LstmOptions {
  static constexpr int kTag = 14;
  Activation activation = Activation::kNone;
  float cell_clip = 0;
  float proj_clip = 0;
  LstmKernel kernel_type = LstmKernel::kFull;
  bool asymmetric_quantize_inputs = false;
};

struct ResizeBilinearOptions {
  static constexpr int kTag = 15;
  int32_t unused_height = 0;
  int32_t unused_width = 0;
  bool align_corners = false;
  bool half_pixel_centers = false;
};

struct ReshapeOptions {
  static constexpr int kTag = 17;
  std::span<const int32_t> new_shape{};
};

struct SkipGramOptions {
  static constexpr int kTag = 18;
  int32_t ngram_size = 0;
  int32_t max_skip_size = 0;
  bool include_all_ngrams = false;
};

struct SpaceToDepthOptions {
  static constexpr int kTag = 19;
  int32_t block_size = 0;
};

struct EmbeddingLookupSparseOptions {
  static constexpr int kTag = 20;
  Combiner combiner = Combiner::kSum;
};

struct MulOptions {
  static constexpr int kTag = 21;
  Activation activation = Activation::kNone;
};

struct GatherOptions {
  static constexpr int kTag = 23;
  int32_t axis = 0;
  int32_t batch_dims = 0;
};

struct ReducerOptions {
  static constexpr int kTag = 27;
  bool keep_dims = false;
};

struct SubOptions {
  static constexpr int kTag = 28;
  Activation activation = Activation::kNone;
  bool pot_scale_int16 = true;
};

struct DivOptions {
  static constexpr int kTag = 29;
  Activation activation = Activation::kNone;
};

struct SqueezeOptions {
  static constexpr int kTag = 30;
  std::span<const int32_t> squeeze_dims{};
};

struct SequenceRnnOptions {
  static constexpr int kTag = 31;
  bool time_major = false;
  Activation activation = Activation::kNone;
  bool asymmetric_quantize_inputs = false;
};

struct StridedSliceOptions {
  static constexpr int kTag = 32;
  int32_t begin_mask = 0;
  int32_t end_mask = 0;
  int32_t ellipsis_mask = 0;
  int32_t new_axis_mask = 0;
  int32_t shrink_axis_mask = 0;
  bool offset = false;
};

struct SplitOptions {
  static constexpr int kTag = 35;
  int32_t num_splits = 0;
};

struct CastOptions {
  static constexpr int kTag = 37;
  DType in_data_type = DType::kFloat32;
  DType out_data_type = DType::kFloat32;
};

struct ArgMaxOptions {
  static constexpr int kTag = 40;
  DType output_type = DType::kFloat32;
};

struct TransposeConvOptions {
  static constexpr int kTag = 49;
  Padding padding = Padding::kSame;
  int32_t stride_w = 0;
  int32_t stride_h = 0;
  Activation activation = Activation::kNone;
  DType quantized_bias_type = DType::kFloat32;
};

struct SparseToDenseOptions {
  static constexpr int kTag = 50;
  bool validate_indices = false;
};

struct ShapeOptions {
  static constexpr int kTag = 55;
  DType out_type = DType::kFloat32;
};

struct ArgMinOptions {
  static constexpr int kTag = 57;
  DType output_type = DType::kFloat32;
};

struct FakeQuantOptions {
  static constexpr int kTag = 58;
  float min = 0;
  float max = 0;
  int32_t num_bits = 0;
  bool narrow_range = false;
};

struct PackOptions {
  static constexpr int kTag = 59;
  int32_t values_count = 0;
  int32_t axis = 0;
};

struct OneHotOptions {
  static constexpr int kTag = 61;
  int32_t axis = 0;
};

struct UnpackOptions {
  static constexpr int kTag = 64;
  int32_t num = 0;
  int32_t axis = 0;
};

struct BidirectionalSequenceLstmOptions {
  static constexpr int kTag = 69;
  Activation activation = Activation::kNone;
  float cell_clip = 0;
  float proj_clip = 0;
  bool merge_outputs = false;
  bool time_major = true;
  bool asymmetric_quantize_inputs = false;
};

struct BidirectionalSequenceRnnOptions {
  static constexpr int kTag = 70;
  bool time_major = false;
  Activation activation = Activation::kNone;
  bool merge_outputs = false;
  bool asymmetric_quantize_inputs = false;
};

struct UnidirectionalSequenceLstmOptions {
  static constexpr int kTag = 71;
  Activation activation = Activation::kNone;
  float cell_clip = 0;
  float proj_clip = 0;
  bool time_major = false;
  bool asymmetric_quantize_inputs = false;
  bool diagonal_recurrent_tensors = false;
};

struct ResizeNearestNeighborOptions {
  static constexpr int kTag = 74;
  bool align_corners = false;
  bool half_pixel_centers = false;
};

struct LeakyReluOptions {
  static constexpr int kTag = 75;
  float alpha = 0;
};

struct MirrorPadOptions {
  static constexpr int kTag = 77;
  MirrorPadMode mode = MirrorPadMode::kReflect;
};

struct SplitVOptions {
  static constexpr int kTag = 79;
  int32_t num_splits = 0;
};

struct UniqueOptions {
  static constexpr int kTag = 80;
  DType index_type = DType::kInt32;
};

struct ReverseSequenceOptions {
  static constexpr int kTag = 87;
  int32_t seq_dim = 0;
  int32_t batch_dim = 0;
};

struct IfOptions {
  static constexpr int kTag = 92;
  int32_t then_subgraph = 0;
  int32_t else_subgraph = 0;
};

struct WhileOptions {
  static constexpr int kTag = 93;
  int32_t cond_subgraph = 0;
  int32_t body_subgraph = 0;
};

struct DepthToSpaceOptions {
  static constexpr int kTag = 94;
  int32_t block_size = 0;
};

struct BatchMatMulOptions {
  static constexpr int kTag = 101;
  bool adj_x = false;
  bool adj_y = false;
  bool asymmetric_quantize_inputs = false;
};

struct CumsumOptions {
  static constexpr int kTag = 102;
  bool exclusive = false;
  bool reverse = false;
};

struct CallOnceOptions {
  static constexpr int kTag = 103;
  int32_t init_subgraph = 0;
};

struct Conv3DOptions {
  static constexpr int kTag = 106;
  Padding padding = Padding::kSame;
  int32_t stride_d = 0;
  int32_t stride_w = 0;
  int32_t stride_h = 0;
  Activation activation = Activation::kNone;
  int32_t dilation_d = 1;
  int32_t dilation_w = 1;
  int32_t dilation_h = 1;
};

struct HashtableOptions {
  static constexpr int kTag = 107;
  int32_t table_id = 0;
  DType key_type = DType::kFloat32;
  DType value_type = DType::kFloat32;
};

struct VarHandleOptions {
  static constexpr int kTag = 111;
  std::string_view container{};
  std::string_view shared_name{};
};

struct RandomOptions {
  static constexpr int kTag = 114;
  int64_t seed = 0;
  int64_t seed2 = 0;
};

struct BucketizeOptions {
  static constexpr int kTag = 115;
  std::span<const float> boundaries{};
};

struct GeluOptions {
  static constexpr int kTag = 116;
  bool approximate = false;
};

struct StablehloScatterOptions {
  static constexpr int kTag = 256 + 7;
  bool indices_are_sorted = false;
  std::span<const int64_t> update_window_dims{};
  std::span<const int64_t> inserted_window_dims{};
  std::span<const int64_t> scatter_dims_to_operand_dims{};
  int64_t index_vector_dim = 0;
  bool unique_indices = false;
  int32_t update_subgraph = 0;
};

struct StablehloPadOptions {
  static constexpr int kTag = 256 + 10;
  std::span<const int64_t> edge_padding_low{};
  std::span<const int64_t> edge_padding_high{};
  std::span<const int64_t> interior_padding{};
};

struct StablehloReduceWindowOptions {
  static constexpr int kTag = 256 + 13;
  std::span<const int64_t> window_dimensions{};
  std::span<const int64_t> window_strides{};
  std::span<const int64_t> base_dilations{};
  std::span<const int64_t> window_dilations{};
  std::span<const int64_t> padding{};
  int32_t body_subgraph = 0;
};

struct StablehloWhileOptions {
  static constexpr int kTag = 256 + 15;
  int32_t cond_subgraph = 0;
  int32_t body_subgraph = 0;
};

struct StablehloGatherOptions {
  static constexpr int kTag = 256 + 16;
  std::span<const int64_t> offset_dims{};
  std::span<const int64_t> collapsed_slice_dims{};
  std::span<const int64_t> start_index_map{};
  int64_t index_vector_dim = 0;
  std::span<const int64_t> slice_sizes{};
  bool indices_are_sorted = false;
};

struct StablehloRngBitGeneratorOptions {
  static constexpr int kTag = 256 + 19;
  RngAlgorithm algorithm = RngAlgorithm::kDefault;
};

struct ReduceWindowOptions {
  static constexpr int kTag = 256 + 20;
  ReduceWindowFunction function = ReduceWindowFunction::kUnsupported;
};

struct StablehloCompositeOptions {
  static constexpr int kTag = 256 + 21;
  std::string_view name{};
  int32_t decomposition_subgraph = 0;
  std::span<const uint8_t> attributes{};
  uint8_t attributes_format = 0;
  int32_t version = 0;
};

struct StablehloCaseOptions {
  static constexpr int kTag = 256 + 23;
  std::span<const int32_t> branch_subgraphs{};
};

// Any one of the structs above, or none.
class Options {
 public:
  Options() = default;
  template <typename T>
    requires requires { T::kTag; }
  Options(const T& options) : tag_(T::kTag) {
    static_assert(std::is_trivially_copyable_v<T> && sizeof(T) <= sizeof(storage_));
    std::memcpy(storage_, &options, sizeof(T));
  }

  int tag() const { return tag_; }

  // The defaults, when other options or none are held.
  template <typename T>
  T as() const {
    T options{};
    if (tag_ == T::kTag) std::memcpy(&options, storage_, sizeof(T));
    return options;
  }

 private:
  int tag_ = 0;
  std::byte storage_[sizeof(StablehloReduceWindowOptions)] = {};
};

}  // namespace darter
