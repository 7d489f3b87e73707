#include "delegates/graphs.h"
#include "delegates/mock_delegate.h"

namespace darter::test {
namespace {

std::vector<Floats> SumsOfOneTwoThree() { return {{2, 4, 6}, {2, 4, 6}, {4, 8, 12}}; }

Interpreter WithFallback(const Model& model, std::vector<std::shared_ptr<Delegate>> delegates) {
  return Unwrap(Interpreter::Create(
      model, {.delegation = {.delegates = std::move(delegates), .fallback = true}}));
}

TEST(Fallback, FromADelegateThatHasTheWholeGraph) {
  const auto mock = std::make_shared<MockDelegate>();
  mock->failing_run = 1;
  Interpreter interpreter = WithFallback(ThreeAdds(), {mock});
  EXPECT_EQ(PlanOf(interpreter), "mock[0,1,2]");
  EXPECT_EQ(RunFloats(interpreter.main(), {1, 2, 3}), SumsOfOneTwoThree());
  EXPECT_TRUE(interpreter.main().fell_back());
  EXPECT_EQ(PlanOf(interpreter), "0 1 2");
  EXPECT_EQ(interpreter.delegate_failures(),
            std::vector<std::string>{"delegate 'mock' on nodes [0, 1, 2]: injected"});
  EXPECT_EQ(mock->live_kernels, 0);

  // It is for good, and lands on the compiler's kernels.
  interpreter.SetProfiling(true);
  EXPECT_EQ(RunFloats(interpreter.main(), Floats(64, 1))[2], Floats(64, 4));
  EXPECT_FALSE(interpreter.main().fell_back());
  EXPECT_EQ(mock->runs, 1);
  ASSERT_FALSE(interpreter.profile().empty());
  for (const StepProfile& step : interpreter.profile()) EXPECT_FALSE(step.reference) << step.label;
}

TEST(Fallback, FromSeveralDelegates) {
  const auto first = std::make_shared<MockDelegate>();
  first->label = "first";
  first->is_static = false;
  first->wants = [](int32_t, int32_t node) { return node == 0; };
  const auto second = std::make_shared<MockDelegate>();
  second->failing_run = 1;
  Interpreter interpreter = WithFallback(ThreeAdds(), {first, second});
  EXPECT_EQ(PlanOf(interpreter), "first[0] mock[1,2]");
  EXPECT_EQ(RunFloats(interpreter.main(), {1, 2, 3}), SumsOfOneTwoThree());
  EXPECT_TRUE(interpreter.main().fell_back());
  EXPECT_EQ(PlanOf(interpreter), "0 1 2");
}

TEST(Fallback, FromADelegateThatReadsFloat16) {
  for (const bool takes_mul : {true, false}) {
    const auto mock = std::make_shared<MockDelegate>();
    mock->keeps_float16 = true;
    mock->wants = [&](int32_t, int32_t node) { return takes_mul || node != 5; };
    mock->failing_run = takes_mul ? 2 : 3;
    Interpreter interpreter = WithFallback(Float16Chain(), {mock});
    EXPECT_EQ(PlanOf(interpreter), takes_mul ? "mock[1,3,5,7]" : "mock[1,3] 4 5 mock[7]");
    const Partition& partition = mock->partitions[0];
    EXPECT_EQ(partition.subgraph->tensors[partition.inputs[1]].tensor.type, DType::kFloat16);
    for (int run = 0; run < 3; ++run) {
      EXPECT_EQ(RunFloats(interpreter.main(), {3})[0], Floats{16});
      EXPECT_EQ(interpreter.main().fell_back(), run == 1);
    }
    EXPECT_EQ(PlanOf(interpreter), "0 1 2 3 4 5 6 7");
  }
}

// A signature with a variable tensor, a resource variable and a loop, split among 4 partitions.
class Injection : public BackendTest {
 protected:
  void SetUp() override {
    main_.Output(main_.In());
    Net init = builder_.AddSubgraph();
    init.Assign(init.Handle("count"), init.Const(0));
    const auto count = [](Net& net) {
      const int32_t handle = net.Handle("count");
      net.Assign(handle, net.Apply(OpCode::kSub, {net.ReadVariable(handle), net.Const(-1)}));
    };
    Net step = builder_.AddSubgraph();
    const int32_t x = step.Input(DType::kInt32, {2}, "x");
    const int32_t zero = step.Const(0);
    step.AddNode(OpCode::kCallOnce, {}, {}, CallOnceOptions{init.index()});
    count(step);
    const int32_t total =
        step.Custom("accumulate", {step.Variable(DType::kInt32, {1}), step.Const(3)});
    const Ids looped = While(step, {zero, step.Add(x, total)}, 2, [&](Net& net, const Ids& values) {
      count(net);
      return Ids{net.Plus(values[0], 1), net.Add(values[1], values[1])};
    });
    step.Output(step.Add(looped[1], step.Apply(OpCode::kSub, {step.Add(looped[1], x), x})), "y");
    step.AddSignature("step");
  }

