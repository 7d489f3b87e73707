// UNIQUE gives the distinct elements of a vector in order of appearance, and each element's place
// among them. As in TensorFlow, no NaN equals another.

#include <algorithm>
#include <bit>
#include <type_traits>

#include "ops/elementwise/numbers.h"
#include "ops/operands.h"

namespace darter::ops {
namespace {

using Types = TypeList<float, int8_t, uint8_t, int16_t, int32_t, int64_t>;
using PlaceTypes = TypeList<int32_t, int64_t>;

struct Entry {
  int64_t key;  // The same for equal elements only.
  int32_t position;
};

template <typename T>
int64_t KeyOf(T value, int32_t position) {
  if constexpr (std::is_floating_point_v<T>) {
    if (IsNan(value)) return int64_t{-1} - position;
    return value == 0 ? 0 : std::bit_cast<uint32_t>(value);
  } else {
    return value;
  }
}

Status Prepare(OpContext& node) {
  const Tensor& input = node.input(0);
  RETURN_IF_ERROR(RequireRank(input, 1, "the input"));
  RETURN_IF_ERROR(RequireType(node.output(0), input.type, "the output"));
  RETURN_IF_ERROR(RequireWideIndices(node.output(1)));
  return node.RequestScratch(input.elements() * (sizeof(Entry) + sizeof(int32_t)));
}

// For each element, finds the position of the first that equals it. Returns how many are firsts.
int32_t FindFirsts(std::span<Entry> entries, int32_t* firsts) {
  std::ranges::sort(entries, [](const Entry& a, const Entry& b) {
    return a.key != b.key ? a.key < b.key : a.position < b.position;
  });
  int32_t count = 0;
  const Entry* first = nullptr;
  for (const Entry& entry : entries) {
    if (first == nullptr || entry.key != first->key) {
      first = &entry;
      ++count;
    }
    firsts[entry.position] = first->position;
  }
  return count;
}

Status Eval(OpContext& node) {
  const Tensor& input = node.input(0);
  const int32_t length = input.dim(0);
  const std::span<Entry> entries(node.scratch<Entry>(), length);
  auto* firsts = reinterpret_cast<int32_t*>(entries.data() + length);
  RETURN_IF_ERROR(Types::Visit(input.type, [&]<typename T>(T /*tag*/) {
    const std::span<const T> values = input.flat<T>();
    for (int32_t i = 0; i < length; ++i) entries[i] = {KeyOf(values[i], i), i};
  }));
  RETURN_IF_ERROR(node.SetShape(0, {FindFirsts(entries, firsts)}));
  RETURN_IF_ERROR(node.SetShape(1, input.shape));
  return PlaceTypes::Visit(node.output(1).type, [&]<typename T>(T count) {
    const std::span<T> places = node.output(1).flat<T>();
    const size_t size = ElementBytes(input);
    for (int32_t i = 0; i < length; ++i) {
      if (firsts[i] == i) {
        CopyBytes(&node.output(0).raw()[count * size], &input.raw()[i * size], size);
      }
      places[i] = firsts[i] == i ? count++ : places[firsts[i]];
    }
  });
}

}  // namespace

extern const Operator kUnique = {.code = OpCode::kUnique,
                                 .outputs = {2},
                                 .types = Types::kSet,
                                 .traits = {OpTrait::kSizedInEval},
                                 .prepare = Prepare,
                                 .eval = Eval};

}  // namespace darter::ops
