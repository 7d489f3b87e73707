#include <random>

#include "runtime/fixture.h"

namespace darter::test {
namespace {

ON_BOTH_BACKENDS(Lists);

int32_t AnyShape(Net& n) { return n.Const(Scalar(-1)); }

int32_t Reserve(Net& n, int32_t shape, int32_t size) {
  static constexpr uint8_t kOptions[] = {static_cast<uint8_t>(DType::kInt32)};
  return n.Custom("TensorListReserve", {shape, size}, DType::kVariant, kOptions);
}
int32_t SetItem(Net& n, int32_t list, int32_t index, int32_t item) {
  return n.Custom("TensorListSetItem", {list, index, item}, DType::kVariant);
}
int32_t GetItem(Net& n, int32_t list, int32_t index) {
  return n.Custom("TensorListGetItem", {list, index, AnyShape(n)});
}

TEST_P(Lists, ALoopFillsOneInPlace) {
  const int32_t empty = Reserve(main_, AnyShape(main_), main_.Const(Scalar(100)));
  const Ids results = While(main_, {main_.In(), empty}, 99, [](Net& n, const Ids& v) {
    const int32_t list = SetItem(n, v[1], v[0], n.Mul(v[0], v[0]));
    n.Probe(list);
    return Ids{n.Plus(v[0], 1), list};
  });
  main_.Output(main_.Custom("TensorListStack", {results[1], AnyShape(main_)}));
  Array squares = {{100, 1}, {}};
  for (int32_t i = 0; i < 100; ++i) squares.values.push_back(i * i);
  EXPECT_EQ(Run(Create().main(), {Vector({0})})[0], squares);
  probed.erase(std::ranges::unique(probed).begin(), probed.end());
  EXPECT_LE(probed.size(), 2U);
}

TEST_P(Lists, AListThatIsReadLaterIsNotChanged) {
  const int32_t zero = main_.Const(0);
  const int32_t first = SetItem(main_, Reserve(main_, AnyShape(main_), zero), zero, main_.In());
  const int32_t second = SetItem(main_, first, zero, main_.In());
  main_.Outputs({GetItem(main_, first, zero), GetItem(main_, second, zero)});
  const Arrays items = {Vector({1}), Vector({2})};
  EXPECT_EQ(Run(Create().main(), items), items);
}

TEST_P(Lists, RandomWritesOfAnySizeTakeBoundedMemory) {
  Net init = builder_.AddSubgraph();
  init.Assign(init.Handle("list"), Reserve(init, AnyShape(init), init.Const(0)));
  main_.AddNode(OpCode::kCallOnce, {}, {}, CallOnceOptions{init.index()});
  const Ids in = main_.Inputs(3);
  const int32_t handle = main_.Handle("list");
  const int32_t list =
      SetItem(main_, main_.Typed(DType::kVariant, OpCode::kReadVariable, {handle}), in[0], in[1]);
  main_.Assign(handle, list);
  main_.Output(GetItem(main_, list, in[2]));
  Interpreter interpreter = Create();
  std::mt19937 random(1);
  Arrays expected;
  for (int32_t step = 0; step < 1000; ++step) {
    const auto write = static_cast<int32_t>(step < 9 ? step : random() % 9);
    expected.resize(std::min(step + 1, 9));
    expected[write] = Filled(static_cast<int32_t>(random() % 100), step);
    const auto read = static_cast<int32_t>(random() % expected.size());
    ASSERT_EQ(Run(interpreter.main(), {Vector({write}), expected[write], Vector({read})})[0],
              expected[read]);
  }
  EXPECT_LT(interpreter.arena_bytes(), 100'000U);
}

TEST_P(Lists, BytesThatAreNoListAreRefused) {
  main_.Output(
      main_.Custom("TensorListStack", {main_.Input(DType::kVariant, {}), AnyShape(main_)}));
  Interpreter interpreter = Create();
  Runner& runner = interpreter.main();
  Check(runner.Allocate());
  EXPECT_TRUE(Mentions(runner.Invoke().message(), "does not hold a tensor list"));
  std::vector<int32_t> words(64, 2);
  Check(runner.Write(0, {.type = DType::kVariant, .data = words.data(), .bytes = 256}));
  EXPECT_TRUE(Mentions(runner.Invoke().message(), "does not hold a tensor list"));
}

}  // namespace
}  // namespace darter::test
