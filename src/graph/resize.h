#pragma once

#include "base/check.h"
#include "darter/graph.h"

namespace darter {

inline Status CheckStrictResize(const TensorInfo& info, const Shape& shape) {
  const Shape& signature = info.shape_signature;
  bool fits = shape.rank() == signature.rank();
  for (int i = 0; fits && i < shape.rank(); ++i) {
    fits = signature[i] == -1 || signature[i] == shape[i];
  }
  REQUIRE(fits, "a strict resize to {} may change only the -1 extents of {}", shape, signature);
  return {};
}

}  // namespace darter
