#pragma once

// A resource tensor, or handle, holds the number of a variable or hash table.

#include "exec/services.h"
#include "ops/layout/outputs.h"

namespace darter::ops {

// Prepare and eval for an operator whose output is the handle of a resource.
inline Status PrepareHandle(OpContext& node, const ResourceName& name, const Shape& shape) {
  ASSIGN_OR_RETURN(const int32_t id, node.services().ResourceId(name));
  RETURN_IF_ERROR(node.SetParams(id));
  return node.SetShape(0, shape);
}

inline Status EvalHandle(OpContext& node) {
  *static_cast<int32_t*>(node.output(0).data) = node.params<int32_t>();
  return {};
}

inline Status RequireHandle(const OpContext& node) {
  return RequireScalar(node.input(0), DType::kResource, "the handle");
}

// What the handle in input 0 stands for.
inline Result<Tensor*> ResourceOf(const OpContext& node, ResourceKind kind) {
  return node.services().FindResource(*static_cast<const int32_t*>(node.input(0).data), kind);
}

}  // namespace darter::ops
