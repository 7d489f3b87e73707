// LSH_PROJECTION hashes each row of its input with each of a matrix of seeds. A seed gives one bit:
// whether the weighted sum of its hashes is positive. A dense result lists the bits, and a sparse
// one packs each row of them into a number.

#include "ops/operands.h"
#include "ops/text/fingerprint.h"

namespace darter::ops {
namespace {

Status Prepare(OpContext& node) {
  const LshProjectionType type = node.options<LshProjectionOptions>().type;
  REQUIRE(type == LshProjectionType::kSparse || type == LshProjectionType::kDense,
          "projection type {} is neither sparse nor dense", static_cast<int>(type));
  const Tensor& seeds = node.input(0);
  const Tensor& input = node.input(1);
  RETURN_IF_ERROR(RequireType(seeds, DType::kFloat32, "the seeds"));
  REQUIRE(seeds.rank() == 2 && seeds.dim(1) <= 32,
          "the seeds must be a matrix of at most 32 columns, not shape {}", seeds.shape);
  REQUIRE(input.rank() >= 1 && input.dim(0) >= 1, "input {} must have a row", input.shape);
  if (const Tensor* weights = node.optional_input(2); weights != nullptr) {
    RETURN_IF_ERROR(RequireType(*weights, DType::kFloat32, "the weights"));
    RETURN_IF_ERROR(RequireShape(*weights, {input.dim(0)}, "the weights"));
  }
  return RequireType(node.output(0), DType::kInt32, "the output");
}

// `key` has room for the seed and one row. As in LiteRT, the rows of a string tensor are equal cuts
// of its buffer.
bool Project(float seed, const Tensor& input, const Tensor* weights, std::span<std::byte> key) {
  const size_t row_bytes = key.size() - sizeof(seed);
  CopyBytes(key.data(), &seed, sizeof(seed));
  double score = 0;
  // Empty rows all hash alike, and a small file can have billions.
  const int32_t rows = row_bytes == 0 && weights == nullptr ? 1 : input.dim(0);
  for (int32_t row = 0; row < rows; ++row) {
    CopyBytes(key.data() + sizeof(seed), input.raw().data() + row * row_bytes, row_bytes);
    const double weight = weights != nullptr ? weights->flat<float>()[row] : 1;
    score += weight * static_cast<double>(static_cast<int64_t>(Fingerprint(key)));
  }
  return score > 0;
}

Status Eval(OpContext& node) {
  const bool dense = node.options<LshProjectionOptions>().type == LshProjectionType::kDense;
  const TensorView<const float> seeds = node.input(0).view<float>();
  const Tensor& input = node.input(1);
  const size_t key_bytes = sizeof(float) + input.bytes / input.dim(0);
  ASSIGN_OR_RETURN(const int32_t count, CheckedExtent(dense ? seeds.size() : seeds.dim(0)));
  RETURN_IF_ERROR(node.SetShape(0, {count}));
  if (count == 0) return {};
  RETURN_IF_ERROR(node.RequestScratch(key_bytes));
  const std::span key(node.scratch<std::byte>(), key_bytes);
  int32_t* output = node.output(0).view<int32_t>().data();
  for (int32_t row = 0; row < seeds.dim(0); ++row) {
    auto packed = static_cast<uint32_t>(row);  // Keeps the rows' numbers apart.
    for (const float seed : seeds.slice({row})) {
      const uint32_t bit = Project(seed, input, node.optional_input(2), key) ? 1 : 0;
      packed = (packed << 1) | bit;
      if (dense) *output++ = static_cast<int32_t>(bit);
    }
    if (!dense) *output++ = static_cast<int32_t>(packed);
  }
  return {};
}

}  // namespace

extern const Operator kLshProjection = {.code = OpCode::kLshProjection,
                                        .inputs = {2, 3},
                                        .types = kWholeByteTypes | TypeSet{DType::kString},
                                        .typed_input = 1,
                                        .traits = {OpTrait::kSizedInEval},
                                        .prepare = Prepare,
                                        .eval = Eval};

}  // namespace darter::ops
