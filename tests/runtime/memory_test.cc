#include <random>
#include <set>

#include "runtime/fixture.h"

namespace darter::test {
namespace {

ON_BOTH_BACKENDS(Memory);

std::span<std::byte> BytesOf(std::vector<int32_t>& values) {
  return std::as_writable_bytes(std::span(values));
}

TEST_P(Memory, AReshapeSharesItsOperand) {
  const int32_t sum = main_.Plus(main_.In({4}), 1);
  const int32_t square = main_.Reshape(sum, {2, 2});
  main_.Probe(sum);
  main_.Probe(square);
  main_.Output(main_.Plus(square, 1));
  Interpreter interpreter = Create();
  EXPECT_EQ(Run(interpreter.main(), {Vector({1, 2, 3, 4})})[0], (Array{{2, 2}, {3, 4, 5, 6}}));
  EXPECT_EQ(probed[0], probed[1]);
  EXPECT_NE(probed[0], interpreter.main().input(0).data);
}

TEST_P(Memory, NothingSharesWithAGraphInputOrOutput) {
  const int32_t view = main_.Reshape(main_.In({4}), {2, 2});
  const int32_t sum = main_.Plus(view, 1);
  main_.Probe(sum);
  main_.Outputs({view, main_.Reshape(view, {4}), main_.Plus(sum, 1)});
  Interpreter interpreter = Create();
  Runner& runner = interpreter.main();
  EXPECT_EQ(Run(runner, {Vector({1, 2, 3, 4})})[2], (Array{{2, 2}, {3, 4, 5, 6}}));
  const std::set<const void*> places = {runner.input(0).data, runner.output(0).data,
                                        runner.output(1).data, runner.output(2).data};
  EXPECT_EQ(places.size(), 4U);
  EXPECT_NE(probed[0], runner.input(0).data);
}

TEST_P(Memory, ABroadcastOverwritesOnlyItsLargerOperand) {
  const int32_t one = main_.Plus(main_.In(), 0);
  const int32_t sum = main_.Add(one, main_.In({2}));
  const int32_t twice = main_.Add(sum, sum);
  main_.Probe(one);
  main_.Probe(twice);
  const int32_t more = main_.Add(one, twice);
  main_.Probe(more);
  main_.Output(main_.Plus(more, 2));
  EXPECT_EQ(Run(Create().main(), {Vector({1}), Filled(2, 2)})[0], Filled(2, 9));
  EXPECT_NE(probed[2], probed[0]);
  EXPECT_EQ(probed[2], probed[1]);
}

TEST_P(Memory, BoundTensorsTakeNoneOfTheInterpreters) {
  constexpr int32_t kCount = 100'000;
  const int32_t x = main_.In({kCount});
  const int32_t y = main_.Plus(x, 1);
  main_.Output(y);
  Interpreter interpreter = Create();
  Runner& runner = interpreter.main();
  std::vector<int32_t> in(kCount, 1);
  std::vector<int32_t> out(kCount);
  Check(runner.Bind(x, BytesOf(in)));
  Check(runner.Bind(y, BytesOf(out)));
  Run(runner, {});
  EXPECT_EQ(out, Ids(kCount, 2));
  EXPECT_LT(interpreter.arena_bytes(), size_t{kCount});
}

TEST_P(Memory, OnlyAListedOperandThatDiesIsOverwritten) {
  static constexpr Operator kSecond = {
      .custom_name = "add to the second",
      .inputs = {2},
      .in_place = {1},
      .prepare = [](OpContext& node) { return node.SetShape(0, node.input(0).shape); },
      .eval =
          [](OpContext& node) {
            probed.insert(probed.end(),
                          {node.input(0).data, node.input(1).data, node.output(0).data});
            std::ranges::transform(node.input(0).flat<int32_t>(), node.input(1).flat<int32_t>(),
                                   node.output(0).flat<int32_t>().begin(), std::plus());
            return Status();
          }};
  const int32_t x = main_.In({3});
  const int32_t kept = main_.Plus(x, 1);
  const int32_t first = main_.Custom(kSecond.custom_name, {main_.Plus(x, 2), kept});
  const int32_t second = main_.Custom(kSecond.custom_name, {first, kept});
  main_.Output(main_.Pad(second, 1, 0));
  EXPECT_EQ(Run(Create({.operators = {&kSecond}}).main(), {Vector({1, 2, 3})})[0],
            Vector({0, 7, 10, 13}));
  EXPECT_NE(probed[2], probed[0]);
  EXPECT_NE(probed[2], probed[1]);
  EXPECT_EQ(probed[5], probed[4]);
}

TEST_P(Memory, AnUpdateOverwritesOnlyAnIntermediateThatDies) {
  const int32_t at = main_.In();
  const int32_t first = main_.Update(main_.In({3}), main_.Const(7), at);
  main_.Probe(first);
  const int32_t second = main_.Update(first, main_.Const(8), main_.Plus(at, 1));
  const int32_t third = main_.Update(second, main_.Const(9), at);
  main_.Probe(second);
  main_.Output(main_.Apply(OpCode::kConcatenation, {second, third}));
  EXPECT_EQ(Run(Create().main(), {Vector({0}), Vector({1, 2, 3})})[0], Vector({7, 8, 3, 9, 8, 3}));
  EXPECT_EQ(probed[0], probed[1]);
}

TEST_P(Memory, ACacheThatIsBoundInAndOutIsUpdatedInPlace) {
  const int32_t at = main_.In();
  const int32_t cache = main_.In({3});
  const int32_t updated = main_.Update(cache, main_.Plus(at, 5), at);
  main_.Probe(updated);
  main_.Output(updated);
  Interpreter interpreter = Create();
  Runner& runner = interpreter.main();
  std::vector<int32_t> memory(3);
  for (const int32_t index : {cache, updated}) Check(runner.Bind(index, BytesOf(memory)));
  for (int32_t i = 0; i < 3; ++i) Run(runner, {Vector({i})});
  EXPECT_EQ(memory, (Ids{5, 6, 7}));
  EXPECT_EQ(probed, std::vector<const void*>(3, memory.data()));

  for (const int32_t index : {cache, updated}) Check(runner.Bind(index, {}));
  EXPECT_EQ(Run(runner, {Vector({1}), Filled(3, 0)})[0], Vector({0, 6, 0}));
  EXPECT_EQ(memory, (Ids{5, 6, 7}));
}

TEST_P(Memory, OutputsMayBeBoundOverAnyInputs) {
  const int32_t swap = Function(2, [](Net&, const Ids& v) { return Ids{v[1], v[0]}; });
  const Ids in = {main_.In({2}), main_.In({2}), main_.In({3})};
  Ids out = main_.Call(OpCode::kIf, {main_.Constant<bool>({}, {true}), in[0], in[1]},
                       {in[0], in[1]}, IfOptions{swap, swap});
  out.push_back(main_.Apply(OpCode::kReverseV2, {in[2], main_.Const(0)}));
  main_.Outputs(out);
  main_.Output(main_.Plus(in[2], 10));
  Interpreter interpreter = Create();
  std::vector<int32_t> memory[] = {{1, 2}, {3, 4}, {5, 6, 7}};
  for (int i = 0; i < 3; ++i) {
    for (const int32_t index : {in[i], out[i]}) {
      Check(interpreter.main().Bind(index, BytesOf(memory[i])));
    }
  }
  EXPECT_EQ(Run(interpreter.main(), {}),
            (Arrays{Vector({3, 4}), Vector({1, 2}), Vector({7, 6, 5}), Vector({15, 16, 17})}));
  EXPECT_EQ(memory[2], (Ids{7, 6, 5}));
}

TEST_P(Memory, BoundMemoryIsChecked) {
  const int32_t x = main_.In({2});
  const int32_t tiled = main_.Tile(x, main_.In());
  main_.Output(tiled);
  Interpreter interpreter = Create();
  Runner& runner = interpreter.main();
  std::vector<int32_t> memory(4);
  Check(runner.Allocate());
  EXPECT_TRUE(Mentions(runner.Bind(x, BytesOf(memory).first(4)).message(), "does not fit"));
  EXPECT_TRUE(Mentions(runner.Bind(x, BytesOf(memory).subspan(1)).message(), "aligned to 4"));
  Check(runner.Bind(tiled, BytesOf(memory)));
  EXPECT_TRUE(Mentions(FailureOf(runner, {Vector({1, 2}), Vector({3})}), "does not fit"));
  Run(runner, {Vector({1, 2}), Vector({2})});
  EXPECT_EQ(memory, (Ids{1, 2, 1, 2}));
}

TEST_P(Memory, AChainReusesItsBuffers) {
  int32_t x = main_.In({1024});
  for (int i = 0; i < 100; ++i) x = main_.Apply(OpCode::kReverseV2, {x, main_.Const(0)});
  main_.Output(x);
  Interpreter interpreter = Create();
  Check(interpreter.main().Allocate());
  EXPECT_LT(interpreter.arena_bytes(), 3 * 4096U);
}

// Builds a random graph over vectors of four elements, and works out its values.
class RandomGraph {
 public:
  explicit RandomGraph(unsigned seed) : random_(seed) {}

