#include "runtime/fixture.h"

namespace darter::test {
namespace {

ON_BOTH_BACKENDS(RowUpdates);

// The rows of matrix x before `index`, then `rows`, then those from `index + skipped` on.
int32_t Splice(Net& net, int32_t x, int32_t rows, int32_t index, int32_t skipped = 1) {
  const auto headed = [&](int32_t scalar, int32_t rest) {
    return net.Apply(OpCode::kConcatenation, {net.Reshape(scalar, {1}), net.Const(rest)});
  };
  const int32_t before =
      net.Apply(OpCode::kSlice, {x, net.Const(Vector({0, 0})), headed(index, -1)});
  const int32_t after = net.Apply(
      OpCode::kSlice, {x, headed(net.Plus(index, skipped), 0), net.Const(Vector({-1, -1}))});
  return net.Apply(OpCode::kConcatenation, {before, rows, after});
}

TEST_P(RowUpdates, ReplaceOneRowByAnyNumber) {
  const Ids in = {main_.In({-1, 2}), main_.In({-1, 2}), main_.In({})};
  main_.Output(Splice(main_, in[0], in[1], in[2]));
  Interpreter interpreter = Create();
  const Array x = {{3, 2}, {1, 2, 3, 4, 5, 6}};
  const Array row = {{1, 2}, {7, 8}};
  const auto run = [&](const Array& rows, int32_t index) {
    return Run(interpreter.main(), {x, rows, Scalar(index)})[0];
  };
  EXPECT_EQ(run(row, 0), (Array{{3, 2}, {7, 8, 3, 4, 5, 6}}));
  EXPECT_EQ(run(row, 2), (Array{{3, 2}, {1, 2, 3, 4, 7, 8}}));
  EXPECT_EQ(run({{2, 2}, {7, 8, 9, 0}}, 1), (Array{{4, 2}, {1, 2, 7, 8, 9, 0, 5, 6}}));
  EXPECT_EQ(run({{0, 2}, {}}, 1), (Array{{2, 2}, {1, 2, 5, 6}}));
  for (const int32_t index : {-1, 3}) {
    EXPECT_TRUE(Mentions(FailureOf(interpreter.main(), {x, row, Scalar(index)}), "no row"));
  }
}

TEST_P(RowUpdates, WorkInPlace) {
  const Ids in = {main_.In({3, 2}), main_.In({1, 2}), main_.In({})};
  const int32_t x = main_.Plus(in[0], 1);
  main_.Probe(x);
  const int32_t updated = Splice(main_, x, in[1], in[2]);
  main_.Probe(updated);
  main_.Output(main_.Plus(updated, 1));
  Interpreter interpreter = Create();
  EXPECT_EQ(Run(interpreter.main(), {{{3, 2}, {1, 2, 3, 4, 5, 6}}, {{1, 2}, {0, 0}}, Scalar(1)})[0],
            (Array{{3, 2}, {3, 4, 1, 1, 7, 8}}));
  EXPECT_EQ(probed[0], probed[1]);
}

TEST_P(RowUpdates, AreNotFoundInOtherSplices) {
  const Ids in = {main_.In({3, 1}), main_.In({1, 1}), main_.In({})};
  main_.Output(Splice(main_, in[0], in[1], in[2], 2));
  Interpreter interpreter = Create();
  EXPECT_EQ(Run(interpreter.main(), {{{3, 1}, {1, 2, 3}}, {{1, 1}, {7}}, Scalar(0)})[0],
            (Array{{2, 1}, {7, 3}}));
}

}  // namespace
}  // namespace darter::test
