#include <map>
#include <random>
#include <set>

#include "runtime/fixture.h"

namespace darter::test {
namespace {

ON_BOTH_BACKENDS(Stateful);

void Initialize(GraphBuilder& builder, std::initializer_list<Net*> callers, const Array& value) {
  Net init = builder.AddSubgraph();
  init.Assign(init.Handle("v"), init.Const(value));
  for (Net* net : callers) net->AddNode(OpCode::kCallOnce, {}, {}, CallOnceOptions{init.index()});
}

int32_t Accumulate(Net& net, int32_t handle, int32_t value) {
  const int32_t sum = net.Add(net.ReadVariable(handle), value);
  net.Assign(handle, sum);
  return sum;
}

// Counts its runs in operator state.
constexpr Operator kCount = {.custom_name = "count",
                             .inputs = {0},
                             .traits = {OpTrait::kSideEffects},
                             .prepare =
                                 [](OpContext& node) {
                                   Check(node.RequestState(sizeof(int32_t)));
                                   return node.SetShape(0, {});
                                 },
                             .eval =
                                 [](OpContext& node) {
                                   node.output(0).flat<int32_t>()[0] = ++*node.state<int32_t>();
                                   return Status();
                                 }};

// The outputs are the sum of the inputs so far in a resource, the same in a variable tensor, and
// the number of runs.
void BuildEveryKindOfState(GraphBuilder& builder) {
  Net net = builder.main();
  Initialize(builder, {&net}, Vector({0}));
  const int32_t x = net.In();
  const int32_t variable = net.Variable(DType::kInt32, {1});
  net.AddNode(OpCode::kAdd, {variable, x}, {variable});
  net.Outputs({Accumulate(net, net.Handle("v"), x), variable, net.Custom("count", {})});
}

Arrays Sums(int32_t resource, int32_t tensor, int32_t runs) {
  return {Vector({resource}), Vector({tensor}), Scalar(runs)};
}

TEST_P(Stateful, CallOnceRunsOnceForAllEntryPoints) {
  Net other = builder_.AddSubgraph();
  Net init = builder_.AddSubgraph();
  init.Assign(init.Handle("v"), init.Custom("count", {}));
  for (Net* net : {&main_, &other}) {
    net->AddNode(OpCode::kCallOnce, {}, {}, CallOnceOptions{init.index()});
    net->Output(net->Plus(net->ReadVariable(net->Handle("v")), net->index()), "y");
  }
  other.AddSignature("other");
  Interpreter interpreter = Create({.operators = {&kCount}});
  for (int run = 0; run < 2; ++run) {
    EXPECT_EQ(Run(interpreter.main(), {})[0], Scalar(1));
    EXPECT_EQ(Run(*Unwrap(interpreter.signature("other")), {})[0], Scalar(2));
  }
}

TEST_P(Stateful, AHandleIsPassedToBranches) {
  Initialize(builder_, {&main_}, Vector({10}));
  int32_t branches[2];
  for (int32_t i = 0; i < 2; ++i) {
    Net branch = builder_.AddSubgraph();
    Accumulate(branch, branch.Input(DType::kResource, {}), branch.Const(i == 0 ? 1 : 100));
    branches[i] = branch.index();
  }
  const int32_t handle = main_.Handle("v");
  const int32_t before = main_.ReadVariable(handle);
  main_.AddNode(OpCode::kIf, {main_.AtMost(main_.In(), 0), handle}, {},
                IfOptions{branches[0], branches[1]});
  main_.Outputs({main_.Plus(before, 0), main_.ReadVariable(handle)});
  Interpreter interpreter = Create();
  EXPECT_EQ(Run(interpreter.main(), {Vector({0})}), (Arrays{Vector({10}), Vector({11})}));
  EXPECT_EQ(Run(interpreter.main(), {Vector({1})}), (Arrays{Vector({11}), Vector({111})}));
}

TEST_P(Stateful, AVariableKeepsAnInputOfAnyShapeForTheNextRun) {
  Initialize(builder_, {&main_}, Scalar(0));
  const int32_t handle = main_.Handle("v");
  main_.Output(main_.ReadVariable(handle));
  main_.Assign(handle, main_.In());
  Interpreter interpreter = Create();
  Array previous = Scalar(0);
  for (const Array& next :
       {Vector({1, 2}), Vector({3, 4}), Filled(100, 5), Vector({}), Scalar(6)}) {
    EXPECT_EQ(Run(interpreter.main(), {next})[0], previous);
    previous = next;
  }
}

TEST_P(Stateful, ACacheInAVariableIsUpdatedInPlace) {
  Initialize(builder_, {&main_}, Filled(4, 0));
  const int32_t at = main_.In();
  const int32_t cache = main_.Update(main_.ReadVariable(main_.Handle("v")), main_.Plus(at, 1), at);
  main_.Assign(main_.Handle("v"), cache);
  main_.Probe(cache);
  main_.Output(main_.Plus(cache, 0));
  Interpreter interpreter = Create();
  for (int32_t i = 0; i < 3; ++i) Run(interpreter.main(), {Vector({i})});
  EXPECT_EQ(Run(interpreter.main(), {Vector({3})})[0], Vector({1, 2, 3, 4}));
  EXPECT_EQ(std::set(probed.begin(), probed.end()).size(), 1U);
}

TEST_P(Stateful, AVariableThatIsReadAgainIsNotUpdatedInPlace) {
  Initialize(builder_, {&main_}, Filled(2, 0));
  const int32_t at = main_.In();
  const int32_t cache = main_.Update(main_.ReadVariable(main_.Handle("v")), main_.Const(7), at);
  main_.Output(main_.ReadVariable(main_.Handle("v")));
  main_.Assign(main_.Handle("v"), cache);
  Interpreter interpreter = Create();
  EXPECT_EQ(Run(interpreter.main(), {Vector({0})})[0], Vector({0, 0}));
  EXPECT_EQ(Run(interpreter.main(), {Vector({1})})[0], Vector({7, 0}));
}

TEST_P(Stateful, VariablesThatWereAssignedOneValueStayApart) {
  Net init = builder_.AddSubgraph();
  const int32_t zeros = init.Mul(init.Const(Filled(2, 0)), init.Custom("count", {}));
  for (const char* name : {"v", "w"}) init.Assign(init.Handle(name), zeros);
  main_.AddNode(OpCode::kCallOnce, {}, {}, CallOnceOptions{init.index()});
  const int32_t v = main_.Handle("v");
  main_.Assign(v, main_.Update(main_.ReadVariable(v), main_.Const(7), main_.In()));
  main_.Outputs({main_.ReadVariable(v), main_.ReadVariable(main_.Handle("w"))});
  EXPECT_EQ(Run(Create({.operators = {&kCount}}).main(), {Vector({1})}),
            (Arrays{Vector({0, 7}), Vector({0, 0})}));
}

TEST_P(Stateful, ReadsSeeTheLatestAssignmentInAnyOrderOfNodes) {
  constexpr int kVariables = 4;
  constexpr int kRuns = 3;
  Net init = builder_.AddSubgraph();
  for (int i = 0; i < kVariables; ++i) init.Assign(init.Handle(std::to_string(i)), init.Const(i));
  main_.AddNode(OpCode::kCallOnce, {}, {}, CallOnceOptions{init.index()});
  const int32_t pass_on = Function(1, [](Net& net, const Ids& in) {
    net.Assign(net.Handle("0"), in[0]);
    return in;
  });

  // Each node is also a step of a plain simulation.
  std::vector<int32_t> variables = {0, 1, 2, 3};
  std::map<int32_t, int32_t> values;
  std::vector<std::function<void()>> steps;
  Ids tensors = {main_.In()};
  std::mt19937 random(1);
  for (int i = 0; i < 200; ++i) {
    const size_t variable = random() % kVariables;
    const int32_t in = tensors[random() % tensors.size()];
    const size_t choice = random() % 16;
    if (choice < 5) {
      main_.Assign(main_.Handle(std::to_string(variable)), in);
      steps.emplace_back([&, variable, in] { variables[variable] = values[in]; });
    } else if (choice < 10) {
      const int32_t out = main_.ReadVariable(main_.Handle(std::to_string(variable)));
      steps.emplace_back([&, variable, out] { values[out] = variables[variable]; });
      tensors.push_back(out);
    } else if (choice < 15) {
      const int32_t out = tensors.emplace_back(main_.Plus(in, i));
      steps.emplace_back([&, i, in, out] { values[out] = values[in] + i; });
    } else {
      main_.Call(OpCode::kIf, {main_.AtMost(in, 0), in}, {in}, IfOptions{pass_on, pass_on});
      steps.emplace_back([&, in] { variables[0] = values[in]; });
    }
  }
  main_.Outputs(tensors);

  Interpreter interpreter = Create();
  for (int run = 0; run < kRuns; ++run) {
    values[tensors[0]] = 1000 * run;
    for (const auto& step : steps) step();
    Arrays expected;
    for (const int32_t tensor : tensors) expected.push_back(Vector({values[tensor]}));
    EXPECT_EQ(Run(interpreter.main(), {Vector({1000 * run})}), expected);
  }
}

TEST_P(Stateful, AFailedRunMakesTheAssignmentsBeforeTheFault) {
  Initialize(builder_, {&main_}, Vector({0}));
  const int32_t count = Accumulate(main_, main_.Handle("v"), main_.Const(1));
  main_.Output(main_.Apply(OpCode::kGather, {count, main_.In()}));
  Interpreter interpreter = Create();
  EXPECT_EQ(Run(interpreter.main(), {Vector({0})})[0], Vector({1}));
  EXPECT_TRUE(Mentions(FailureOf(interpreter.main(), {Vector({5})}), "GATHER"));
  EXPECT_EQ(Run(interpreter.main(), {Vector({0})})[0], Vector({3}));
}

TEST_P(Stateful, WhatABranchPassesOnIsTheVariableTensorAsItWas) {
  const int32_t same = Function(1, [](Net&, const Ids& v) { return v; });
  const int32_t x = main_.In();
  const int32_t variable = main_.Variable(DType::kInt32, {1});
  const Ids before =
      main_.Call(OpCode::kIf, {main_.AtMost(x, 0), variable}, {x}, IfOptions{same, same});
  main_.AddNode(OpCode::kAdd, {variable, x}, {variable});
  main_.Outputs({before[0], variable});
  EXPECT_EQ(Run(Create().main(), {Vector({5})}), (Arrays{Vector({0}), Vector({5})}));
}

TEST_P(Stateful, AnInt8VariableTensorStartsAtItsZeroPoint) {
  main_.Output(main_.Quantize(main_.Variable(DType::kInt8, {2}), 0.5F, -3));
  Interpreter interpreter = Create();
  Tensor& variable = interpreter.main().tensor(0);
  EXPECT_EQ(variable.flat<int8_t>()[1], -3);
  variable.flat<int8_t>()[1] = 9;
  interpreter.ResetVariableTensors();
  EXPECT_EQ(variable.flat<int8_t>()[1], -3);
}

TEST_P(Stateful, Reset) {
  BuildEveryKindOfState(builder_);
  Interpreter interpreter = Create({.operators = {&kCount}});
  Run(interpreter.main(), {Vector({5})});
  EXPECT_EQ(Run(interpreter.main(), {Vector({1})}), Sums(6, 6, 2));
  interpreter.ResetVariableTensors();
  EXPECT_EQ(Run(interpreter.main(), {Vector({1})}), Sums(7, 1, 3));
  interpreter.ResetState();
  EXPECT_EQ(Run(interpreter.main(), {Vector({1})}), Sums(1, 1, 1));
}

TEST_P(Stateful, SaveAndRestore) {
  BuildEveryKindOfState(builder_);
  Interpreter interpreter = Create({.operators = {&kCount}});
  const std::vector<std::byte> fresh = Unwrap(interpreter.SaveState());
  Run(interpreter.main(), {Vector({5})});
  const std::vector<std::byte> saved = Unwrap(interpreter.SaveState());
  Run(interpreter.main(), {Vector({100})});
  Interpreter other = Create({.operators = {&kCount}});
  for (Interpreter* target : {&interpreter, &other}) {
    Check(target->RestoreState(saved));
    EXPECT_EQ(Unwrap(target->SaveState()), saved);
    EXPECT_EQ(Run(target->main(), {Vector({1})}), Sums(6, 6, 2));
    Check(target->RestoreState(fresh));
    EXPECT_EQ(Run(target->main(), {Vector({1})}), Sums(1, 1, 1));
  }
}

TEST_P(Stateful, DamagedOrForeignStateChangesNothing) {
  BuildEveryKindOfState(builder_);
  Interpreter interpreter = Create({.operators = {&kCount}});
  Run(interpreter.main(), {Vector({5})});
  const std::vector<std::byte> saved = Unwrap(interpreter.SaveState());
  for (size_t at = 0; at < saved.size(); ++at) {
    std::vector<std::byte> damaged = saved;
    damaged[at] ^= std::byte{0x10};
    EXPECT_FALSE(interpreter.RestoreState(damaged).ok());
    EXPECT_FALSE(interpreter.RestoreState(std::span(saved).first(at)).ok());
  }
  std::vector<std::byte> newer = saved;
  newer[4] = std::byte{2};
  EXPECT_TRUE(Mentions(interpreter.RestoreState(newer).message(), "saved in format 2"));
  EXPECT_EQ(Run(interpreter.main(), {Vector({1})}), Sums(6, 6, 2));
  main_.In();
  EXPECT_TRUE(
      Mentions(Create({.operators = {&kCount}}).RestoreState(saved).message(), "another model"));
}

TEST_P(Stateful, AHashTableIsSavedAndReset) {
  const HashtableOptions options = {.key_type = DType::kString, .value_type = DType::kInt64};
  Net fill = builder_.AddSubgraph();
  fill.AddNode(OpCode::kHashtableImport,
               {fill.Typed(DType::kResource, OpCode::kHashtable, {}, options),
                fill.Strings({2}, {"b", "a"}), fill.Constant<int64_t>({2}, {20, 10})},
               {});
  const int32_t found =
      main_.Typed(DType::kInt64, OpCode::kHashtableFind,
                  {main_.Typed(DType::kResource, OpCode::kHashtable, {}, options),
                   main_.Strings({3}, {"a", "c", "b"}), main_.Constant<int64_t>({}, {-1})});
  main_.Output(main_.Typed(DType::kInt32, OpCode::kCast, {found}));
  Interpreter filled = Create();
  Run(*Unwrap(filled.subgraph(fill.index())), {});
  Interpreter other = Create();
  Check(other.RestoreState(Unwrap(filled.SaveState())));
  EXPECT_EQ(Run(other.main(), {})[0], Vector({10, -1, 20}));
  other.ResetState();
  EXPECT_TRUE(Mentions(FailureOf(other.main(), {}), "before anything is imported"));
}

TEST_P(Stateful, AHandleFromOutsideIsChecked) {
  main_.Output(main_.ReadVariable(main_.Input(DType::kResource, {})));
  main_.Variable(DType::kInt32, {1});
  Interpreter interpreter = Create();
  Check(interpreter.main().Allocate());
  for (const int32_t id : {-1, 0, 1}) {
    *static_cast<int32_t*>(interpreter.main().input(0).data) = id;
    EXPECT_TRUE(Mentions(interpreter.main().Invoke().message(), "does not stand for a resource"));
  }
}

}  // namespace
}  // namespace darter::test