  struct Known {
    int32_t tensor;
    Ids values;
  };

  Known Next(Net& net, const std::vector<Known>& earlier, int32_t swap, int32_t one) {
    const Known& a = earlier[earlier.size() - 1 - random_() % std::min<size_t>(earlier.size(), 3)];
    const Known& b = earlier[random_() % earlier.size()];
    Known result = a;
    const auto combine = [&](auto function) {
      for (int i = 0; i < 4; ++i) result.values[i] = function(a.values[i], b.values[i]);
    };
    switch (random_() % 7) {
      case 0:
        combine([](int32_t x, int32_t y) { return x + y; });
        return {net.Add(a.tensor, b.tensor), result.values};
      case 1:
        combine([](int32_t x, int32_t y) { return std::max(x, y); });
        return {net.Apply(OpCode::kMaximum, {b.tensor, a.tensor}), result.values};
      case 2:
        return {net.Reshape(net.Reshape(a.tensor, {2, 2}), {4}), a.values};
      case 3:
        result.values[1] = 1;
        return {net.Update(a.tensor, one, one), result.values};
      case 4:
        std::ranges::reverse(result.values);
        return {net.Apply(OpCode::kReverseV2, {a.tensor, net.Const(0)}), result.values};
      case 5:
        return {net.Tile(a.tensor, one), a.values};
      default:
        return {net.Call(OpCode::kIf, {net.AtMost(one, 0), b.tensor, a.tensor},
                         {a.tensor, b.tensor}, IfOptions{swap, swap})[0],
                a.values};
    }
  }
  bool Chance(unsigned one_in) { return random_() % one_in == 0; }

