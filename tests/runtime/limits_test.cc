#include <cstdlib>
#include <new>

#include "runtime/fixture.h"

// ThreadSanitizer's operator new cannot be replaced.
#ifndef __SANITIZE_THREAD__
namespace {

// If positive, the allocation that brings it to zero fails.
thread_local int allocations_left = 0;

}  // namespace

void* operator new(size_t bytes) {
  void* const memory = allocations_left == 1 ? nullptr : std::malloc(bytes);
  if (allocations_left > 0) --allocations_left;
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
void* operator new(size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return std::malloc(bytes);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*bytes*/) noexcept { std::free(memory); }
#endif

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

#ifndef __SANITIZE_THREAD__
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
    allocations_left = failing;
    const Status status = run();
    if (std::exchange(allocations_left, 0) > 0) {
      Check(status);
      break;
    }
    if (status.ok()) continue;  // The text of a message may be lost.
    ASSERT_EQ(status.code(), StatusCode::kOutOfMemory) << failing << ": " << status.message();
    ++errors;
  }
  EXPECT_GT(errors, 100);
}
#endif

}  // namespace
}  // namespace darter::test
