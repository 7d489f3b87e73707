#include "ops/stablehlo/body.h"

#include "base/check.h"
#include "exec/services.h"

namespace darter::ops {

Result<Combination> CombinationOfBody(OpContext& node, int32_t subgraph) {
  ASSIGN_OR_RETURN(const ScalarCombiner body, node.services().FindCombiner(subgraph));
  if (body.kind == ScalarCombiner::Kind::kFirst) return Combination::kKeep;
  if (body.kind == ScalarCombiner::Kind::kSecond) return Combination::kReplace;
  using enum OpCode;
  switch (body.code) {
    case kAdd:
    case kStablehloAdd:
      return Combination::kAdd;
    case kMul:
    case kStablehloMultiply:
      return Combination::kMultiply;
    case kMinimum:
    case kStablehloMinimum:
      return Combination::kMinimum;
    case kMaximum:
    case kStablehloMaximum:
      return Combination::kMaximum;
    case kLogicalAnd:
    case kStablehloAnd:
    case kLogicalOr:
    case kStablehloOr:
      if (node.input(0).type != DType::kBool) break;
      return body.code == kLogicalAnd || body.code == kStablehloAnd ? Combination::kAll
                                                                    : Combination::kAny;
    default:
      break;
  }
  return Unsupported("a body of {} is not supported for {}", Name(body.code), node.input(0).type);
}

}  // namespace darter::ops
