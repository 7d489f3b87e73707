#include "flex/node_def.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "base/check.h"
#include "base/flex.h"

namespace darter::flex {
namespace {

// Field numbers.
constexpr uint64_t kNodeOp = 2;
constexpr uint64_t kNodeAttribute = 5;
constexpr uint64_t kEntryKey = 1;
constexpr uint64_t kEntryValue = 2;
constexpr uint64_t kValueList = 1;
constexpr uint64_t kValueFunction = 10;
constexpr uint64_t kListInteger = 3;
constexpr uint64_t kListFunction = 9;
constexpr uint64_t kShapeAxis = 2;
constexpr uint64_t kShapeUnknownRank = 3;
constexpr uint64_t kAxisExtent = 1;
constexpr uint64_t kOpInput = 2;
constexpr uint64_t kInputLength = 5;
constexpr uint64_t kInputTypes = 6;

struct Field {
  uint64_t number = 0;
  uint64_t integer = 0;      // Of a varint.
  std::string_view bytes{};  // Of any other kind.
};

std::optional<uint64_t> TakeVarint(std::string_view& rest) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64 && !rest.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(rest.front());
    rest.remove_prefix(1);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  return std::nullopt;
}

Result<std::vector<Field>> FieldsOf(std::string_view message) {
  enum Wire : uint8_t { kVarint = 0, kFixed64 = 1, kSized = 2, kFixed32 = 5 };
  constexpr const char* kMalformed = "its options hold a malformed NodeDef";
  std::vector<Field> fields;
  while (!message.empty()) {
    const std::optional<uint64_t> tag = TakeVarint(message);
    // TensorFlow would drop the upper bits of a longer tag, and so see another field.
    REQUIRE(tag && *tag <= UINT32_MAX, kMalformed);
    const uint64_t wire = *tag & 7;
    std::optional<uint64_t> value;
    if (wire == kVarint || wire == kSized) value = TakeVarint(message);
    if (wire == kFixed32 || wire == kFixed64) value = wire == kFixed32 ? 4 : 8;
    REQUIRE(value && (wire == kVarint || *value <= message.size()), kMalformed);
    if (wire == kVarint) {
      fields.push_back({.number = *tag >> 3, .integer = *value});
    } else {
      fields.push_back({.number = *tag >> 3, .bytes = message.substr(0, *value)});
      message.remove_prefix(*value);
    }
  }
  return fields;
}

// An AttrValue holds one field. Of attributes with one name, the last counts.
std::optional<Field> ValueOf(const NodeDef& def, std::string_view name) {
  for (auto attribute = def.attributes.rbegin(); attribute != def.attributes.rend(); ++attribute) {
    if (attribute->name != name) continue;
    const std::vector<Field> fields = *FieldsOf(attribute->value);
    return fields.empty() ? Field() : fields.back();
  }
  return std::nullopt;
}

// The fields of one number in a message. A malformed one has none.
std::vector<Field> Select(std::string_view message, uint64_t number) {
  Result<std::vector<Field>> fields = FieldsOf(message);
  if (!fields.ok()) return {};
  std::erase_if(*fields, [&](const Field& field) { return field.number != number; });
  return std::move(*fields);
}

Result<NodeDef::Attribute> AttributeOf(std::string_view entry) {
  NodeDef::Attribute attribute;
  ASSIGN_OR_RETURN(const std::vector<Field> fields, FieldsOf(entry));
  for (const Field& field : fields) {
    if (field.number == kEntryKey) attribute.name = field.bytes;
    if (field.number == kEntryValue) attribute.value = field.bytes;
  }
  RETURN_IF_ERROR(FieldsOf(attribute.value).status());
  return attribute;
}

}  // namespace

