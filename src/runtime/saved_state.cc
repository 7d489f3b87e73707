#include "runtime/saved_state.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/check.h"
#include "darter/packed_views.h"
#include "exec/node_context.h"

namespace darter {
namespace {

constexpr uint32_t kMagic = 0x54535244;  // "DRST"
constexpr uint32_t kVersion = 1;
constexpr const char* kDamaged = "the saved state is cut off or damaged";

// Detects accidents. Each step is a bijection, so one changed word always changes the result.
class Hash {
 public:
  void Add(uint64_t word) { value_ = std::rotl((value_ ^ word) * 0x9E3779B97F4A7C15, 29); }
  void Add(std::span<const std::byte> bytes) {
    Add(bytes.size());
    for (size_t at = 0; at < bytes.size(); at += sizeof(uint64_t)) {
      uint64_t word = 0;
      std::memcpy(&word, &bytes[at], std::min(sizeof(word), bytes.size() - at));
      Add(word);
    }
  }
  uint64_t value() const { return value_; }

 private:
  uint64_t value_ = 1;
};

uint64_t Checksum(std::span<const std::byte> bytes) {
  Hash hash;
  hash.Add(bytes);
  return hash.value();
}

// Leaves out the weights, so state carries over to a retrained model of the same structure.
uint64_t Fingerprint(const Graph& graph) {
  Hash hash;
  for (const Subgraph& subgraph : graph.subgraphs) {
    for (const TensorInfo& info : subgraph.tensors) {
      hash.Add(static_cast<uint64_t>(info.tensor.type));
      hash.Add(std::as_bytes(info.tensor.shape.span()));
    }
    for (const Node& node : subgraph.nodes) {
      hash.Add(static_cast<uint64_t>(node.code));
      hash.Add(std::as_bytes(std::span(node.custom_name)));
      hash.Add(std::as_bytes(node.inputs));
      hash.Add(std::as_bytes(node.outputs));
      hash.Add(std::as_bytes(node.custom_options));
    }
  }
  return hash.value();
}

struct Encoder {
  void Append(std::span<const std::byte> more) {
    bytes.insert(bytes.end(), more.begin(), more.end());
  }
  template <typename T>
  void Number(T value) {
    Append(std::as_bytes(std::span(&value, 1)));
  }
  void Sized(std::span<const std::byte> contents) {
    Number<uint64_t>(contents.size());
    Append(contents);
  }

  std::vector<std::byte> bytes;
};

// Gives zeros once it has run out.
struct Decoder {
  std::span<const std::byte> Take(uint64_t size) {
    ran_out |= size > rest.size();
    if (ran_out) return {};
    return std::exchange(rest, rest.subspan(size)).first(size);
  }
  template <typename T>
  T Number() {
    T value{};
    std::ranges::copy(Take(sizeof(T)), reinterpret_cast<std::byte*>(&value));
    return value;
  }
  std::span<const std::byte> Sized() { return Take(Number<uint64_t>()); }

  std::span<const std::byte> rest;
  bool ran_out = false;
};

Result<State::Entry> DecodeEntry(Decoder& decoder) {
  const std::span<const std::byte> key = decoder.Sized();
  const auto type = decoder.Number<uint8_t>();
  const auto rank = decoder.Number<uint8_t>();
  REQUIRE(!key.empty() && type < kNumDTypes && rank <= kMaxRank, kDamaged);
  Tensor tensor{.type = static_cast<DType>(type)};
  for (int axis = 0; axis < rank; ++axis) tensor.shape.push_back(decoder.Number<int32_t>());
  const std::span<const std::byte> contents = decoder.Sized();
  const Result<size_t> dense_bytes = ByteSize(tensor.type, tensor.shape);
  REQUIRE(!decoder.ran_out && dense_bytes.ok() &&
              (HasVariableSize(tensor.type) || *dense_bytes == contents.size()),
          kDamaged);
  REQUIRE(tensor.type != DType::kString || StringsView::Check(contents, tensor.elements()).ok(),
          kDamaged);
  tensor.data = const_cast<std::byte*>(contents.data());
  tensor.bytes = contents.size();
  return State::Entry{.key = {reinterpret_cast<const char*>(key.data()), key.size()},
                      .tensor = tensor};
}

}  // namespace

std::vector<std::byte> EncodeState(const Graph& graph, std::span<const State::Entry> entries) {
  Encoder encoder;
  encoder.Number(kMagic);
  encoder.Number(kVersion);
  encoder.Number(Fingerprint(graph));
  encoder.Number<uint64_t>(entries.size());
  for (const auto& [key, tensor] : entries) {
    encoder.Sized(std::as_bytes(std::span(key)));
    encoder.Number(tensor.type);
    encoder.Number(static_cast<uint8_t>(tensor.rank()));
    encoder.Append(std::as_bytes(tensor.shape.span()));
    encoder.Sized(tensor.raw());
  }
  encoder.Number(Checksum(encoder.bytes));
  return std::move(encoder.bytes);
}

Result<std::vector<State::Entry>> DecodeState(const Graph& graph,
                                              std::span<const std::byte> saved) {
  Decoder decoder{saved};
  REQUIRE(decoder.Number<uint32_t>() == kMagic, "these bytes are not a saved state");
  const auto version = decoder.Number<uint32_t>();
  REQUIRE(!decoder.ran_out, kDamaged);
  if (version != kVersion) {
    return Unsupported("the state was saved in format {}, but only {} can be read", version,
                       kVersion);
  }
  const size_t checked = saved.size() - sizeof(uint64_t);
  REQUIRE(Decoder{saved.subspan(checked)}.Number<uint64_t>() == Checksum(saved.first(checked)),
          kDamaged);
  REQUIRE(decoder.Number<uint64_t>() == Fingerprint(graph),
          "the state was saved from another model");
  std::vector<State::Entry> entries;
  for (auto left = decoder.Number<uint64_t>(); left > 0; --left) {
    ASSIGN_OR_RETURN(const State::Entry entry, DecodeEntry(decoder));
    entries.push_back(entry);
  }
  REQUIRE(!decoder.ran_out && decoder.rest.size() == sizeof(uint64_t), kDamaged);
  return entries;
}

}  // namespace darter
