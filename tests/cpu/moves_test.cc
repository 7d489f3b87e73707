#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "cpu/differential.h"
#include "cpu/pointwise_shapes.h"

namespace darter::test {
namespace {

using enum DType;
using enum OpCode;

DType AnyType(Trial& t) { return t.OneOf({kInt8, kInt16, kFloat32, kInt64}); }

// Some are large enough for threads to share.
Shape SmallOrLarge(Trial& t) {
  return t.Int(0, 7) == 0 ? Shape{t.Int(1, 3), t.Int(150, 200), t.Int(200, 300)} : AnyShape(t, 4);
}

int32_t List(Trial& t, const std::vector<int32_t>& numbers) {
  return t.graph.Constant<int32_t>({static_cast<int32_t>(numbers.size())}, numbers);
}

TEST(CpuMoves, SplitsAndJoins) {
  ForSeeds(80, [](Trial& t) {
    Shape shape = SmallOrLarge(t);
    const int axis = t.Int(0, shape.rank() - 1);
    const int32_t named = t.Chance() ? axis : axis - shape.rank();
    const OpCode code = t.OneOf({kSplit, kSplitV, kUnpack});
    const int32_t count = t.Int(1, 3);
    shape[axis] = code == kUnpack ? count : shape[axis] * count;
    const int32_t whole = t.Input(AnyType(t), shape);
    std::vector<int32_t> parts(count);
    for (int32_t& part : parts) part = t.graph.AddTensor(t.graph.info(whole));
    if (code == kSplit) {
      t.graph.AddNode(code, {t.Ints({}, {named}), whole}, parts, SplitOptions{count});
    } else if (code == kSplitV) {
      std::vector<int32_t> sizes(count, 1);
      sizes[t.Int(0, count - 1)] = -1;
      t.graph.AddNode(code, {whole, List(t, sizes), t.Ints({}, {named})}, parts,
                      SplitVOptions{count});
    } else {
      t.graph.AddNode(code, {whole}, parts, UnpackOptions{count, named});
    }
    std::ranges::reverse(parts);
    parts.push_back(parts[0]);
    t.ExpectAgreement(
        code == kUnpack
            ? t.graph.Apply(kPack, parts, PackOptions{count + 1, t.Int(0, shape.rank() - 1)})
            : t.graph.Apply(kConcatenation, parts, ConcatenationOptions{.axis = named}),
        kCustom, 0);
  });
}

TEST(CpuMoves, SlicesInEitherDirection) {
  ForSeeds(60, [](Trial& t) {
    const Shape shape = SmallOrLarge(t);
    std::vector<int32_t> begin;
    std::vector<int32_t> end;
    std::vector<int32_t> steps;
    for (const int32_t extent : shape) {
      steps.push_back(t.OneOf({1, 1, 1, 2, -1, -3}));
      const int32_t skipped = t.Chance() ? 0 : t.Int(0, extent / 4);
      begin.push_back(steps.back() > 0 ? skipped : extent - 1 - skipped);
      end.push_back(steps.back() > 0 ? extent : -extent - 1);
    }
    const std::vector operands = {t.Input(AnyType(t), shape), List(t, begin), List(t, end),
                                  List(t, steps)};
    t.ExpectAgreement(t.graph.Apply(kStridedSlice, operands), kCustom, 0);
  });
}

TEST(CpuMoves, TransposesOneAfterAnother) {
  ForSeeds(80, [](Trial& t) {
    const Shape shape = SmallOrLarge(t);
    int32_t x = t.Input(AnyType(t), shape);
    for (int i = t.Int(0, 2); i > 0; --i) {
      x = t.graph.Apply(kTranspose, {x, List(t, AnyOrder(t, shape.rank()))});
      if (t.Int(0, 3) == 0) t.graph.Output(x);
    }
    t.ExpectAgreement(t.graph.Apply(kTranspose, {x, List(t, AnyOrder(t, shape.rank()))}),
                      kTranspose, 0);
  });
}

TEST(CpuMoves, TransposesWithFewOrManyChannels) {
  ForSeeds(80, [](Trial& t) {
    Shape shape = {t.Int(1, 3), t.Int(1, 3), t.OneOf({t.Int(2, 4), t.Int(2, 140)}), t.Int(7, 140)};
    if (t.Chance()) std::swap(shape[2], shape[3]);
    const int32_t order = t.Chance() ? List(t, {1, 0, 3, 2}) : List(t, {0, 3, 1, 2});
    t.ExpectAgreement(t.graph.Apply(kTranspose, {t.Input(AnyType(t), shape), order}), kTranspose,
                      0);
  });
}

TEST(CpuMoves, TransposesCancelAroundElementwiseOperators) {
  ForSeeds(60, [](Trial& t) {
    const DType type = t.OneOf({kFloat32, kInt8});
    const Shape shape = AnyShape(t, 4);
    const std::vector<int32_t> order = AnyOrder(t, shape.rank());
    std::vector<int32_t> back(order.size());
    Shape part = shape;
    for (int i = 0; i < shape.rank(); ++i) {
      back[order[i]] = i;
      part[i] = t.OneOf({1, shape[order[i]]});
    }
    const auto transposed = [&] {
      return t.graph.Apply(kTranspose, {t.Input(type, shape), List(t, order)});
    };
    const int32_t gains = t.Constant(type, part.slice(t.Int(0, part.rank()), part.rank()));
    int32_t x = t.Apply(kMul, {transposed(), gains}, t.Result(type));
    if (t.Chance()) x = t.Apply(kSub, {transposed(), x}, t.Result(type));
    x = t.Apply(kRelu, {x}, t.Result(type));
    t.ExpectNoStep("TRANSPOSE");
    t.ExpectAgreement(t.graph.Apply(kTranspose, {x, List(t, back)}), kTranspose, 0);
  });
}

}  // namespace
}  // namespace darter::test
