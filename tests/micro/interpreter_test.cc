#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "darter/graph_builder.h"
#include "darter/interpreter.h"
#include "darter/micro.h"
#include "format/writer.h"
#include "micro/frame.h"
#include "micro/load/make_plan.h"
#include "ops/operators.h"
#include "ops/table.h"

namespace darter::micro {
namespace {

using Bytes = std::vector<std::byte>;

// Convolutions, pools and residual sums of float images, with every kind of window.
class RandomNetwork {
 public:
  explicit RandomNetwork(uint32_t seed) : random_(seed) {
    Image image = {.tensor = 0, .height = Between(8, 30), .width = Between(8, 12), .depth = 2};
    image.tensor = main_.Input(DType::kFloat32, {1, image.height, image.width, image.depth});
    for (int blocks = Between(1, 8); blocks > 0; --blocks) {
      image = Between(0, 2) == 0 ? Residual(image) : Window(image, Between(1, 3), Between(1, 6));
      if (blocks == 1 || Between(0, 9) == 0) main_.Output(image.tensor);
    }
  }

  Bytes File() const { return *WriteTflite(builder_.Build()); }

 private:
  struct Image {
    int32_t tensor;
    int32_t height;
    int32_t width;
    int32_t depth;
  };

  int32_t Between(int32_t low, int32_t high) {
    return low + static_cast<int32_t>(random_() % (high - low + 1));
  }

  int32_t Weights(const Shape& shape) {
    std::vector<float> values(shape.elements());
    for (float& value : values) value = static_cast<float>(Between(-8, 8)) / 16;
    return main_.Constant<float>(shape, values);
  }

  Image Window(const Image& x, int32_t stride, int32_t depth, bool keep_shape = false) {
    const int32_t size = Between(1, 4);
    const int kind = Between(0, 3);
    const int32_t dilation = kind < 2 ? Between(1, 2) : 1;
    const int32_t span = (size - 1) * dilation + 1;
    const bool valid = !keep_shape && span <= x.height && Between(0, 2) == 0;
    const Padding padding = valid ? Padding::kValid : Padding::kSame;
    Image y = x;
    y.height = (x.height - (valid ? span : 1)) / stride + 1;
    const int32_t across = valid ? 1 : 3;
    if (kind == 0) {
      y.depth = depth;
      y.tensor = main_.Apply(
          OpCode::kConv2D, {x.tensor, Weights({depth, size, across, x.depth}), Weights({depth})},
          Conv2DOptions{
              .padding = padding, .stride_w = 1, .stride_h = stride, .dilation_h = dilation});
    } else if (kind == 1) {
      y.tensor = main_.Apply(
          OpCode::kDepthwiseConv2D, {x.tensor, Weights({1, size, across, x.depth})},
          DepthwiseConv2DOptions{
              .padding = padding, .stride_w = 1, .stride_h = stride, .dilation_h = dilation});
    } else {
      y.tensor = main_.Apply(kind == 2 ? OpCode::kMaxPool2D : OpCode::kAveragePool2D, {x.tensor},
                             Pool2DOptions{padding, 1, stride, across, size});
    }
    return y;
  }

  Image Residual(const Image& x) {
    Image y = Window(x, 1, x.depth, true);
    y.tensor = main_.Apply(OpCode::kRelu, {y.tensor});
    y = Window(y, 1, x.depth, true);
    y.tensor = main_.Apply(OpCode::kSub, {x.tensor, y.tensor});
    return y;
  }

