#include "stage/fence.h"

#include "runtime/fixture.h"

namespace darter::test {
namespace {

#ifdef __SANITIZE_ADDRESS__

ON_BOTH_BACKENDS(FenceDeathTest);

TEST_P(FenceDeathTest, AnOverrunInsideTheArenaIsReported) {
  static constexpr Operator kOverrun = {
      .custom_name = "overrun",
      .inputs = {1},
      .prepare = [](OpContext& node) { return node.SetShape(0, node.input(0).shape); },
      .eval =
          [](OpContext& node) {
            static_cast<int32_t*>(node.output(0).data)[node.output(0).elements()] = 0;
            return Status();
          }};
  main_.Output(main_.Pad(main_.Custom("overrun", {main_.Plus(main_.In({16}), 1)}), 1, 0));
  EXPECT_DEATH(Run(Create({.operators = {&kOverrun}}).main(), {Filled(16, 0)}), "use-after-poison");
}

TEST(SlackDeathTest, AWriteIsReported) {
  Buffer buffer = Unwrap(Buffer::Zeroed(256));
  const auto write = [&](size_t at) {
    Fence fence(buffer);
    fence.Open(64, 20, 64);
    buffer.data()[at] = std::byte{0};
  };
  write(83);
  EXPECT_DEATH(write(84), "AddressSanitizer");
}

#endif

}  // namespace
}  // namespace darter::test
