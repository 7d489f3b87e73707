#pragma once

// What the operators of two broadcast inputs share.

#include <cstdint>
#include <type_traits>

#include "ops/elementwise/broadcast.h"
#include "ops/elementwise/numbers.h"
#include "ops/operands.h"

namespace darter::ops {

// Gives the output the inputs' broadcast shape.
Status SetBroadcastShape(OpContext& node);
// The same, for inputs and an output of one type.
Status PrepareBinary(OpContext& node);

// output = function(input 0, input 1).
template <typename A, typename B = A, typename Out = A, typename Function>
void MapBinary(OpContext& node, const Function function) {
  const Tensor& first = node.input(0);
  const Tensor& second = node.input(1);
  Tensor& output = node.output(0);
  for (BroadcastRuns run(output.shape, {first.shape, second.shape}); !run.done(); run.Next()) {
    const A* a = Elements<A>(first) + run.offset(0);
    const B* b = Elements<B>(second) + run.offset(1);
    Out* out = Elements<Out>(output) + run.start();
    const auto map = [&, length = run.length()](auto a_step, auto b_step) {
      for (int64_t i = 0; i < length; ++i) {
        out[i] = static_cast<Out>(function(static_cast<Computed<A>>(a[i * a_step]),
                                           static_cast<Computed<B>>(b[i * b_step])));
      }
    };
    // Only float32 is common enough to earn loops in which a repeated operand vectorizes.
    if constexpr (std::is_same_v<A, float>) {
      constexpr std::false_type kRepeat;
      constexpr std::true_type kAdvance;
      if (run.step(0) == 0) {
        map(kRepeat, kAdvance);
      } else if (run.step(1) == 0) {
        map(kAdvance, kRepeat);
      } else {
        map(kAdvance, kAdvance);
      }
    } else {
      map(run.step(0), run.step(1));
    }
  }
}

// The same with a generic function, for operands that are all of one of `Types`.
template <typename Types, typename Function>
Status MapBinaryOf(OpContext& node, const Function function) {
  return Types::Visit(node.input(0).type, [&]<typename T>(T) { MapBinary<T>(node, function); });
}

// The same for integers of any type, where the function does not care whether they are signed.
template <typename Function>
Status MapBits(OpContext& node, const Function function) {
  switch (ElementBytes(node.input(0))) {
    case 1:
      MapBinary<uint8_t>(node, function);
      break;
    case 2:
      MapBinary<uint16_t>(node, function);
      break;
    case 4:
      MapBinary<uint32_t>(node, function);
      break;
    default:
      MapBinary<uint64_t>(node, function);
  }
  return {};
}

// The eval of LOGICAL_AND and LOGICAL_OR, which other operators become on bools.
Status EvalAnd(OpContext& node);
Status EvalOr(OpContext& node);

// For a divisor that holds integers, which are zero at their zero point.
Status RequireNonZeroDivisor(const OpContext& node, int32_t zero_point);

constexpr Operator BinaryOperator(OpCode code, TypeSet types, Status (*prepare)(OpContext&),
                                  Status (*eval)(OpContext&)) {
  return {.code = code,
          .inputs = {2},
          .types = types,
          .in_place = {0, 1},
          .prepare = prepare,
          .eval = eval};
}

// An operator that is nothing but a generic function.
template <typename Types, auto kFunction>
constexpr Operator BinaryOperator(OpCode code) {
  return BinaryOperator(code, Types::kSet, PrepareBinary,
                        [](OpContext& node) { return MapBinaryOf<Types>(node, kFunction); });
}

}  // namespace darter::ops
