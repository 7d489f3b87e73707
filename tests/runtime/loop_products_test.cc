#include "runtime/fixture.h"

namespace darter::test {
namespace {

ON_BOTH_BACKENDS(LoopProducts);

int32_t Cast(Net& net, int32_t x, DType type) { return net.Typed(type, OpCode::kCast, {x}); }

// The body of a loop over (i, total, x) that adds (a + b, a - b) to the total for each (a, b) in
// x[i], after which x is doubled if `changes`.
Body AddsProducts(bool changes) {
  return [changes](Net& net, const Ids& in) -> Ids {
    const int32_t weights = net.Constant<float>({2, 2}, {1, 1, 1, -1});
    const int32_t row = net.Apply(OpCode::kGather, {in[2], in[0]});
    const int32_t product = net.Apply(OpCode::kFullyConnected, {row, weights, kOmitted});
    return {net.Plus(in[0], 1), net.Add(in[1], Cast(net, product, DType::kInt32)),
            changes ? net.Add(in[2], in[2]) : in[2]};
  };
}

TEST_P(LoopProducts, AreComputedOnceForEachSequence) {
  const int32_t x = Cast(main_, main_.In({-1, -1, 2}), DType::kFloat32);
  main_.Output(While(main_, {main_.In({}), main_.Const(0), x}, 2, AddsProducts(false))[1]);
  Interpreter interpreter = Create();
  interpreter.SetProfiling(true);
  const auto run = [&](const Array& sequence, int32_t first) {
    return Run(interpreter.main(), {sequence, Scalar(first)})[0];
  };
  EXPECT_EQ(run({{3, 1, 2}, {1, 2, 3, 4, 5, 6}}, 0), (Array{{1, 2}, {21, -3}}));
  EXPECT_EQ(run({{3, 1, 2}, {9, 9, 3, 1, 5, 1}}, 1), (Array{{1, 2}, {10, 6}}));
  EXPECT_EQ(run({{3, 2, 2}, {0, 0, 0, 0, 1, 2, 3, 4, 5, 5, 7, 0}}, 1),
            (Array{{2, 2}, {13, -1, 14, 6}}));
  int64_t products = 0;
  for (const StepProfile& step : interpreter.profile()) {
    if (step.label.starts_with("FULLY_CONNECTED")) products += step.calls;
  }
  EXPECT_EQ(products, GetParam() == Backend::kCpu ? 3 : 7);

  EXPECT_TRUE(
      Mentions(FailureOf(interpreter.main(), {{{2, 1, 2}, {1, 2, 3, 4}}, Scalar(0)}), "GATHER"));
  EXPECT_EQ(run({{3, 1, 2}, {1, 2, 3, 4, 5, 6}}, 2), (Array{{1, 2}, {11, -1}}));
}

TEST_P(LoopProducts, OfLongSequencesAreKeptOnlyAFewAtATime) {
  constexpr int32_t kSteps = 4001;
  constexpr int32_t kLoops = 8;
  Ids values = {main_.Const(Scalar(0)), main_.Const(0),
                Cast(main_, main_.In({kSteps, 1, 2}), DType::kFloat32)};
  for (int loop = 0; loop < kLoops; ++loop) {
    const Ids after = While(main_, values, kSteps - 1, AddsProducts(false));
    values = {values[0], after[1], main_.Apply(OpCode::kAbs, {after[2]})};
  }
  main_.Output(values[1]);
  Array sequence{{kSteps, 1, 2}, {}};
  for (int32_t i = 0; i < kSteps; ++i) sequence.values.insert(sequence.values.end(), {i, 1});
  Interpreter interpreter = Create();
  constexpr int32_t kSum = kSteps * (kSteps - 1) / 2;
  EXPECT_EQ(Run(interpreter.main(), {sequence})[0],
            (Array{{1, 2}, {kLoops * (kSum + kSteps), kLoops * (kSum - kSteps)}}));
  EXPECT_LT(interpreter.arena_bytes(), 4 * sizeof(float) * sequence.values.size());
}

TEST_P(LoopProducts, FollowAnInputThatIsRewrittenInPlace) {
  const int32_t x = main_.Input(DType::kFloat32, {2, 1, 2});
  main_.Output(
      While(main_, {main_.Const(Scalar(0)), main_.Const(0), x}, 1, AddsProducts(false))[1]);
  Interpreter interpreter = Create();
  Runner& runner = interpreter.main();
  Check(runner.Allocate());
  for (const int32_t value : {1, 5}) {
    std::ranges::fill(runner.input(0).flat<float>(), static_cast<float>(value));
    Check(runner.Invoke());
    EXPECT_EQ(ArrayOf(runner.output(0)), (Array{{1, 2}, {4 * value, 0}}));
  }
}

TEST_P(LoopProducts, FollowASequenceThatTheLoopChanges) {
  const int32_t x = Cast(main_, main_.In({2, 1, 2}), DType::kFloat32);
  main_.Output(While(main_, {main_.Const(Scalar(0)), main_.Const(0), x}, 1, AddsProducts(true))[1]);
  Interpreter interpreter = Create();
  EXPECT_EQ(Run(interpreter.main(), {{{2, 1, 2}, {1, 2, 3, 4}}})[0], (Array{{1, 2}, {17, -3}}));
}

}  // namespace
}  // namespace darter::test