Result<NodeDef> NodeDef::Of(const Node& node) {
  const FlexValue options = FlexValue::Root(node.custom_options);
  REQUIRE(options.size() == 2, "its options are not the name of an operator and a NodeDef");
  ASSIGN_OR_RETURN(const std::vector<Field> fields, FieldsOf(options.at(1).String()));
  NodeDef def;
  for (const Field& field : fields) {
    if (field.number == kNodeOp) def.op = field.bytes;
    if (field.number == kNodeAttribute) {
      ASSIGN_OR_RETURN(def.attributes.emplace_back(), AttributeOf(field.bytes));
    }
  }
  REQUIRE(def.op == node.custom_name.substr(kPrefix.size()) &&
              def.op.find('\0') == std::string_view::npos,
          "its options are those of '{}'", def.op);
  return def;
}

int64_t NodeDef::Int(std::string_view name, int64_t fallback) const {
  const std::optional<Field> value = ValueOf(*this, name);
  return value ? static_cast<int64_t>(value->integer) : fallback;
}

float NodeDef::Float(std::string_view name, float fallback) const {
  const std::string_view bytes = String(name, {});
  if (bytes.size() == sizeof(float)) std::memcpy(&fallback, bytes.data(), bytes.size());
  return fallback;
}

std::string_view NodeDef::String(std::string_view name, std::string_view fallback) const {
  const std::optional<Field> value = ValueOf(*this, name);
  return value ? value->bytes : fallback;
}

std::optional<std::vector<int64_t>> NodeDef::Ints(std::string_view name) const {
  const std::optional<Field> list = ValueOf(*this, name);
  if (!list) return std::nullopt;
  std::vector<int64_t> values;
  for (Field& field : Select(list->bytes, kListInteger)) {
    const bool is_packed = field.bytes.data() != nullptr;
    if (!is_packed) values.push_back(static_cast<int64_t>(field.integer));
    while (const std::optional<uint64_t> value = TakeVarint(field.bytes)) {
      values.push_back(static_cast<int64_t>(*value));
    }
  }
  return values;
}

std::optional<std::vector<int64_t>> NodeDef::Extents(std::string_view name) const {
  const std::optional<Field> shape = ValueOf(*this, name);
  if (!shape || !Select(shape->bytes, kShapeUnknownRank).empty()) return std::nullopt;
  std::vector<int64_t> extents;
  for (const Field& axis : Select(shape->bytes, kShapeAxis)) {
    const std::vector<Field> extent = Select(axis.bytes, kAxisExtent);
    extents.push_back(extent.empty() ? 0 : static_cast<int64_t>(extent.back().integer));
  }
  return extents;
}

bool NodeDef::CallsFunction() const {
  const auto is_function = [](const Field& field) {
    if (field.number != kValueList) return field.number == kValueFunction;
    const Result<std::vector<Field>> list = FieldsOf(field.bytes);
    return !list.ok() || std::ranges::count(*list, kListFunction, &Field::number) > 0;
  };
  return std::ranges::any_of(attributes, [&](const Attribute& attribute) {
    return std::ranges::any_of(*FieldsOf(attribute.value), is_function);
  });
}

std::optional<size_t> InputCount(std::string_view op_def) {
  const std::vector<Field> inputs = Select(op_def, kOpInput);
  const bool has_list = std::ranges::any_of(inputs, [](const Field& input) {
    return !Select(input.bytes, kInputLength).empty() || !Select(input.bytes, kInputTypes).empty();
  });
  return has_list ? std::nullopt : std::optional(inputs.size());
}

int TensorFlowType(DType type) {
  using enum DType;
  constexpr std::pair<DType, int> kNumbers[] = {
      {kFloat32, 1},   {kFloat64, 2}, {kInt32, 3},       {kUInt8, 4},       {kInt16, 5},
      {kInt8, 6},      {kString, 7},  {kComplex64, 8},   {kInt64, 9},       {kBool, 10},
      {kBFloat16, 14}, {kUInt16, 17}, {kComplex128, 18}, {kFloat16, 19},    {kResource, 20},
      {kVariant, 21},  {kUInt32, 22}, {kUInt64, 23},     {kFloat8E5M2, 24}, {kFloat8E4M3, 25}};
  const auto* const found = std::ranges::find(kNumbers, type, &std::pair<DType, int>::first);
  return found == std::end(kNumbers) ? 0 : found->second;
}

}  // namespace darter::flex
