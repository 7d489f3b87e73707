#pragma once

// A Flex node is a custom operator named "Flex" and the name of a TensorFlow operator. Its options
// are a FlexBuffers vector of that name and a NodeDef, the protocol buffer with the attributes.

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "darter/graph.h"
#include "darter/status.h"

namespace darter::flex {

inline constexpr std::string_view kPrefix = "Flex";

inline bool IsFlex(const Node& node) {
  return node.code == OpCode::kCustom && node.custom_name.starts_with(kPrefix);
}

// It points into the node's options.
struct NodeDef {
  struct Attribute {
    std::string_view name;
    std::string_view value;  // A serialized AttrValue.
  };

  static Result<NodeDef> Of(const Node& node);

  // Of an integer, a bool or a type.
  int64_t Int(std::string_view name, int64_t fallback = 0) const;
  float Float(std::string_view name, float fallback) const;
  std::string_view String(std::string_view name, std::string_view fallback) const;
  // Nothing if there is no such attribute.
  std::optional<std::vector<int64_t>> Ints(std::string_view name) const;
  // Of a shape, with -1 for each that is unknown. Nothing if its rank is unknown too.
  std::optional<std::vector<int64_t>> Extents(std::string_view name) const;
  // Whether an attribute names a function, which can be any operator.
  bool CallsFunction() const;

  std::string_view op;
  std::vector<Attribute> attributes;
};

// How many inputs a serialized OpDef takes. Nothing if one of them is a list.
std::optional<size_t> InputCount(std::string_view op_def);

// TensorFlow's number for a type, or 0.
int TensorFlowType(DType type);

}  // namespace darter::flex