  std::mt19937 random_;
  GraphBuilder builder_;
  SubgraphBuilder main_ = builder_.main();
};

// Grows the arena to each size that a failure states.
Status LoadIntoLeast(Interpreter& interpreter, const Bytes& file, Bytes& arena) {
  while (true) {
    Status status = interpreter.Load(file, ops::AllOperators(), arena);
    const size_t wanted = interpreter.arena_bytes();
    if (wanted <= arena.size() || wanted > (1 << 20)) return status;
    EXPECT_NE(status.message().find(std::to_string(wanted)), std::string_view::npos);
    arena = Bytes(wanted, std::byte{0xA5});
  }
}

void Fill(Tensor input) {
  int i = 0;
  for (float& value : input.flat<float>()) value = static_cast<float>(i++ * 37 % 101) / 64 - 1;
}

TEST(MicroInterpreter, RunsRowByRowAsTheDesktopRunsWholeTensors) {
  int chains = 0;
  int overwritten_inputs = 0;
  for (uint32_t seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    const Bytes file = RandomNetwork(seed).File();
    auto desktop = darter::Interpreter::Create(*Model::FromBytes(file), {Backend::kReference});
    Runner& whole = desktop->main();
    ASSERT_EQ(whole.Allocate().message(), "");
    Fill(whole.input(0));
    ASSERT_EQ(whole.Invoke().message(), "");

    Interpreter interpreter;
    Bytes arena;
    ASSERT_EQ(LoadIntoLeast(interpreter, file, arena).message(), "");
    Fill(interpreter.input(0));
    ASSERT_EQ(interpreter.Invoke().message(), "");
    for (int i = 0; i < interpreter.num_outputs(); ++i) {
      const Tensor output = interpreter.output(i);
      EXPECT_TRUE(std::ranges::equal(output.raw(), whole.output(i).raw()));
    }

    Workspace workspace(arena);
    const Plan plan = *MakePlan(file, ops::AllOperators(), workspace);
    const Frame frame(plan);
    for (const NodeRecord& node : frame.nodes()) {
      chains += node.chain > 1 ? 1 : 0;
      overwritten_inputs += frame.ExtrasOf(node).input_shift != 0 ? 1 : 0;
    }
  }
  EXPECT_GT(chains, 50);
  EXPECT_GT(overwritten_inputs, 50);
}

TEST(MicroInterpreter, RefusesEverySmallerArenaAndCanRetry) {
  const Bytes file = RandomNetwork(1).File();
  Interpreter interpreter;
  Bytes arena;
  ASSERT_TRUE(LoadIntoLeast(interpreter, file, arena).ok());
  ASSERT_EQ(interpreter.arena_bytes(), arena.size());
  for (size_t bytes = 0; bytes < arena.size(); bytes += bytes % 8 == 0 ? 7 : 1) {
    Bytes smaller(bytes);
    ASSERT_EQ(interpreter.Load(file, ops::AllOperators(), smaller).code(),
              StatusCode::kOutOfMemory);
    ASSERT_GT(interpreter.arena_bytes(), bytes);
    ASSERT_LE(interpreter.arena_bytes(), arena.size());
    ASSERT_EQ(interpreter.Invoke().message(), "no model is loaded");
  }
  EXPECT_TRUE(interpreter.Load(file, ops::AllOperators(), arena).ok());
}

TEST(MicroWorkspace, RemembersARequestPastTheLimit) {
  Bytes arena(64);
  Workspace workspace(arena);
  EXPECT_EQ(workspace.Keep(uint64_t{1} << 32).status().code(), StatusCode::kUnsupported);
  EXPECT_EQ(workspace.status().code(), StatusCode::kUnsupported);
  EXPECT_FALSE(workspace.Keep(8).ok());
}

TEST(MicroInterpreter, NamesWhatItLacks) {
  GraphBuilder builder;
  SubgraphBuilder main = builder.main();
  main.Output(main.Apply(OpCode::kAbs, {main.Input(DType::kFloat32, {2})}));
  const Bytes file = *WriteTflite(builder.Build());
  const Operator* const operators[] = {&ops::kAdd};
  Bytes arena(4096);
  Interpreter interpreter;
  EXPECT_EQ(interpreter.Load(file, operators, arena).message(),
            "node 0: ABS is not among the program's operators");
  EXPECT_EQ(interpreter.Load(file, operators, std::span(arena).subspan(1)).message(),
            "the arena must be aligned to 8 bytes");
}

TEST(MicroInterpreter, ReadsDataThatFollowsTheFlatBuffer) {
  static constexpr Operator kPlusOption = {
      .custom_name = "plus option",
      .prepare = [](OpContext& node) { return node.SetShape(0, {1}); },
      .eval =
          [](OpContext& node) {
            int32_t& sum = node.output(0).flat<int32_t>()[0];
            sum = node.input(0).flat<int32_t>()[0];
            for (const uint8_t option : node.custom_options()) sum += option;
            return Status();
          }};
  GraphBuilder builder;
  SubgraphBuilder main = builder.main();
  const int32_t inputs[] = {main.Constant<int32_t>({1}, {40})};
  const int32_t outputs[] = {main.Value(DType::kInt32, {1})};
  const uint8_t options[] = {2};
  main.AddNode({.custom_name = kPlusOption.custom_name,
                .inputs = inputs,
                .outputs = outputs,
                .custom_options = options});
  main.Output(outputs[0]);
  const Bytes file = WriteTflite(builder.Build(), DataPlacement::kAfter);
  const Operator* const operators[] = {&kPlusOption};
  Bytes arena(4096);
  Interpreter interpreter;
  ASSERT_EQ(interpreter.Load(file, operators, arena).message(), "");
  ASSERT_EQ(interpreter.Invoke().message(), "");
  EXPECT_EQ(interpreter.output(0).flat<int32_t>()[0], 42);
}

TEST(MicroInterpreter, ResetClearsVariables) {
  GraphBuilder builder;
  SubgraphBuilder main = builder.main();
  const int32_t total = main.Variable(DType::kInt32, {1});
  const int32_t sum = main.Apply(OpCode::kAdd, {main.Constant<int32_t>({1}, {5}), total});
  main.AddNode(OpCode::kAbs, {sum}, {total});
  main.Output(sum);
  const Bytes file = *WriteTflite(builder.Build());
  Interpreter interpreter;
  Bytes arena;
  ASSERT_EQ(LoadIntoLeast(interpreter, file, arena).message(), "");
  const auto next = [&] {
    return interpreter.Invoke().ok() ? interpreter.output(0).flat<int32_t>()[0] : -1;
  };
  EXPECT_EQ(next(), 5);
  EXPECT_EQ(next(), 10);
  interpreter.Reset();
  EXPECT_EQ(next(), 5);
}

TEST(MicroInterpreter, RefusesOrRunsDamagedFiles) {
  std::mt19937 random(0);
  int refused = 0;
  int ran = 0;
  for (uint32_t seed = 0; seed < 20; ++seed) {
    const Bytes sound = RandomNetwork(seed).File();
    for (int trial = 0; trial < 100; ++trial) {
      Bytes file = sound;
      for (int i = 0; i < 2; ++i) file[random() % file.size()] = std::byte(random() % 12 - 1);
      Bytes arena(1 << 15);
      Interpreter interpreter;
      const bool ok =
          interpreter.Load(file, ops::AllOperators(), arena).ok() && interpreter.Invoke().ok();
      ++(ok ? ran : refused);
    }
  }
  EXPECT_GT(refused, 200);
  EXPECT_GT(ran, 200);
}

#ifdef __SANITIZE_ADDRESS__

TEST(MicroDeathTest, AnOverrunInsideTheArenaIsReported) {
  static constexpr Operator kOverrun = {
      .custom_name = "overrun",
      .prepare = [](OpContext& node) { return node.SetShape(0, node.input(0).shape); },
      .eval =
          [](OpContext& node) {
            void* lower = std::min(node.input(0).data, node.output(0).data);
            static_cast<int32_t*>(lower)[node.input(0).elements()] = 0;
            return Status();
          }};
  GraphBuilder builder;
  SubgraphBuilder main = builder.main();
  const int32_t inputs[] = {main.Input(DType::kInt32, {16})};
  const int32_t outputs[] = {main.Value(DType::kInt32, {16})};
  main.AddNode({.custom_name = kOverrun.custom_name, .inputs = inputs, .outputs = outputs});
  main.Output(outputs[0]);
  const Bytes file = *WriteTflite(builder.Build());
  const Operator* const operators[] = {&kOverrun};
  Bytes arena(4096);
  Interpreter interpreter;
  ASSERT_EQ(interpreter.Load(file, operators, arena).message(), "");
  EXPECT_DEATH(static_cast<void>(interpreter.Invoke()), "use-after-poison");
}

#endif

}  // namespace
}  // namespace darter::micro
