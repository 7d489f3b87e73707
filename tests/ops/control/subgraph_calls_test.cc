#include <set>

#include "darter/packed_views.h"
#include "runtime/fixture.h"

namespace darter::test {
namespace {

ON_BOTH_BACKENDS(Calls);

Arrays Ones(std::initializer_list<int32_t> values) {
  Arrays arrays;
  for (const int32_t value : values) arrays.push_back(Vector({value}));
  return arrays;
}

Ids Triangular(Net& n, const Ids& v) {
  const int32_t next = n.Plus(v[0], 1);
  return {next, n.Add(v[1], next)};
}

Ids Deep(Net& n, const Ids& v) {
  return {n.Plus(v[0], 1), n.Plus(n.Plus(n.Add(n.Plus(v[1], 1), n.Plus(v[0], -1)), 1), 1)};
}

Array Padded(const Array& array, int before, int after) {
  std::vector<int32_t> values(before + array.values.size() + after);
  std::ranges::copy(array.values, values.begin() + before);
  return Vector(values);
}

struct Loop {
  const char* name;
  int32_t limit;
  Body body;
  Arrays start;
  Arrays end;
  Arrays after_one_step;
};

std::vector<Loop> Loops() {
  std::vector<Loop> loops = {
      {"counter only", 3, [](Net& n, const Ids& v) { return Ids{n.Plus(v[0], 1)}; }, Ones({1}),
       Ones({4}), Ones({2})},
      {"an input is the same output", 3,
       [](Net& n, const Ids& v) { return Ids{n.Plus(v[0], 1), n.Add(v[1], v[2]), v[2]}; },
       Ones({1, 1, 1}), Ones({4, 4, 1}), Ones({2, 2, 1})},
      {"an input is another output", 3,
       [](Net& n, const Ids& v) { return Ids{v[1], n.Add(v[0], v[1])}; }, Ones({1, 2}),
       Ones({5, 8}), Ones({2, 3})},
      {"inputs trade places",
       3,
       [](Net& n, const Ids& v) { return Ids{n.Plus(v[0], 1), v[2], v[1]}; },
       {Vector({1}), Vector({7}), Vector({8, 9})},
       {Vector({4}), Vector({8, 9}), Vector({7})},
       {Vector({2}), Vector({8, 9}), Vector({7})}},
      {"a constant is an output, and the condition grows",
       11,
       [](Net& n, const Ids& v) { return Ids{n.Add(v[0], v[1]), n.Tile(v[0], v[2]), n.Const(1)}; },
       Ones({1, 2, 3}),
       {Filled(3, 18), Filled(3, 11), Vector({1})},
       {Vector({3}), Filled(3, 1), Vector({1})}},
      {"static and dynamic values",
       3,
       [](Net& n, const Ids& v) {
         return Ids{n.Plus(v[0], 1), n.Plus(v[1], 2), n.Tile(v[2], v[0]),
                    n.Plus(n.Tile(v[3], v[0]), 1), n.Const(1)};
       },
       Ones({2, 1, 2, 2, 1}),
       {Vector({4}), Vector({5}), Filled(6, 2), Filled(6, 4), Vector({1})},
       {Vector({3}), Vector({3}), Filled(2, 2), Filled(2, 3), Vector({1})}},
      {"an input is read after a dynamic node",
       2,
       [](Net& n, const Ids& v) {
         const int32_t tiled = n.Tile(v[2], v[0]);
         return Ids{n.Plus(v[0], 1), n.Add(n.Plus(tiled, 1), v[1]), tiled};
       },
       Ones({2, 1, 2}),
       {Vector({3}), Filled(2, 4), Filled(2, 2)},
       {Vector({3}), Filled(2, 4), Filled(2, 2)}},
      {"a large value is updated in place",
       60'000,
       [](Net& n, const Ids& v) {
         const int32_t sum = n.Apply(OpCode::kSum, {v[1], n.Const(0)}, ReducerOptions{true});
         return Ids{sum, n.Plus(n.Plus(n.Add(v[1], v[0]), 2), 2)};
       },
       {Vector({1}), Filled(10'000, 1)},
       {Vector({100'100'000}), Filled(10'000, 70'014)},
       {Vector({10'000}), Filled(10'000, 6)}},
      {"a value grows",
       4,
       [](Net& n, const Ids& v) { return Ids{n.Plus(v[0], 1), n.Pad(v[1], 1, 2)}; },
       {Vector({1}), Vector({5, 7})},
       {Vector({5}), Padded(Vector({5, 7}), 4, 8)},
       {Vector({2}), Vector({0, 5, 7, 0, 0})}},
      {"a value grows past the stages that are cached",
       40,
       [](Net& n, const Ids& v) {
         const int32_t shape = n.Apply(OpCode::kShape, {v[1]}, ShapeOptions{DType::kInt32});
         return Ids{n.Plus(v[0], 1), n.Pad(v[1], 1, 0), shape, n.Add(v[3], v[2])};
       },
       Ones({1, 9, 0, 0}),
       {Vector({41}), Padded(Vector({9}), 40, 0), Vector({40}), Vector({39 * 20})},
       {Vector({2}), Vector({0, 9}), Vector({1}), Vector({0})}},
      {"a large value grows",
       3,
       [](Net& n, const Ids& v) { return Ids{n.Plus(v[0], 1), n.Pad(v[1], 1, 2)}; },
       {Vector({1}), Filled(1'000'000, 1)},
       {Vector({4}), Padded(Filled(1'000'000, 1), 3, 6)},
       {Vector({2}), Padded(Filled(1'000'000, 1), 1, 2)}},
      {"two outputs are padded from one",
       3,
       [](Net& n, const Ids& v) {
         const int32_t sum = n.Add(n.Pad(v[2], 1, 2), n.Plus(v[1], 2));
         return Ids{n.Plus(v[0], 4), sum, n.Pad(sum, 1, 2)};
       },
       {Vector({1}), Vector({2}), Vector({5, 6})},
       {Vector({5}), Vector({4, 9, 10, 4, 4}), Vector({0, 4, 9, 10, 4, 4, 0, 0})},
       {Vector({5}), Vector({4, 9, 10, 4, 4}), Vector({0, 4, 9, 10, 4, 4, 0, 0})}},
      {"a dynamic body never runs",
       0,
       [](Net& n, const Ids& v) { return Ids{n.Plus(v[0], 1), n.Tile(v[1], v[0])}; },
       {Vector({2}), Vector({1, 2, 3})},
       {Vector({2}), Vector({1, 2, 3})},
       {Vector({3}), Vector({1, 2, 3, 1, 2, 3})}},
      {"a dynamic value beside large ones",
       3,
       [](Net& n, const Ids& v) {
         return Ids{n.Plus(v[0], 1), n.Plus(n.Tile(v[1], v[0]), 1), n.Plus(v[2], 1), v[3]};
       },
       {Vector({1}), Vector({1, 2, 3}), Filled(1'000'000, 0), Filled(1'000'000, 5)},
       {Vector({4}), Vector({4, 5, 6, 4, 5, 6, 4, 5, 6, 4, 5, 6, 4, 5, 6, 4, 5, 6}),
        Filled(1'000'000, 3), Filled(1'000'000, 5)},
       {Vector({2}), Vector({2, 3, 4}), Filled(1'000'000, 1), Filled(1'000'000, 5)}},
      {"outputs come from one intermediate", 0,
       [](Net& n, const Ids& v) {
         const int32_t shared = n.Add(n.Add(v[1], v[2]), n.Add(v[3], v[4]));
         const int32_t twice = n.Plus(shared, 3);
         return Ids{n.Plus(v[0], 1), n.Plus(shared, 1), n.Plus(shared, 2), twice, twice};
       },
       Ones({0, 1, 2, 3, 4}), Ones({1, 11, 12, 13, 13}), Ones({1, 11, 12, 13, 13})},
      {"one value in two places is then changed in one", 2,
       [](Net& n, const Ids& v) {
         const int32_t sum = n.Add(n.Plus(v[1], 100), v[2]);
         return Ids{n.Plus(v[0], 1), sum, sum};
       },
       Ones({1, 1, 2}), Ones({3, 306, 306}), Ones({2, 103, 103})},
      {"a range is empty at first",
       2,
       [](Net& n, const Ids& v) {
         const int32_t range =
             n.Apply(OpCode::kRange, {n.Const(Scalar(0)), n.Reshape(v[0], {}), n.Const(Scalar(1))});
         return Ids{n.Plus(v[0], 1), n.Apply(OpCode::kConcatenation, {v[1], range})};
       },
       Ones({0, 9}),
       {Vector({3}), Vector({9, 0, 0, 1})},
       Ones({1, 9})},
  };
  for (int32_t limit = 0; limit <= 6; ++limit) {
    loops.push_back({"triangular numbers", limit, Triangular, Ones({1, 1}),
                     Ones({limit + 1, (limit + 1) * (limit + 2) / 2}), Ones({2, 3})});
    loops.push_back({"a deep body", limit, Deep, Ones({0, 1}),
                     Ones({limit + 1, (limit + 2) * (limit + 3) / 2}), Ones({1, 3})});
  }
  return loops;
}

TEST_P(Calls, Loops) {
  for (const Loop& loop : Loops()) {
    SCOPED_TRACE(loop.name);
    builder_ = {};
    main_ = builder_.main();
    main_.Outputs(While(main_, main_.Inputs(loop.start.size()), loop.limit, loop.body));
    Interpreter interpreter = Create();
    for (int run = 0; run < 2; ++run) EXPECT_EQ(Run(interpreter.main(), loop.start), loop.end);
  }
}

TEST_P(Calls, LoopBodiesAsBothBranches) {
  for (const Loop& loop : Loops()) {
    SCOPED_TRACE(loop.name);
    builder_ = {};
    main_ = builder_.main();
    const Ids values = main_.Inputs(loop.start.size());
    Ids inputs = values;
    inputs.insert(inputs.begin(), main_.AtMost(main_.In(), 0));
    const int32_t body = Function(values.size(), loop.body);
    main_.Outputs(main_.Call(OpCode::kIf, inputs, values, IfOptions{body, body}));
    Interpreter interpreter = Create();
    for (const int32_t choice : {0, 1}) {
      Arrays start = loop.start;
      start.push_back(Vector({choice}));
      EXPECT_EQ(Run(interpreter.main(), start), loop.after_one_step);
    }
  }
}

TEST_P(Calls, ALoopWithNoInputs) {
  const Ids results = While(main_, {main_.Const(0), main_.Const(0)}, 15, [](Net& n, const Ids& v) {
    return Ids{n.Plus(v[0], 1), n.Add(v[1], v[0])};
  });
  main_.Output(results[1]);
  Interpreter interpreter = Create();
  for (int run = 0; run < 2; ++run) EXPECT_EQ(Run(interpreter.main(), {}), Ones({120}));
}

TEST_P(Calls, NestedLoopsInTheStablehloForm) {
  const int32_t condition =
      Function(2, [](Net& n, const Ids& v) { return Ids{n.AtMost(v[0], 3)}; });
  const int32_t body = Function(
      2, [&](Net& n, const Ids& v) { return Ids{n.Plus(v[0], 1), While(n, v, 3, Triangular)[1]}; });
  const Ids values = main_.Inputs(2);
  main_.Outputs(
      main_.Call(OpCode::kStablehloWhile, values, values, StablehloWhileOptions{condition, body}));
  EXPECT_EQ(Run(Create().main(), Ones({1, 0})), Ones({4, (2 + 3 + 4) + (3 + 4) + 4}));
}

TEST_P(Calls, UnreadOutputsOfALoopCanBeKept) {
  const Ids results = While(main_, main_.Inputs(3), 3, [](Net& n, const Ids& v) {
    return Ids{n.Plus(v[0], 1), n.Add(v[1], v[2]), v[2]};
  });
  main_.Outputs({results[0], results[1]});
  for (const bool keep : {false, true}) {
    Interpreter interpreter = Create({.keep_all_tensors = keep});
    EXPECT_EQ(Run(interpreter.main(), Ones({1, 2, 2})), Ones({4, 8}));
    EXPECT_EQ(Run(interpreter.main(), {Vector({1}), Vector({2}), Filled(2, 2)}),
              (Arrays{Vector({4}), Filled(2, 8)}));
    if (keep) {
      EXPECT_EQ(ArrayOf(*Unwrap(interpreter.main().Read(results[2]))), Filled(2, 2));
    }
  }
}

TEST_P(Calls, LoopValuesAreHandedOverWithNoCopy) {
  main_.Outputs(While(main_, main_.Inputs(3), 6, [](Net& n, const Ids& v) {
    const int32_t cache = n.Update(n.Update(v[1], v[0], v[0]), v[0], n.Plus(v[0], 10));
    n.Probe(cache);
    n.Probe(v[2]);
    return Ids{n.Plus(v[0], 1), cache, v[2]};
  }));
  Interpreter interpreter = Create();
  Array expected = Filled(1'000'000, 0);
  const Arrays results = Run(interpreter.main(), {Vector({1}), expected, expected});
  for (int i = 1; i <= 6; ++i) expected.values[i] = expected.values[i + 10] = i;
  EXPECT_EQ(results[1], expected);
  ASSERT_EQ(probed.size(), 12U);
  EXPECT_EQ(std::set(probed.begin(), probed.end()).size(), 2U);
  EXPECT_EQ(probed[1], interpreter.main().input(2).data);
  EXPECT_LT(interpreter.arena_bytes(), 4'500'000U);
}

TEST_P(Calls, ALargeValueThatChangesInEachStepHasAtMostTwoPlaces) {
  main_.Outputs(While(main_, main_.Inputs(2), 6, Triangular));
  Interpreter interpreter = Create();
  EXPECT_EQ(Run(interpreter.main(), {Vector({1}), Filled(1'000'000, 1)})[1], Filled(1'000'000, 28));
  EXPECT_LT(interpreter.arena_bytes(), 9'000'000U);
}

TEST_P(Calls, ACustomOperatorWritesALoopValue) {
  static constexpr Operator kIncrement = {.custom_name = "FlexIncrement",
                                          .traits = {OpTrait::kSizedInEval},
                                          .prepare = [](OpContext&) { return Status(); },
                                          .eval =
                                              [](OpContext& node) {
                                                Check(node.SetShape(0, node.input(0).shape));
                                                std::ranges::transform(
                                                    node.input(0).flat<int32_t>(),
                                                    node.output(0).flat<int32_t>().begin(),
                                                    [](int32_t value) { return value + 1; });
                                                return Status();
                                              }};
  main_.Outputs(While(main_, main_.Inputs(2), 3, [](Net& n, const Ids& v) {
    return Ids{n.Plus(v[0], 1), n.Custom("FlexIncrement", {v[1]})};
  }));
  EXPECT_EQ(Run(Create({.operators = {&kIncrement}}).main(), {Vector({1}), Vector({2, 3})}),
            (Arrays{Vector({4}), Vector({5, 6})}));
}

TEST_P(Calls, StringsInALoop) {
  const int32_t text = main_.Strings({}, {"A"});
  main_.Outputs(While(main_, {main_.Const(1), text, text}, 3, [](Net& n, const Ids& v) {
    const int32_t next = n.Plus(v[0], 1);
    return Ids{next, v[1], n.Typed(DType::kString, OpCode::kFill, {next, v[1]})};
  }));
  Interpreter interpreter = Create();
  Runner& runner = interpreter.main();
  Check(runner.Allocate());
  for (int run = 0; run < 2; ++run) {
    Check(runner.Invoke());
    EXPECT_EQ(ArrayOf(runner.output(0)), Vector({4}));
    EXPECT_EQ(runner.output(1).shape, Shape());
    EXPECT_EQ(StringsView(runner.output(1))[0], "A");
    ASSERT_EQ(runner.output(2).shape, Shape{4});
    for (int i = 0; i < 4; ++i) EXPECT_EQ(StringsView(runner.output(2))[i], "A");
  }
}

TEST_P(Calls, IfPicksABranch) {
  const int32_t add = Function(2, [](Net& n, const Ids& v) { return Ids{n.Add(v[0], v[1])}; });
  const int32_t mul = Function(2, [](Net& n, const Ids& v) { return Ids{n.Mul(v[0], v[1])}; });
  const Ids in = main_.Inputs(3);
  main_.Outputs(main_.Call(OpCode::kIf, {main_.AtMost(in[0], 0), in[1], in[2]}, {in[1]},
                           IfOptions{add, mul}));
  Interpreter interpreter = Create();
  Runner& runner = interpreter.main();
  const Array row = {{1, 2}, {1, 2}};
  EXPECT_EQ(Run(runner, {Vector({0}), Vector({5, 7}), row})[0], (Array{{1, 2}, {6, 9}}));
  EXPECT_EQ(Run(runner, {Vector({1}), Vector({5, 7}), row})[0], (Array{{1, 2}, {5, 14}}));
  for (const int32_t value : {3, 4}) {
    EXPECT_EQ(Run(runner, {Vector({0}), Filled(100'000, value), Vector({1})})[0],
              Filled(100'000, value + 1));
  }
}

TEST_P(Calls, StaticControlFlowHasItsShapesBeforeARun) {
  const int32_t pad = Function(1, [](Net& n, const Ids& v) { return Ids{n.Pad(v[0], 1, 2)}; });
  const Ids looped = While(main_, {main_.In(), main_.In({7})}, 3, Triangular);
  const Ids padded = main_.Call(OpCode::kIf, {main_.AtMost(looped[0], 0), looped[1]}, {looped[1]},
                                IfOptions{pad, pad});
  main_.Output(main_.Plus(padded[0], 1));
  Interpreter interpreter = Create();
  Check(interpreter.main().Allocate());
  const Tensor before = interpreter.main().output(0);
  EXPECT_EQ(before.shape, Shape{10});
  Check(interpreter.main().Invoke());
  EXPECT_EQ(interpreter.main().output(0).data, before.data);
}

TEST_P(Calls, CaseWithBranchesOfOtherShapes) {
  const int32_t branches[] = {
      Function(1, [](Net& n, const Ids& v) { return Ids{n.Plus(v[0], 1)}; }),
      Function(1, [](Net& n, const Ids& v) { return Ids{n.Pad(v[0], 1, 2)}; }),
      Function(1, [](Net& n, const Ids& v) { return Ids{n.Reshape(v[0], {3})}; }),
      Function(1, [](Net&, const Ids& v) { return v; })};
  const Ids in = main_.Inputs(2);
  const Ids picked =
      main_.Call(OpCode::kStablehloCase, in, {in[1]}, StablehloCaseOptions{branches});
  main_.Output(main_.Mul(picked[0], main_.Const(2)));
  Interpreter interpreter = Create();
  const auto pick = [&](int32_t index) {
    return Run(interpreter.main(), {Vector({index}), Vector({5, 7})})[0];
  };
  EXPECT_EQ(pick(0), Vector({12, 16}));
  EXPECT_EQ(pick(1), Vector({0, 10, 14, 0, 0}));
  EXPECT_TRUE(Mentions(FailureOf(interpreter.main(), {Vector({2}), Vector({5, 7})}),
                       "node 0 (STABLEHLO_CASE): subgraph 3, node 0 (RESHAPE): "));
  for (const int32_t index : {3, 4, -1}) EXPECT_EQ(pick(index), Vector({10, 14}));
}

TEST_P(Calls, CompositesAreInlinedWhereverTheyAreUsed) {
  const int32_t add = Function(2, [](Net& n, const Ids& v) { return Ids{n.Add(v[0], v[1])}; });
  const auto call = [](Net& n, int32_t subgraph, const Ids& inputs, size_t outputs) {
    return n.Call(OpCode::kStablehloComposite, inputs, Ids(outputs, inputs[0]),
                  StablehloCompositeOptions{.decomposition_subgraph = subgraph});
  };
  const int32_t nested = Function(2, [&](Net& n, const Ids& v) {
    const int32_t sum = call(n, add, v, 1)[0];
    const int32_t twice = call(n, add, {sum, sum}, 1)[0];
    return Ids{twice, twice, v[1], n.Const(7)};
  });
  const Ids in = main_.Inputs(2);
  main_.Outputs(call(main_, add, in, 1));
  main_.Outputs(call(main_, nested, in, 4));
  Interpreter interpreter = Create();
  interpreter.SetProfiling(true);
  EXPECT_EQ(Run(interpreter.main(), Ones({1, 2})), Ones({3, 6, 6, 2, 7}));
  EXPECT_EQ(
      Run(interpreter.main(), {Vector({1, 2}), Vector({7, 8})}),
      (Arrays{Vector({8, 10}), Vector({16, 20}), Vector({16, 20}), Vector({7, 8}), Vector({7})}));
  for (const StepProfile& step : interpreter.profile()) EXPECT_EQ(step.subgraph, 0);
  EXPECT_TRUE(Mentions(FailureOf(interpreter.main(), {Filled(2, 0), Filled(3, 0)}),
                       "node 0 (STABLEHLO_COMPOSITE): subgraph 1, node 0 (ADD): "));
}

TEST_P(Calls, AllocatingAgainKeepsTheInputsOfAComposite) {
  const int32_t add = Function(2, [](Net& n, const Ids& v) { return Ids{n.Add(v[0], v[1])}; });
  const Ids in = main_.Inputs(2);
  main_.Outputs(main_.Call(OpCode::kStablehloComposite, in, {in[0]},
                           StablehloCompositeOptions{.decomposition_subgraph = add}));
  Interpreter interpreter = Create();
  const Arrays sums = {{{2, 3}, {8, 10, 12, 14, 16, 18}}};
  EXPECT_EQ(
      Run(interpreter.main(), {{{2, 3}, {1, 2, 3, 4, 5, 6}}, {{2, 3}, {7, 8, 9, 10, 11, 12}}}),
      sums);
  EXPECT_EQ(Run(interpreter.main(), {}), sums);
}

TEST_P(Calls, CompositesThatWouldInlineWithoutBoundAreCalled) {
  int32_t body = Function(1, [](Net& n, const Ids& v) { return Ids{n.Plus(v[0], 1)}; });
  const auto call = [&](Net& n, const Ids& v) {
    return n.Call(OpCode::kStablehloComposite, v, v,
                  StablehloCompositeOptions{.decomposition_subgraph = body});
  };
  for (int depth = 0; depth < 10; ++depth) {
    body = Function(1, [&](Net& n, const Ids& v) { return call(n, call(n, v)); });
  }
  main_.Outputs(call(main_, main_.Inputs(1)));
  Interpreter interpreter = Create();
  interpreter.SetProfiling(true);
  EXPECT_EQ(Run(interpreter.main(), Ones({0})), Ones({1024}));
  EXPECT_TRUE(std::ranges::any_of(interpreter.profile(),
                                  [](const StepProfile& step) { return step.subgraph != 0; }));
}

TEST_P(Calls, MismatchedSubgraphsAreRefused) {
  const int32_t same = Function(1, [](Net&, const Ids& v) { return v; });
  const int32_t pair = Function(2, [](Net&, const Ids& v) { return v; });
  const int32_t test = Function(1, [](Net& n, const Ids& v) { return Ids{n.AtMost(v[0], 0)}; });
  const auto failure = [&](OpCode code, const Options& options) {
    Net net = builder_.AddSubgraph();
    const Ids in = net.Inputs(1);
    net.Outputs(net.Call(code, in, in, options));
    return FailureOf(*Unwrap(Create().subgraph(net.index())), Ones({0}));
  };
  EXPECT_TRUE(Mentions(failure(OpCode::kWhile, WhileOptions{same, same}), "must give one bool"));
  EXPECT_TRUE(Mentions(failure(OpCode::kWhile, WhileOptions{test, pair}), "takes 2 inputs, not 1"));
  EXPECT_TRUE(Mentions(failure(OpCode::kWhile, WhileOptions{test, test}), "gives bool"));
  EXPECT_TRUE(Mentions(failure(OpCode::kIf, IfOptions{same, same}), "must be bool, not int32"));
  EXPECT_TRUE(Mentions(failure(OpCode::kStablehloCase, {}), "at least one branch"));
  EXPECT_TRUE(Mentions(failure(OpCode::kStablehloComposite,
                               StablehloCompositeOptions{.decomposition_subgraph = pair}),
                       "takes 2 inputs, not 1"));
}

}  // namespace
}  // namespace darter::test
