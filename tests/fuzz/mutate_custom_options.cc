#include <flatbuffers/flexbuffers.h>

#include <string>
#include <vector>

#include "format/graph_storage.h"
#include "fuzz/mutate.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t capacity);

namespace darter::fuzz {
namespace {

// Copies a FlexBuffer, but for the scalar at which `countdown` runs out.
void Copy(flexbuffers::Reference from, flexbuffers::Builder& to, int& countdown, Choices& choose) {
  const auto copy_items = [&](const auto& items) {
    to.Vector([&] {
      for (size_t i = 0; i < items.size(); ++i) Copy(items[i], to, countdown, choose);
    });
  };
  if (from.IsMap()) {
    const flexbuffers::Map map = from.AsMap();
    to.Map([&] {
      for (size_t i = 0; i < map.size(); ++i) {
        to.Key(map.Keys()[i].AsKey());
        Copy(map.Values()[i], to, countdown, choose);
      }
    });
  } else if (from.IsVector()) {
    copy_items(from.AsVector());
  } else if (from.IsTypedVector()) {
    copy_items(from.AsTypedVector());
  } else if (from.IsString()) {
    to.String(from.AsString().str());
  } else if (from.IsFloat()) {
    to.Double(countdown-- == 0 ? choose.Real(from.AsFloat()) : from.AsDouble());
  } else if (from.IsBool()) {
    to.Bool(from.AsBool() != (countdown-- == 0));
  } else {
    const int64_t value = from.IsIntOrUint() ? from.AsInt64() : 0;
    to.Int(countdown-- == 0 ? choose.Integer(value) : value);
  }
}

}  // namespace

void MutateCustomOptions(Graph& graph, Subgraph& subgraph, Choices& choose) {
  Node& node = choose.Among(subgraph.nodes);
  std::vector<uint8_t> bytes(node.custom_options.begin(), node.custom_options.end());
  const bool is_flexbuffer =
      !bytes.empty() && flexbuffers::VerifyBuffer(bytes.data(), bytes.size());
  if (is_flexbuffer && flexbuffers::GetRoot(bytes).IsMap() && !choose.OneIn(4)) {
    bytes.push_back(0);  // The verifier passes a key that has no end.
    const flexbuffers::Reference root = flexbuffers::GetRoot(bytes.data(), bytes.size() - 1);
    flexbuffers::Builder builder;
    int countdown = choose.Below(root.AsMap().size() + 1);
    Copy(root, builder, countdown, choose);
    builder.Finish();
    bytes = builder.GetBuffer();
  } else if (!is_flexbuffer && bytes.size() >= 4 && choose.OneIn(2)) {  // Perhaps a C struct.
    const auto word = static_cast<int32_t>(choose.Integer(1));
    std::memcpy(&bytes[4 * choose.Below(bytes.size() / 4)], &word, 4);
  } else {
    const size_t size = bytes.size();
    bytes.resize(size + 16);
    bytes.resize(LLVMFuzzerMutate(bytes.data(), size, bytes.size()));
  }
  node.custom_options = Keep(graph, std::move(bytes));
}

}  // namespace darter::fuzz
