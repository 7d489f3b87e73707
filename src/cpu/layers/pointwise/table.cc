// Any function from one 8-bit value to another is a table, which the reference kernels fill.

#include <algorithm>
#include <map>
#include <numeric>
#include <ranges>

#include "cpu/kernels/integer_map.h"
#include "cpu/layers/pointwise/map.h"
#include "cpu/layers/pointwise/unary_function.h"
#include "cpu/layers/rules.h"

namespace darter::cpu {
namespace {

// With fewer elements, a table of 16-bit values takes more time and memory than it is worth.
constexpr int64_t kLeastForWords = 1 << 15;
constexpr int64_t kLeastForFlags = 256;

// The result for every stored argument, by its unsigned bits. Fails if a kernel refuses one.
template <typename T>
Result<std::vector<T>> Tabulate(const Lowering& lowering, const UnaryFunction& function) {
  std::vector<T> entries(size_t{1} << (8 * sizeof(T)));
  std::iota(entries.begin(), entries.end(), T{0});
  const auto listed = [&](ValueId id) {
    const Tensor& like = lowering.tensor(id);
    return Tensor{.type = like.type,
                  .shape = {static_cast<int32_t>(entries.size())},
                  .quantization = like.quantization,
                  .data = entries.data()};
  };

  Stage stage;
  std::map<ValueId, ValueId> copies;
  ASSIGN_OR_RETURN(copies[function.argument], stage.AddConstant(listed(function.argument)));
  for (const StageNode* original : function.nodes | std::views::reverse) {
    StageNode node = *original;
    node.intermediates.clear();  // They are values of the other stage.
    for (ValueId& id : node.inputs) {
      if (!copies.contains(id)) {
        Tensor scalar = lowering.tensor(id);
        scalar.shape = {};
        ASSIGN_OR_RETURN(copies[id], stage.AddConstant(scalar));
      }
      id = copies[id];
    }
    node.outputs[0] = copies[original->outputs[0]] = stage.AddValue(listed(original->outputs[0]));
    RETURN_IF_ERROR(stage.Fold(node));
  }
  const Tensor& results = stage.tensor(copies[function.nodes.front()->outputs[0]]);
  std::copy_n(static_cast<const T*>(results.data), entries.size(), entries.begin());
  return entries;
}

// The table as an offset and a clamp, if it is one.
std::optional<ByteShift> AsShift(std::span<const uint8_t> entries, DType from, DType to) {
  ByteShift shift{.input_flip = static_cast<uint8_t>(from == DType::kUInt8 ? 0x80 : 0),
                  .output_flip = static_cast<uint8_t>(to == DType::kUInt8 ? 0x80 : 0)};
  const auto at = [&](int x) {
    return static_cast<int8_t>(entries[static_cast<uint8_t>(x ^ shift.input_flip)] ^
                               shift.output_flip);
  };
  shift.low = at(INT8_MIN);
  shift.high = at(INT8_MAX);
  if (shift.low > shift.high) return {};
  int knee = INT8_MIN;
  while (knee < INT8_MAX && at(knee + 1) == shift.low) ++knee;
  shift.offset = SaturateTo<int8_t>(shift.low - knee);
  for (int x = INT8_MIN; x <= INT8_MAX; ++x) {
    if (at(x) != std::clamp<int>(x + shift.offset, shift.low, shift.high)) return {};
  }
  return shift;
}

ByteLookup AsLookup(std::span<const uint8_t> entries) {
  ByteLookup lookup;
  for (size_t i = 0; i < entries.size(); ++i) {
    lookup.entries[i] = entries[i];
    lookup.changes[i] = entries[i] ^ (i % 128 < 16 ? 0 : entries[i - 16]);
  }
  return lookup;
}

Result<BoundMap> TableOf(const Lowering& lowering, const UnaryFunction& function, DType type) {
  const IntegerMapKernels& kernels = IntegerMapKernelsAt(lowering.isa());
  if (BitsOf(type) == 16) {
    ASSIGN_OR_RETURN(std::vector<uint16_t> entries, Tabulate<uint16_t>(lowering, function));
    return BoundMap{.run = [run = kernels.look_up_words.run, entries = std::move(entries)](
                               const MapCall& call) { run(entries.data(), call); },
                    .cycles = kernels.look_up_words.cycles};
  }
  ASSIGN_OR_RETURN(const std::vector<uint8_t> entries, Tabulate<uint8_t>(lowering, function));
  const std::optional<ByteShift> shift =
      AsShift(entries, lowering.tensor(function.argument).type, type);
  return shift ? Bind(kernels.shift_bytes, *shift) : Bind(kernels.look_up_bytes, AsLookup(entries));
}

// A lone 16-bit operator of these has a vector kernel that beats a table.
bool IsQuickAlone(const UnaryFunction& function) {
  const StageNode& node = *function.nodes[0];
  return function.nodes.size() == 1 &&
         (node.inputs.size() == 2 || node.op->code == OpCode::kQuantize);
}

}  // namespace

Result<bool> LowerTable(Lowering& lowering, const StageNode& node) {
  if (node.outputs.size() != 1 || node.outputs[0] == kOmitted) return false;
  const Tensor& output = lowering.tensor(node.outputs[0]);
  const bool words = output.type == DType::kInt16 && output.elements() >= kLeastForWords;
  const bool flags = output.type == DType::kBool && output.elements() >= kLeastForFlags;
  if (!words && !flags && output.type != DType::kInt8 && output.type != DType::kUInt8) return false;

  const std::vector<UnaryFunction> functions = UnaryFunctionsOf(lowering, node);
  for (const UnaryFunction& function : functions | std::views::reverse) {
    const DType from = lowering.tensor(function.argument).type;
    if (BitsOf(from) != BitsOf(output.type) || (words && IsQuickAlone(function))) continue;
    Result<BoundMap> map = TableOf(lowering, function, output.type);
    if (!map.ok()) continue;
    for (const StageNode* member : function.nodes | std::views::reverse) {
      map->label += (map->label.empty() ? "" : "+") + std::string(member->op->name());
    }
    map->absorbed = function.nodes;
    return EmitElementwise(lowering, std::span(&function.argument, 1), node.outputs[0],
                           std::move(*map));
  }
  return false;
}

}  // namespace darter::cpu
