// Control flow on each backend, with a delegate that has only the subgraph that is called.

#include "delegates/mock_delegate.h"

namespace darter::test {
namespace {

ON_BOTH_BACKENDS(DelegatedCalls);

Ids TwiceTheSum(Net& n, const Ids& v) {
  const int32_t sum = n.Add(v[0], v[1]);
  return {n.Add(sum, sum), n.Add(sum, sum)};
}

std::shared_ptr<MockDelegate> DelegateOf(int32_t subgraph) {
  auto mock = std::make_shared<MockDelegate>();
  mock->wants = [subgraph](int32_t offered, int32_t /*node*/) { return offered == subgraph; };
  return mock;
}

TEST_P(DelegatedCalls, TheBodyOfALoop) {
  const int32_t test = Function(2, [](Net& n, const Ids& v) { return Ids{n.AtMost(v[0], 99)}; });
  const int32_t body = Function(2, TwiceTheSum);
  const Ids in = main_.Inputs(2);
  main_.Outputs(main_.Call(OpCode::kWhile, in, in, WhileOptions{test, body}));
  const auto mock = DelegateOf(body);
  Interpreter interpreter = Create({.delegation = {.delegates = {mock}}});
  for (int run = 1; run <= 2; ++run) {
    EXPECT_EQ(Run(interpreter.main(), Arrays(2, Vector({1}))), Arrays(2, Vector({256})));
    EXPECT_EQ(mock->runs, 4 * run);
  }
}

TEST_P(DelegatedCalls, OneBranch) {
  const IfOptions branches = {Function(2, TwiceTheSum), Function(2, TwiceTheSum)};
  const Ids in = main_.Inputs(3);
  main_.Outputs(
      main_.Call(OpCode::kIf, {main_.AtMost(in[0], 0), in[1], in[2]}, {in[1], in[2]}, branches));
  const auto mock = DelegateOf(branches.then_subgraph);
  Interpreter interpreter = Create({.delegation = {.delegates = {mock}}});
  for (const int32_t choice : {0, 1, 0, 1}) {
    EXPECT_EQ(Run(interpreter.main(), {Vector({choice}), Vector({1}), Vector({1})}),
              Arrays(2, Vector({4})));
  }
  EXPECT_EQ(mock->runs, 2);
}

TEST_P(DelegatedCalls, ADecompositionThatIsResizedAfterwards) {
  const int32_t body = Function(2, TwiceTheSum);
  const Ids in = main_.Inputs(2);
  main_.Outputs(main_.Call(OpCode::kStablehloComposite, in, in,
                           StablehloCompositeOptions{.decomposition_subgraph = body}));
  const auto mock = DelegateOf(body);
  Interpreter interpreter = Create({.delegation = {.delegates = {mock}}});
  Check(interpreter.main().Allocate());
  const Arrays inputs = {{{2, 3}, {1, 2, 3, 4, 5, 6}}, {{2, 3}, {7, 8, 9, 10, 11, 12}}};
  for (int run = 1; run <= 2; ++run) {
    EXPECT_EQ(Run(interpreter.main(), inputs), Arrays(2, {{2, 3}, {16, 20, 24, 28, 32, 36}}));
    EXPECT_EQ(mock->runs, run);
  }
}

TEST_P(DelegatedCalls, AClaimOfACompositeWinsOverInlining) {
  const int32_t add = Function(2, [](Net& n, const Ids& v) { return Ids{n.Add(v[0], v[1])}; });
  const Ids in = main_.Inputs(2);
  main_.Outputs(main_.Call(OpCode::kStablehloComposite, in, {in[0]},
                           StablehloCompositeOptions{.decomposition_subgraph = add}));
  const auto mock = DelegateOf(0);
  mock->label = "composer";
  Interpreter interpreter = Create({.delegation = {.delegates = {mock}}});
  EXPECT_EQ(Run(interpreter.main(), {Vector({1}), Vector({2})})[0], Vector({3}));
  EXPECT_EQ(PlanOf(interpreter), "composer[0]");
  EXPECT_EQ(mock->runs, 1);
}

}  // namespace
}  // namespace darter::test
