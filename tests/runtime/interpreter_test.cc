#include <atomic>
#include <numeric>
#include <thread>

#include "darter/packed_views.h"
#include "runtime/fixture.h"

namespace darter::test {
namespace {

ON_BOTH_BACKENDS(Running);

int prepares = 0;
int evals = 0;

constexpr Operator kCopy = {.custom_name = "copy",
                            .prepare =
                                [](OpContext& node) {
                                  ++prepares;
                                  return node.SetShape(0, node.input(0).shape);
                                },
                            .eval =
                                [](OpContext& node) {
                                  ++evals;
                                  std::ranges::copy(node.input(0).raw(),
                                                    node.output(0).raw().begin());
                                  return Status();
                                }};

int32_t ShapeOf(Net& net, int32_t x) {
  return net.Apply(OpCode::kShape, {x}, ShapeOptions{DType::kInt32});
}

TEST_P(Running, AllUnsupportedOperatorsAreListed) {
  const int32_t x = main_.In();
  main_.Custom("Second", {main_.Custom("First", {x})});
  main_.Apply(static_cast<OpCode>(5000), {x});
  While(main_, {x}, 0,
        [](Net& n, const Ids& v) { return Ids{n.Apply(OpCode::kStablehloSort, v)}; });
  const Result<Interpreter> interpreter =
      Interpreter::Create(Unwrap(Model::FromGraph(builder_.Build())), {.backend = GetParam()});
  EXPECT_EQ(interpreter.status().code(), StatusCode::kUnsupported);
  EXPECT_EQ(interpreter.status().message(),
            "the model uses unsupported operators: First (custom), STABLEHLO_SORT, "
            "Second (custom), builtin code 5000");
}

TEST_P(Running, ASignatureRunsWhateverTheOthersUse) {
  main_.Output(main_.Custom("Save", {main_.In()}));
  Net infer = builder_.AddSubgraph();
  infer.Output(infer.Plus(infer.In(), 1), "y");
  infer.AddSignature("infer");
  Interpreter interpreter = Create();
  EXPECT_EQ(Run(*Unwrap(interpreter.signature()), {Vector({1})})[0], Vector({2}));
  EXPECT_EQ(FailureOf(interpreter.main(), {}),
            "the model uses unsupported operators: Save (custom)");
}

TEST_P(Running, AUsersOperatorTakesTheBuiltinsPlace) {
  Operator copy = kCopy;
  copy.code = OpCode::kNeg;
  main_.Output(main_.Apply(OpCode::kNeg, {main_.Const(3)}));
  Interpreter builtin = Create();
  EXPECT_EQ(Run(builtin.main(), {})[0], Vector({-3}));
  Interpreter users =
      Unwrap(Interpreter::Create(builtin.model(), {.backend = GetParam(), .operators = {&copy}}));
  EXPECT_EQ(Run(users.main(), {})[0], Vector({3}));
}

TEST_P(Running, OperandsAreCheckedBeforePrepare) {
  const auto failure = [&](OpCode code, const auto& operands) {
    Net net = builder_.AddSubgraph();
    net.Output(net.Typed(DType::kInt32, code, operands(net, net.In())));
    return FailureOf(*Unwrap(Create().subgraph(net.index())), {Vector({1})});
  };
  EXPECT_EQ(failure(OpCode::kAdd, [](Net&, int32_t x) { return Ids{x}; }),
            "subgraph 1, node 0 (ADD): it needs 2 inputs, not 1");
  EXPECT_EQ(failure(OpCode::kAdd, [](Net&, int32_t x) { return Ids{x, kOmitted}; }),
            "subgraph 2, node 0 (ADD): input 1 may not be omitted");
  EXPECT_EQ(failure(OpCode::kAbs, [](Net& n, int32_t) { return Ids{n.Strings({}, {"a"})}; }),
            "subgraph 3, node 0 (ABS): type string is not supported for input 0");
}

TEST_P(Running, AnOperatorThatBreaksItsContractIsAnError) {
  main_.Output(main_.Custom("copy", {main_.In()}));
  const auto failure = [&](const Operator& op) {
    return FailureOf(Create({.operators = {&op}}).main(), {Vector({1})});
  };
  Operator op = kCopy;
  op.eval = [](OpContext& node) { return node.SetShape(0, {100}); };
  EXPECT_TRUE(Mentions(failure(op), "needs kSizedInEval"));
  op.eval = op.prepare = [](OpContext&) { return Status(); };
  EXPECT_TRUE(Mentions(failure(op), "prepare gave output 0 no shape"));
  op.traits = {OpTrait::kSizedInEval};
  EXPECT_TRUE(Mentions(failure(op), "eval gave output 0 no shape"));
}

TEST_P(Running, AFaultAtRunTimeNamesTheNodeAndIsNotTheEnd) {
  const Ids in = main_.Inputs(2);
  main_.Output(main_.Apply(OpCode::kGather, {main_.Plus(in[0], 1), in[1]}));
  Interpreter interpreter = Create();
  EXPECT_TRUE(
      Mentions(FailureOf(interpreter.main(), {Vector({1, 2}), Vector({2})}), "node 1 (GATHER): "));
  EXPECT_EQ(Run(interpreter.main(), {Vector({1, 2}), Vector({1})})[0], Vector({3}));
}

TEST_P(Running, ConstantsAndShapesAreFolded) {
  const int32_t x = main_.In();
  const int32_t count = main_.Custom("copy", {ShapeOf(main_, main_.Pad(x, 1, 0))});
  main_.Output(main_.Apply(OpCode::kFill, {count, main_.Const(Scalar(7))}));
  Interpreter interpreter = Create({.operators = {&kCopy}});
  evals = 0;
  for (const int32_t size : {1, 1, 3, 1, 3}) {
    EXPECT_EQ(Run(interpreter.main(), {Filled(size, 0)})[0], Filled(size + 1, 7));
  }
  EXPECT_EQ(evals, 2);
}

TEST_P(Running, FoldedWeightsAreSharedByShapesAndInterpreters) {
  const int32_t weights = main_.Apply(OpCode::kNeg, {main_.Const(Vector({1, 2}))});
  main_.Probe(weights);
  main_.Output(main_.Add(main_.In(), weights));
  Interpreter first = Create();
  EXPECT_EQ(Run(first.main(), {Vector({5})})[0], Vector({4, 3}));
  EXPECT_EQ(Run(first.main(), {Vector({5, 7})})[0], Vector({4, 5}));
  Interpreter second =
      Unwrap(Interpreter::Create(first.model(), {.backend = GetParam(), .operators = {&kProbe}}));
  EXPECT_EQ(Run(second.main(), {Vector({5})})[0], Vector({4, 3}));
  EXPECT_EQ(probed, std::vector(3, probed[0]));
}

TEST_P(Running, WhatFollowsADynamicNodeIsCompiledOncePerShape) {
  const int32_t x = main_.In({2});
  const int32_t sum = main_.Add(x, x);
  const int32_t filled = main_.Apply(OpCode::kFill, {main_.In(), main_.Const(Scalar(9))});
  main_.Output(main_.Custom(
      "copy", {main_.Apply(OpCode::kConcatenation, {sum, filled, ShapeOf(main_, sum)})}));
  Interpreter interpreter = Create({.operators = {&kCopy}});
  prepares = 0;
  for (int run = 0; run < 2; ++run) {
    EXPECT_EQ(Run(interpreter.main(), {Vector({1, 2}), Vector({2})})[0], Vector({2, 4, 9, 9, 2}));
    EXPECT_EQ(Run(interpreter.main(), {Vector({1, 2}), Vector({0})})[0], Vector({2, 4, 2}));
    EXPECT_EQ(Run(interpreter.main(), {Vector({3}), Vector({2})})[0], Vector({6, 9, 9, 1}));
  }
  EXPECT_EQ(prepares, 3);
}

TEST_P(Running, ALoopThatSplicesRowsIsCompiledOnce) {
  const Ids results = While(main_, main_.Inputs(2), 29, [](Net& n, const Ids& v) {
    const int32_t next = n.Plus(v[0], 1);
    const int32_t before = n.Apply(OpCode::kSlice, {v[1], n.Const(0), v[0]});
    const int32_t after = n.Apply(OpCode::kSlice, {v[1], next, n.Const(-1)});
    return Ids{next, n.Custom("copy", {n.Apply(OpCode::kConcatenation, {before, v[0], after})})};
  });
  main_.Output(results[1]);
  Array expected = Filled(30, 0);
  std::iota(expected.values.begin(), expected.values.end(), 0);
  prepares = 0;
  EXPECT_EQ(Run(Create({.operators = {&kCopy}}).main(), {Vector({0}), Filled(30, -1)})[0],
            expected);
  EXPECT_EQ(prepares, 1);
}

TEST_P(Running, EmptyAndPassedThroughTensors) {
  const int32_t x = main_.In({-1});
  const int32_t y = main_.Plus(x, 1);
  main_.Outputs({x, y, y, main_.Const(4)});
  Interpreter interpreter = Create();
  EXPECT_EQ(Run(interpreter.main(), {Vector({})}),
            (Arrays{Vector({}), Vector({}), Vector({}), Vector({4})}));
  EXPECT_EQ(Run(interpreter.main(), {Vector({1})}),
            (Arrays{Vector({1}), Vector({2}), Vector({2}), Vector({4})}));
}

TEST_P(Running, TheConstantThatPinsAShapeIsNamed) {
  const int32_t shape = main_.Const(Vector({1, 4}));
  main_.info(shape).name = "flatten/shape";
  main_.Output(main_.Apply(OpCode::kReshape, {main_.Plus(main_.In({1, 2, 2}), 1), shape}));
  Interpreter interpreter = Create();
  const std::string failure = FailureOf(interpreter.main(), {{{2, 2, 2}, Ids(8)}});
  EXPECT_TRUE(Mentions(failure, "node 1 (RESHAPE): "));
  EXPECT_TRUE(Mentions(failure, "constant tensor 0 ('flatten/shape') pins this shape"));
  EXPECT_EQ(Run(interpreter.main(), {{{1, 2, 2}, Ids(4)}})[0], (Array{{1, 4}, Ids(4, 1)}));
}

TEST_P(Running, IntermediatesAreReadableIfKept) {
  const int32_t hidden = main_.Plus(main_.In(), 1);
  const int32_t folded = main_.Plus(main_.Const(1), 1);
  main_.Output(main_.Mul(hidden, folded));
  EXPECT_TRUE(Mentions(Create().main().Read(hidden).status().message(), "told to keep it"));
  Interpreter interpreter = Create({.keep_tensors = {hidden, folded}});
  EXPECT_EQ(Run(interpreter.main(), {Vector({1, 2})})[0], Vector({4, 6}));
  EXPECT_EQ(ArrayOf(*Unwrap(interpreter.main().Read(hidden))), Vector({2, 3}));
  EXPECT_EQ(ArrayOf(*Unwrap(interpreter.main().Read(folded))), Vector({2}));
}

TEST_P(Running, MisuseIsAnError) {
  const int32_t x = main_.Input(DType::kInt32, {2}, "x");
  const int32_t y = main_.Plus(x, 1);
  main_.Output(y, "y");
  main_.AddSignature("one");
  main_.AddSignature("two");
  Interpreter interpreter = Create();
  Runner& runner = *Unwrap(interpreter.signature("two"));
  int32_t values[] = {1, 2};
  const Tensor value = {.type = DType::kInt32, .shape = {2}, .data = values, .bytes = 8};
  EXPECT_TRUE(Mentions(runner.Invoke().message(), "must be allocated"));
  EXPECT_TRUE(Mentions(runner.Write(x, value).message(), "no memory until"));
  Check(runner.Allocate());
  Check(runner.Write(x, value));
  Check(runner.Allocate());
  EXPECT_EQ(ArrayOf(runner.input(0)), Vector({1, 2}));
  EXPECT_EQ(runner.Write(x, {.shape = {2}}).message(),
            "tensor 0 ('x'): it takes int32, not float32");
  EXPECT_EQ(runner.Write(x, {.type = DType::kInt32, .shape = {1, 2}}).message(),
            "tensor 0 ('x'): it takes shape [2], not [1, 2]");
  EXPECT_TRUE(Mentions(runner.Write(y, value).message(), "only an input or a variable"));
  EXPECT_TRUE(Mentions(runner.Resize(y, {9}).message(), "only an input or a variable"));
  EXPECT_TRUE(Mentions(runner.Resize(x, {-1}).message(), "negative extent"));
  EXPECT_TRUE(Mentions(runner.Resize(x, {1 << 30, 1 << 30}).message(), "past the limit"));
  EXPECT_TRUE(Mentions(runner.Read(99).status().message(), "tensor 99 is not one of"));
  Check(runner.Resize(x, {3}));
  EXPECT_TRUE(Mentions(runner.Invoke().message(), "again after a resize"));
  EXPECT_TRUE(Mentions(interpreter.signature().status().message(), "'one', 'two'"));
  EXPECT_TRUE(Mentions(interpreter.signature("three").status().message(), "no signature 'three'"));
  EXPECT_FALSE(interpreter.subgraph(1).ok());
}

TEST_P(Running, StringInputsAreCheckedAndStartEmpty) {
  const int32_t text = main_.Input(DType::kString, {2});
  main_.Output(main_.Apply(OpCode::kGather, {text, main_.Const(1)}));
  Interpreter interpreter = Create();
  Runner& runner = interpreter.main();
  Check(runner.Allocate());
  Check(runner.Invoke());
  EXPECT_EQ(StringsView(runner.output(0))[0], "");
  const std::string long_text(1000, 'b');
  Tensor value = main_.info(main_.Strings({2}, {"a", long_text})).tensor;
  Check(runner.Write(text, value));
  Check(runner.Invoke());
  EXPECT_EQ(StringsView(runner.output(0))[0], long_text);
  --value.bytes;
  EXPECT_TRUE(Mentions(runner.Write(text, value).message(), "outside its buffer"));
}

TEST_P(Running, AnEndlessLoopIsCancelledFromAnotherThread) {
  main_.Outputs(While(main_, main_.Inputs(1), 0, [](Net&, const Ids& v) { return v; }));
  Interpreter interpreter = Create();
  Check(interpreter.main().Allocate());
  std::atomic<bool> ended = false;
  std::thread canceller([&] {
    while (!ended) {
      interpreter.Cancel();
      std::this_thread::yield();
    }
  });
  const Status status = interpreter.main().Invoke();
  ended = true;
  canceller.join();
  EXPECT_EQ(status.code(), StatusCode::kCancelled);
  EXPECT_EQ(Run(interpreter.main(), {Vector({1})})[0], Vector({1}));
}

TEST_P(Running, AConditionCancelsRunsUntilItIsRemoved) {
  main_.Outputs({main_.Plus(main_.In(), 1)});
  Interpreter interpreter = Create();
  bool stop = false;
  interpreter.CancelWhen([&] { return stop; });
  EXPECT_EQ(Run(interpreter.main(), {Vector({1})})[0], Vector({2}));
  stop = true;
  EXPECT_EQ(interpreter.main().Invoke().code(), StatusCode::kCancelled);
  interpreter.CancelWhen({});
  EXPECT_EQ(Run(interpreter.main(), {Vector({2})})[0], Vector({3}));
}

TEST_P(Running, RepeatedRunsFollowWhatChangesBetweenThem) {
  const int32_t x = main_.In({2});
  const int32_t y = main_.Mul(main_.Plus(x, 1), x);
  main_.Outputs({y});
  const int32_t other = Function(1, [](Net& n, const Ids& v) {
    return Ids{n.Mul(n.Tile(v[0], n.Const(2)), n.Tile(n.Plus(v[0], 1), n.Const(2)))};
  });
  Interpreter interpreter = Create();
  std::vector<int32_t> given(3);
  std::vector<int32_t> result(3);
  const std::function<void()> changes[] = {
      [&] { Run(*Unwrap(interpreter.subgraph(other)), {Filled(100'000, 1)}); },  // A new arena.
      [&] { Check(interpreter.SetThreads(2)); },
      [&] { Check(interpreter.main().Bind(y, std::as_writable_bytes(std::span(result)))); },
      [&] { Check(interpreter.main().Bind(x, std::as_writable_bytes(std::span(given)))); },
      [&] { Run(interpreter.main(), {Vector({1, 2, 3})}); },
  };
  for (const auto& change : changes) {
    EXPECT_EQ(Run(interpreter.main(), {Vector({1, 2})})[0], Vector({2, 6}));
    change();
    EXPECT_EQ(Run(interpreter.main(), {Vector({3, 4})})[0], Vector({12, 20}));
  }
  EXPECT_EQ(result[1], 20);
}

TEST_P(Running, TheProfileCountsCallsInEverySubgraph) {
  main_.Outputs(
      While(main_, main_.Inputs(1), 3, [](Net& n, const Ids& v) { return Ids{n.Plus(v[0], 1)}; }));
  Interpreter interpreter = Create();
  for (int round = 0; round < 2; ++round) {
    interpreter.SetProfiling(true);
    Run(interpreter.main(), {Vector({1})});
    interpreter.SetProfiling(false);
    Run(interpreter.main(), {Vector({1})});
    std::vector<std::pair<int32_t, int64_t>> calls;
    for (const StepProfile& step : interpreter.profile()) {
      calls.emplace_back(step.subgraph, step.calls);
      EXPECT_EQ(step.nodes, Ids{0});
    }
    EXPECT_EQ(calls, (decltype(calls){{0, 1}, {1, 4}, {2, 3}}));
  }
}

}  // namespace
}  // namespace darter::test
