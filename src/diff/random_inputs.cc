#include "diff/random_inputs.h"

#include <algorithm>
#include <cmath>

#include "base/check.h"

namespace darter::diff {

// Wide integers are mostly indices, so they stay within the model's smallest table.
RandomInputs::RandomInputs(const Graph& graph, const Options& options)
    : random_(options.seed), range_(options.range) {
  for (const Subgraph& subgraph : graph.subgraphs) {
    for (const Node& node : subgraph.nodes) {
      const bool gathers = node.code == OpCode::kGather;
      if ((!gathers && node.code != OpCode::kEmbeddingLookup) || node.inputs.size() != 2 ||
          std::ranges::count(node.inputs, kOmitted) > 0 ||
          subgraph.tensors[node.inputs[gathers ? 1 : 0]].is_constant()) {
        continue;
      }
      const Shape& table = subgraph.tensors[node.inputs[gathers ? 0 : 1]].tensor.shape;
      if (table.rank() > 0) num_indices_ = std::clamp(table[0], 1, num_indices_);
    }
  }
}

double RandomInputs::Uniform(double low, double high) {
  return low + (high - low) * std::ldexp(static_cast<double>(random_() >> 11), -53);
}

std::pair<double, double> RandomInputs::StoredRange(DType type) const {
  const double count = std::ldexp(1, BitsOf(type));
  if (IsFloat(type)) return {-1, 1};
  if (type == DType::kBool) return {0, 1};
  if (type == DType::kInt8 || type == DType::kInt16) return {-count / 2, count / 2 - 1};
  return {0, BitsOf(type) <= 16 ? count - 1 : num_indices_ - 1};
}

std::string RandomInputs::Words() {
  constexpr std::string_view kWords[] = {"the", "quick", "good", "bad", "film", "is", "not", "42"};
  std::string text;
  for (uint64_t left = 1 + random_() % 6; left > 0; --left) {
    text.append(kWords[random_() % std::size(kWords)]).append(left > 1 ? " " : "");
  }
  return text;
}

Result<Array> RandomInputs::Next(const Tensor& like, const Shape& shape) {
  REQUIRE(HasValues(like.type), "an input of type {} cannot be given values", like.type);
  ASSIGN_OR_RETURN(const size_t bytes, ByteSize(like.type, shape));
  if (like.type == DType::kString) {
    std::vector<std::string> strings(shape.elements());
    for (std::string& text : strings) text = Words();
    return FromStrings([&](int64_t i) { return std::string_view(strings[i]); }, shape);
  }
  Array array{like.type, shape, like.quantization, std::string(bytes, '\0')};
  if (BitsOf(like.type) < 8) {
    for (char& byte : array.bytes) byte = static_cast<char>(random_());
    return array;
  }
  const Array numbers = AsNumbers(array);
  const bool given = range_ && like.type != DType::kBool;
  const bool real = IsFloat(numbers.type) || (given && IsQuantized(like));
  const auto [low, high] = given ? *range_ : StoredRange(numbers.type);
  const auto draw = [&](int64_t /*first*/, std::span<double> values) {
    for (double& value : values) {
      value = real ? Uniform(low, high) : std::floor(Uniform(low, high + 1));
    }
  };
  array.bytes =
      FromRealValues(draw, numbers.type, numbers.shape, real ? like.quantization : Quantization{})
          .bytes;
  return array;
}

}  // namespace darter::diff