  // The outputs and states of some runs with a resize among them, or the first failure.
  struct History {
    std::vector<Arrays> outputs;
    std::vector<std::vector<std::byte>> states;
    int fallbacks = 0;
    std::vector<std::string> failures;
  };
  History Record(DelegationOptions options) {
    Interpreter interpreter =
        Create({.operators = {&kAccumulate}, .delegation = std::move(options)});
    Runner& runner = *Unwrap(interpreter.signature("step"));
    History history;
    for (const Array& x : {Vector({1, 2}), Vector({3, 4}), Vector({5, 6, 7}), Vector({8, 9, 0})}) {
      history.outputs.push_back(Run(runner, {x}));
      history.states.push_back(Unwrap(interpreter.SaveState()));
      history.fallbacks += runner.fell_back() ? 1 : 0;
    }
    history.failures = interpreter.delegate_failures();
    return history;
  }
};
INSTANTIATE_TEST_SUITE_P(, Injection, testing::Values(Backend::kCpu, Backend::kReference));

TEST_P(Injection, AFailureAtAnyCallLeavesNoTrace) {
  using M = MockDelegate;
  const History plain = Record({});
  for (const bool is_static : {true, false}) {
    const auto counted = std::make_shared<M>();
    counted->is_static = is_static;
    ASSERT_EQ(Record({.delegates = {counted}}).outputs, plain.outputs);
    ASSERT_EQ(counted->runs, 4 * (1 + 3 + 2));
    for (const auto& [failing, count] : {std::pair{&M::failing_claim, &M::claims},
                                         {&M::failing_compile, &M::compiles},
                                         {&M::failing_prepare, &M::prepares},
                                         {&M::failing_run, &M::runs}}) {
      for (int call = 1; call <= (*counted).*count; ++call) {
        const auto faulty = [&] {
          auto mock = std::make_shared<M>();
          mock->is_static = is_static;
          (*mock).*failing = call;
          return mock;
        };
        const auto mock = faulty();
        const History history = Record({.delegates = {mock}, .fallback = true});
        EXPECT_EQ(history.outputs, plain.outputs) << call;
        EXPECT_EQ(history.states, plain.states) << call;
        EXPECT_EQ(history.failures.size(), 1) << call;
        EXPECT_EQ(history.fallbacks, count == &M::runs ? 1 : 0) << call;
        // Only a failed run takes the other partitions with it.
        EXPECT_TRUE(count == &M::runs ? mock->runs == call : mock->runs >= 12) << call;
        EXPECT_ANY_THROW(Record({.delegates = {faulty()}})) << call;
      }
    }
  }
}

TEST_P(Injection, TheCheckHandsBackOnlyThePartitionThatIsWrong) {
  const History plain = Record({});
  auto mock = std::make_shared<MockDelegate>();
  mock->is_static = false;
  EXPECT_TRUE(Record({.delegates = {mock}, .check = true}).failures.empty());
  mock->runs = 0;
  mock->wrong_run = 1;
  const History history = Record({.delegates = {mock}, .check = true});
  EXPECT_EQ(history.outputs, plain.outputs);
  EXPECT_EQ(history.states, plain.states);
  ASSERT_EQ(history.failures.size(), 1);
  EXPECT_TRUE(Mentions(history.failures[0], "subgraph 2, delegate 'mock' on nodes [5, 6]: tensor"));
  EXPECT_EQ(mock->runs, 1 + 4 * (3 + 2));
}

TEST_P(Injection, ACancelledRunIsNotRetried) {
  const auto mock = std::make_shared<MockDelegate>();
  Interpreter interpreter =
      Create({.operators = {&kAccumulate}, .delegation = {.delegates = {mock}, .fallback = true}});
  Runner& runner = *Unwrap(interpreter.signature("step"));
  mock->failing_run = 1;
  mock->before_run = [&] { interpreter.Cancel(); };
  EXPECT_TRUE(Mentions(FailureOf(runner, {Vector({1, 2})}), "cancelled"));
  EXPECT_TRUE(interpreter.delegate_failures().empty());
  EXPECT_EQ(mock->live_kernels, 4);
}

}  // namespace
}  // namespace darter::test
