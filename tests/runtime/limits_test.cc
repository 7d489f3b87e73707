#include <optional>

#include "base/allocations.h"
#include "runtime/fixture.h"

namespace darter::test {
namespace {

ON_BOTH_BACKENDS(Limits);

TEST_P(Limits, AHugeIntermediateIsRefused) {
  const int32_t tiled = main_.Tile(main_.In({1, 1}), main_.Const(Vector({1 << 17, 1 << 16})));
  main_.Output(main_.Apply(OpCode::kSum, {tiled, main_.Const(Vector({0, 1}))}));
  const Status status = Create().main().Allocate();
  EXPECT_EQ(status.code(), StatusCode::kOutOfMemory);
  EXPECT_TRUE(Mentions(status.message(), "past the limit of 17179869184"));
}

TEST_P(Limits, AHugeResultOfDataIsRefused) {
  main_.Output(main_.Tile(main_.In({1, 1}), main_.In({2})));
  EXPECT_TRUE(Mentions(FailureOf(Create().main(), {{{1, 1}, {0}}, Vector({1 << 17, 1 << 16})}),
                       "past the limit of 17179869184"));
}

TEST_P(Limits, AnyFailedAllocationIsAnError) {
  const Ids results = While(main_, {main_.In(), main_.In({2})}, 2, [](Net& body, const Ids& in) {
    return Ids{body.Plus(in[0], 1), body.Pad(in[1], 1, 0)};
  });
  main_.Output(main_.Plus(results[1], 1));
  const std::vector<std::byte> file = Unwrap(WriteTflite(builder_.Build()));
  const auto run = [&]() -> Status {
    Result<Model> model = Model::FromBytes(file);
    if (!model.ok()) return model.status();
    Result<Interpreter> interpreter = Interpreter::Create(*model, {.backend = GetParam()});
    if (!interpreter.ok()) return interpreter.status();
    const Status status = interpreter->main().Allocate();
    return status.ok() ? interpreter->main().Invoke() : status;
  };
  int errors = 0;
  for (int failing = 1;; ++failing) {
    std::optional<Shortage> shortage(std::in_place, failing);
    const Status status = run();
    const bool struck = shortage->struck();
    shortage.reset();
    if (!struck) {
      Check(status);
      break;
    }
    if (status.ok()) continue;  // The text of a message may be lost.
    ASSERT_EQ(status.code(), StatusCode::kOutOfMemory) << failing << ": " << status.message();
    ++errors;
  }
  EXPECT_GT(errors, 100);
}

}  // namespace
}  // namespace darter::test
