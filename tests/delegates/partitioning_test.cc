#include <random>

#include "delegates/mock_delegate.h"

namespace darter::test {
namespace {

class Partitioning : public BackendTest {
 protected:
  Interpreter Delegated(DelegationOptions options = {}) {
    options.delegates.insert(options.delegates.begin(), mock_);
    return Create({.delegation = std::move(options)});
  }
  int32_t Sub(int32_t a, int32_t b) { return main_.Apply(OpCode::kSub, {a, b}); }

  // Runs of 1, 3 and 2 ADDs, with a SUB between.
  void BuildRuns() {
    const int32_t x = main_.In({2});
    int32_t y = x;
    for (const char step : std::string_view("+-+++-++"))
      y = step == '+' ? main_.Add(y, x) : Sub(y, x);
    main_.Output(y);
  }

  std::shared_ptr<MockDelegate> mock_ = std::make_shared<MockDelegate>();
};
INSTANTIATE_TEST_SUITE_P(, Partitioning, testing::Values(Backend::kCpu));

TEST_P(Partitioning, GathersIndependentNodes) {
  const int32_t x = main_.In({2});
  const int32_t seven = main_.Const(7);
  const int32_t a = main_.Add(x, seven);
  const int32_t b = Sub(x, seven);
  const int32_t c = main_.Mul(a, a);
  main_.Output(Sub(b, c));
  Interpreter interpreter = Delegated();
  EXPECT_EQ(PlanOf(interpreter), "mock[0,2] 1 3");
  EXPECT_EQ(ReasonFor(interpreter, 1), "mock: it only adds and multiplies");
  EXPECT_EQ(mock_->partitions[0].inputs, (Ids{x, seven}));
  EXPECT_EQ(mock_->partitions[0].outputs, Ids{c});
  EXPECT_EQ(Run(interpreter.main(), {Vector({1, 2})}), Arrays{Vector({-70, -86})});
  EXPECT_TRUE(Mentions(interpreter.main().Read(a).status().message(), "intermediate"));

  Interpreter keeping = Create({.keep_tensors = {a}, .delegation = {.delegates = {mock_}}});
  Run(keeping.main(), {Vector({1, 2})});
  EXPECT_EQ(ArrayOf(*Unwrap(keeping.main().Read(a))), Vector({8, 9}));
}

TEST_P(Partitioning, KeepsSideEffectsInOrder) {
  const int32_t x = main_.In();
  const int32_t total = main_.Variable(DType::kInt32, {1});
  main_.Output(main_.Custom("accumulate", {total, x}));
  main_.Output(Sub(total, x));
  main_.Output(main_.Custom("accumulate", {total, x}));
  main_.Assign(main_.Handle("v"), x);
  Interpreter interpreter = Create({.operators = {&kAccumulate}, .delegation = {{mock_}}});
  EXPECT_EQ(PlanOf(interpreter), "mock[0] 1 mock[2] 3 4");
  EXPECT_EQ(ReasonFor(interpreter, 4), "mock: its state stays with the interpreter");
  EXPECT_EQ(Run(interpreter.main(), {Vector({5})}),
            (Arrays{Vector({5}), Vector({0}), Vector({10})}));
}

TEST_P(Partitioning, HonoursLimitsAndExclusions) {
  BuildRuns();
  const struct {
    DelegationOptions options;
    const char* plan;
    int32_t node;
    const char* reason;
  } cases[] = {
      {{}, "mock[0] 1 mock[2,3,4] 5 mock[6,7]", 1, "only adds"},
      {{.min_partition_nodes = 2}, "0 1 mock[2,3,4] 5 mock[6,7]", 0, "smaller than the minimum"},
      {{.max_partitions = 1}, "0 1 mock[2,3,4] 5 6 7", 6, "not among the largest"},
      {{.excluded_nodes = {{0, 3}}}, "mock[0] 1 mock[2] 3 mock[4] 5 mock[6,7]", 3, "excluded"},
  };
  for (const auto& [options, plan, node, reason] : cases) {
    Interpreter interpreter = Delegated(options);
    EXPECT_EQ(PlanOf(interpreter), plan);
    EXPECT_TRUE(Mentions(ReasonFor(interpreter, node), reason));
    EXPECT_EQ(Run(interpreter.main(), {Vector({1, 2})}), Arrays{Vector({5, 10})});
  }
  EXPECT_ANY_THROW(Delegated({.min_partition_nodes = 0}));
  EXPECT_ANY_THROW(Delegated({.excluded_nodes = {{0, 8}}}));
  EXPECT_ANY_THROW(Delegated({.delegates = {nullptr}}));
}

TEST_P(Partitioning, RunsWhatTheCpuCannotWhateverTheLimits) {
  const int32_t x = main_.In();
  const int32_t y = main_.Value(DType::kInt32, {1});
  main_.AddNode({.custom_name = "accelerator only", .inputs = Ids{x, x}, .outputs = Ids{y}});
  main_.Output(y);
  Interpreter interpreter = Delegated({.min_partition_nodes = 5});
  EXPECT_EQ(Run(interpreter.main(), {Vector({4})}), Arrays{Vector({8})});
  const auto excluded = Interpreter::Create(
      interpreter.model(), {.delegation = {.delegates = {mock_}, .excluded_nodes = {{0, 0}}}});
  EXPECT_TRUE(Mentions(excluded.status().message(), "accelerator only (custom); mock: it is excl"));
}

TEST_P(Partitioning, AppliesOnlyStaticDelegatesAgainAfterAResize) {
  BuildRuns();
  mock_->is_static = false;
  Interpreter dynamic = Delegated();
  EXPECT_EQ(Run(dynamic.main(), {Vector({1, 2, 3})}), Arrays{Vector({5, 10, 15})});
  EXPECT_EQ(mock_->claims, 1);

  mock_ = std::make_shared<MockDelegate>();
  Interpreter fixed = Delegated();
  const Tensor* const output = &fixed.main().output(0);
  Run(fixed.main(), {Vector({1, 2})});
  EXPECT_EQ(mock_->claims, 1);
  EXPECT_EQ(Run(fixed.main(), {Vector({1, 2, 3})}), Arrays{Vector({5, 10, 15})});
  EXPECT_EQ(mock_->claims, 2);
  EXPECT_EQ(mock_->live_kernels, 3);
  EXPECT_EQ(mock_->runs, 6);
  EXPECT_EQ(&fixed.main().output(0), output);
}

TEST_P(Partitioning, OffersAStaticDelegateOnlyKnownShapes) {
  const int32_t x = main_.In({2});
  const int32_t like_x = main_.Apply(
      OpCode::kReshape, {x, main_.Apply(OpCode::kShape, {x}, ShapeOptions{DType::kInt32})});
  const int32_t tiled = main_.Tile(main_.Add(like_x, x), main_.In());
  main_.Output(main_.Add(tiled, tiled));
  Interpreter interpreter = Delegated();
  EXPECT_EQ(PlanOf(interpreter), "0 1 mock[2] 3 4");
  EXPECT_EQ(ReasonFor(interpreter, 4), "mock: its shapes are not known before a run");
  EXPECT_EQ(Run(interpreter.main(), {Vector({1, 2}), Vector({2})}), Arrays{Vector({4, 8, 4, 8})});
}

TEST_P(Partitioning, OffersAStaticDelegateNoMalformedNode) {
  const int32_t x = main_.In({2});
  main_.AddNode(OpCode::kAdd, {x, x}, {});
  main_.Apply(OpCode::kAdd, {x});
  main_.Add(x, main_.In({3}));
  EXPECT_EQ(PlanOf(Delegated()), "0 1 2");
}

TEST_P(Partitioning, ReachesIntoLoops) {
  const Ids results = While(main_, {main_.In(), main_.In({2})}, 3, [](Net& net, const Ids& values) {
    return Ids{net.Plus(values[0], 1), net.Add(values[1], values[1])};
  });
  main_.Output(main_.Add(results[1], results[0]));
  Interpreter interpreter = Delegated();
  EXPECT_EQ(PlanOf(interpreter), "0 mock[1]");
  EXPECT_EQ(PlanOf(interpreter, 2), "mock[0,1]");
  EXPECT_EQ(Run(interpreter.main(), {Vector({1}), Vector({1, 2})}), Arrays{Vector({12, 20})});
  EXPECT_EQ(Run(interpreter.main(), {Vector({3}), Vector({1, 2, 3})}), Arrays{Vector({6, 8, 10})});
  EXPECT_EQ(mock_->runs, 4 + 2);
}

TEST_P(Partitioning, HandsBackAStaticPartitionWhoseShapesGrow) {
  main_.Outputs(While(main_, main_.Inputs(2), 2, [](Net& net, const Ids& values) {
    return Ids{net.Plus(values[0], 1), net.Pad(net.Add(values[1], values[1]), 0, 1)};
  }));
  Interpreter interpreter = Delegated();
  EXPECT_EQ(Run(interpreter.main(), {Vector({0}), Vector({1})})[1], Vector({8, 0, 0, 0}));
  EXPECT_EQ(mock_->runs, 1);
  EXPECT_TRUE(Mentions(ReasonFor(interpreter, 0, 2), "changed in a run"));
}

TEST_P(Partitioning, TakesACompositeWholeOrInParts) {
  const int32_t body =
      Function(2, [](Net& net, const Ids& in) { return Ids{net.Add(in[0], in[1])}; });
  const Ids inputs = {main_.In({2}), main_.In({2})};
  main_.Outputs(main_.Call(OpCode::kStablehloComposite, inputs, {inputs[0]},
                           StablehloCompositeOptions{.decomposition_subgraph = body}));
  const Arrays arguments = {Vector({1, 2}), Vector({10, 20})};
  Interpreter in_parts = Delegated();
  EXPECT_EQ(PlanOf(in_parts) + " " + PlanOf(in_parts, body), "0 mock[0]");
  EXPECT_EQ(Run(in_parts.main(), arguments), Arrays{Vector({11, 22})});
  EXPECT_EQ(mock_->runs, 1);

  mock_ = std::make_shared<MockDelegate>();
  mock_->label = "composer";
  mock_->failing_run = 2;
  Interpreter whole = Delegated({.fallback = true});
  EXPECT_EQ(PlanOf(whole) + " " + PlanOf(whole, body), "composer[0] 0");
  for (int run = 0; run < 3; ++run)
    EXPECT_EQ(Run(whole.main(), arguments), Arrays{Vector({11, 22})});
}

TEST_P(Partitioning, RandomClaimsOfStackedDelegatesChangeNoResult) {
  std::mt19937 random(5);
  for (int trial = 0; trial < 60; ++trial) {
    GraphBuilder builder;
    Net net = builder.main();
    const int32_t total = net.Variable(DType::kInt32, {2});
    Ids values = {net.In({2}), total};
    for (int node = 0; node < 12; ++node) {
      const int32_t a = values[random() % values.size()];
      const int32_t b = values[random() % values.size()];
      const unsigned kind = random() % 4;
      values.push_back(kind == 0 ? net.Custom("accumulate", {total, a})
                                 : net.Apply(kind == 1 ? OpCode::kSub : OpCode::kAdd, {a, b}));
      if (random() % 3 == 0 || node == 11) net.Output(values.back());
    }
    DelegationOptions options{.min_partition_nodes = 1 + trial % 2, .fallback = true};
    for (int i = 0; i < 2; ++i) {
      auto mock = std::make_shared<MockDelegate>();
      mock->is_static = random() % 2 == 0;
      mock->wants = [mask = random()](int32_t, int32_t node) { return (mask >> node & 1) != 0; };
      mock->failing_compile = static_cast<int>(random() % 6);
      mock->failing_run = static_cast<int>(random() % 12);
      options.delegates.push_back(mock);
    }
    const Model model = Unwrap(Model::FromGraph(builder.Build()));
    Interpreter plain = Unwrap(Interpreter::Create(model, {.operators = {&kAccumulate}}));
    Interpreter split =
        Unwrap(Interpreter::Create(model, {.operators = {&kAccumulate}, .delegation = options}));
    for (int run = 0; run < 3; ++run) {
      ASSERT_EQ(Run(split.main(), {Vector({1, -run})}), Run(plain.main(), {Vector({1, -run})}))
          << trial << ": " << PlanOf(split);
    }
    ASSERT_EQ(Unwrap(split.SaveState()), Unwrap(plain.SaveState())) << trial;
  }
}

}  // namespace
}  // namespace darter::test
