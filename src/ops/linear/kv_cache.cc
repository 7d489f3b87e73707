// The two updates of a transformer's key and value caches, each [1, positions, heads, depth]. In
// one the caller owns the caches; in the other the interpreter does.

#include <algorithm>

#include "base/flex.h"
#include "exec/services.h"
#include "ops/operands.h"

namespace darter::ops {
namespace {

// The new keys are input `keys`, and the new values follow them.
Status RequireEntries(const OpContext& node, const Tensor& positions, DType position_type,
                      int keys) {
  const Shape& shape = node.input(keys).shape;
  REQUIRE(shape.rank() == 4 && shape[0] == 1, "the new keys {} must have rank 4 and one batch",
          shape);
  RETURN_IF_ERROR(RequireShape(node.input(keys + 1), shape, "the new values"));
  RETURN_IF_ERROR(RequireType(positions, position_type, "the positions"));
  RETURN_IF_ERROR(RequireShape(positions, {shape[1]}, "the positions"));
  for (int i = 0; i < 2; ++i) {
    RETURN_IF_ERROR(RequireType(node.input(keys + i), DType::kFloat32, "each new entry"));
    RETURN_IF_ERROR(RequireType(node.output(i), DType::kFloat32, "each output"));
  }
  return {};
}

size_t EntryBytes(const Tensor& entries) { return entries.shape.elements(2, 4) * sizeof(float); }

// Inputs: key cache, value cache, positions, new keys, new values.
Status PrepareExternal(OpContext& node) {
  RETURN_IF_ERROR(RequireEntries(node, node.input(2), DType::kInt32, 3));
  RETURN_IF_ERROR(RequireRank(node.input(0), 4, "the key cache"));
  Shape shape = node.input(3).shape;
  shape[1] = node.input(0).dim(1);
  for (int i = 0; i < 2; ++i) {
    RETURN_IF_ERROR(RequireType(node.input(i), DType::kFloat32, "each cache"));
    RETURN_IF_ERROR(RequireShape(node.input(i), shape, "each cache"));
    RETURN_IF_ERROR(node.SetShape(i, shape));
  }
  return {};
}

Status EvalExternal(OpContext& node) {
  const std::span<const int32_t> positions = node.input(2).flat<int32_t>();
  const size_t entry = EntryBytes(node.input(3));
  // Values go first, since the key cache may be updated in place.
  for (const int i : {1, 0}) {
    Tensor& cache = node.output(i);
    CopyBytes(cache.data, node.input(i).data, cache.bytes);
    const std::byte* source = node.input(3 + i).raw().data();
    int32_t previous = 0;
    for (const int32_t position : positions) {
      if (position < previous) break;  // What follows pads a short prompt.
      REQUIRE(position < cache.dim(1), "position {} is outside a cache of {} entries", position,
              cache.dim(1));
      CopyBytes(cache.raw().data() + position * entry, source, entry);
      source += entry;
      previous = position;
    }
  }
  return {};
}

// The caches of a layer are resources, so that every signature sees the same ones. They hold the
// latest positions, from `origin` on.
struct OwnedCache {
  Shape shape;
  int32_t entries[2];  // Keys, then values.
  int32_t origin;
};

// Inputs: positions, new keys, new values.
Status PrepareOwned(OpContext& node) {
  RETURN_IF_ERROR(RequireEntries(node, node.input(0), DType::kInt64, 1));
  ASSIGN_OR_RETURN(const FlexValue options, FlexValue::Map(node.custom_options()));
  const int32_t capacity = options["kv_cache_max"].Int32();
  OwnedCache cache{.shape = node.input(1).shape, .entries = {}, .origin = 0};
  cache.shape[1] = capacity > 0 ? capacity : 2048;
  REQUIRE(node.input(1).dim(1) <= cache.shape[1], "{} new entries do not fit a cache of {}",
          node.input(1).dim(1), cache.shape[1]);
  const auto resource = [&](std::string_view name) {
    return node.services().ResourceId({.container = "odml.update_kv_cache",
                                       .name = name,
                                       .number = std::max(options["layer_index"].Int32(), 0)});
  };
  ASSIGN_OR_RETURN(cache.entries[0], resource("keys"));
  ASSIGN_OR_RETURN(cache.entries[1], resource("values"));
  ASSIGN_OR_RETURN(cache.origin, resource("origin"));
  for (int i = 0; i < 2; ++i) node.services().ExpectShape(node.output(i), cache.shape);
  return node.SetParams(cache);
}

// Zeros on first use.
Result<Tensor*> WritableResource(Services& services, int32_t id, DType type, const Shape& shape) {
  ASSIGN_OR_RETURN(const size_t bytes, ByteSize(type, shape));
  ASSIGN_OR_RETURN(Tensor * resource, services.FindResource(id, ResourceKind::kVariable));
  const bool is_new = resource->data == nullptr;
  REQUIRE(is_new || (resource->type == type && resource->shape == shape),
          "the cache of this layer already has shape {}, not {}", resource->shape, shape);
  RETURN_IF_ERROR(services.MakeWritable(*resource, bytes));
  if (is_new) {
    resource->type = type;
    resource->shape = shape;
    std::ranges::fill(resource->raw(), std::byte{0});
  }
  return resource;
}

Status EvalOwned(OpContext& node) {
  constexpr int64_t kMaxPosition = int64_t{1} << 62;
  const auto& cache = node.params<OwnedCache>();
  Services& services = node.services();
  ASSIGN_OR_RETURN(Tensor * origin_tensor,
                   WritableResource(services, cache.origin, DType::kInt64, {}));
  int64_t& origin = origin_tensor->flat<int64_t>()[0];
  const std::span<const int64_t> positions = node.input(0).flat<int64_t>();
  const int64_t first = positions.empty() ? origin : positions[0];
  REQUIRE(origin >= 0 && first >= origin && first <= kMaxPosition,
          "position {} must be from {}, the oldest in the cache, to 2^62", first, origin);
  const int64_t capacity = cache.shape[1];
  const int64_t dropped = std::max<int64_t>(first + std::ssize(positions) - origin - capacity, 0);
  origin += dropped;
  const size_t entry = EntryBytes(node.input(1));
  for (int i = 0; i < 2; ++i) {
    ASSIGN_OR_RETURN(Tensor * entries,
                     WritableResource(services, cache.entries[i], DType::kFloat32, cache.shape));
    std::byte* data = entries->raw().data();
    if (dropped < capacity) CopyBytes(data, data + dropped * entry, (capacity - dropped) * entry);
    CopyBytes(data + (first - origin) * entry, node.input(1 + i).data, positions.size() * entry);
    RETURN_IF_ERROR(services.Load(*entries, node.output(i)));
  }
  return {};
}

}  // namespace

extern const Operator kUpdateExternalKvCache = {.custom_name = "odml.update_external_kv_cache",
                                                .inputs = {5},
                                                .outputs = {2},
                                                .types = {DType::kFloat32},
                                                .in_place = {0},
                                                .prepare = PrepareExternal,
                                                .eval = EvalExternal};

extern const Operator kUpdateKvCache = {.custom_name = "odml.update_kv_cache",
                                        .inputs = {3},
                                        .outputs = {2},
                                        .types = {DType::kFloat32},
                                        .typed_input = 1,
                                        .traits = {OpTrait::kSizedInEval, OpTrait::kSideEffects},
                                        .prepare = PrepareOwned,
                                        .eval = EvalOwned};

}  // namespace darter::ops