 private:
  std::mt19937 random_;
};

TEST_P(Memory, ReuseNeverChangesValues) {
  for (unsigned seed = 0; seed < 150; ++seed) {
    builder_ = {};
    main_ = builder_.main();
    RandomGraph graph(seed);
    const int32_t swap = Function(2, [](Net&, const Ids& v) { return Ids{v[1], v[0]}; });
    const int32_t one = main_.In();
    std::vector<RandomGraph::Known> known = {{main_.In({4}), {1, -2, 3, -4}},
                                             {main_.Const(Vector({5, 6, -7, 8})), {5, 6, -7, 8}}};
    Arrays expected;
    for (int i = 0; i < 20; ++i) {
      known.push_back(graph.Next(main_, known, swap, one));
      if (i < 19 && !graph.Chance(5)) continue;
      main_.Output(known.back().tensor);
      expected.push_back(Vector(known.back().values));
    }
    Interpreter interpreter = Create();
    Runner& runner = interpreter.main();
    for (int run = 0; run < 2; ++run) {
      ASSERT_EQ(Run(runner, {Vector({1}), Vector(known[0].values)}), expected) << "seed " << seed;
    }
    std::vector<int32_t> memory = known[0].values;
    Check(runner.Bind(known.back().tensor, BytesOf(memory)));
    Check(runner.Bind(known[0].tensor, BytesOf(memory)));
    ASSERT_EQ(Run(runner, {Vector({1})}), expected) << "seed " << seed << ", bound";
  }
}

}  // namespace
}  // namespace darter::test
