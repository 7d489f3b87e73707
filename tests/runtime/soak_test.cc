// Several threads create, resize, run, cancel and delete interpreters of one model, whose delegates
// fail. The variable DARTER_SOAK sets the number of invocations.

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <optional>
#include <random>
#include <thread>

#include "base/allocations.h"
#include "delegates/mock_delegate.h"

namespace darter::test {
namespace {

constexpr int kUsers = 3;
constexpr int kRounds = 10;
constexpr int kSizes = 20;  // More than stay compiled.

using Bytes = std::vector<std::byte>;

Bytes Noise(size_t count, uint32_t seed) {
  std::minstd_rand random(seed + 1);
  Bytes bytes(count);
  for (std::byte& byte : bytes) byte = static_cast<std::byte>(random() >> 8);
  return bytes;
}

// Only the first size is large enough to be split among threads.
void Resize(Runner& runner, int size) {
  const int32_t side = size == 0 ? 48 : 3;
  Check(runner.Resize(runner.inputs()[0], {1, side, size == 0 ? side : size, 8}));
  Check(runner.Resize(runner.inputs()[1], {size + 1}));
  Check(runner.Allocate());
}

class Soak : public BackendTest {
 protected:
  // Two int8 convolutions, and int32 arithmetic before a loop that grows a tensor.
  Model NewModel() {
    int32_t image = main_.Quantize(main_.Input(DType::kInt8, {1, -1, -1, 8}), 1);
    for (const Shape& shape : {Shape{24, 3, 3, 8}, Shape{8, 3, 3, 24}}) {
      const int32_t filter = main_.Constant(DType::kInt8, shape, Noise(shape.elements(), shape[0]));
      const int32_t bias = main_.Const(Filled(shape[0], 0));
      image = main_.Apply(OpCode::kConv2D,
                          {image, main_.Quantize(filter, 0.001F), main_.Quantize(bias, 0.001F)},
                          Conv2DOptions{.stride_w = 1, .stride_h = 1});
    }
    main_.Output(image);
    const int32_t x = main_.In({-1});
    main_.Output(While(main_, {main_.Const(0), main_.Mul(main_.Plus(x, 3), x)}, 1,
                       [](Net& body, const Ids& in) {
                         return Ids{body.Plus(in[0], 1), body.Pad(in[1], 1, 0)};
                       })[1]);
    return Unwrap(Model::FromGraph(builder_.Build()));
  }
};

// The inputs of one size, and what the reference backend makes of them.
struct Case {
  Case(const Model& model, int size) {
    Interpreter reference = Unwrap(Interpreter::Create(model, {.backend = Backend::kReference}));
    Runner& runner = reference.main();
    Resize(runner, size);
    image = Noise(runner.input(0).bytes, size);
    Check(Run(runner));
    for (int i = 0; i < 2; ++i) {
      outputs[i].assign(runner.output(i).raw().begin(), runner.output(i).raw().end());
    }
  }

  Status Run(Runner& runner) const {
    std::ranges::copy(image, runner.input(0).raw().begin());
    std::ranges::fill(runner.input(1).flat<int32_t>(), static_cast<int32_t>(image[0]));
    return runner.Invoke();
  }
  bool IsMetBy(Runner& runner) const {
    return std::ranges::equal(runner.output(0).raw(), outputs[0]) &&
           std::ranges::equal(runner.output(1).raw(), outputs[1]);
  }

  Bytes image;
  Bytes outputs[2];
};

struct Tally {
  std::atomic<int64_t> invoked, created, resized, cancelled, fell_back, failed;
};

// One thread's work: on an interpreter that lasts the whole soak, and on a series of others.
class User {
 public:
  User(const Model& model, const std::vector<Case>& cases, Tally& tally, uint32_t seed)
      : cases_(cases),
        tally_(tally),
        random_(seed),
        lasting_(Unwrap(Interpreter::Create(model, {.threads = 2}))) {}

  void Work(int64_t invocations) {
    std::optional<Interpreter> passing;
    for (left_ = invocations; left_ > 0 && !testing::Test::HasFailure();) {
      if (!passing || OneIn(4)) passing = NewInterpreter();
      if (OneIn(50)) Check(lasting_.SetThreads(1 + Below(2)));
      Use(OneIn(2) ? lasting_ : *passing, Below(kSizes), 1 + Below(32));
    }
  }

  // Ends every round with the same shapes compiled.
  void Settle() {
    Check(lasting_.SetThreads(2));
    for (int size = 0; size < kSizes; ++size) {
      Resize(lasting_.main(), size);
      Check(cases_[size].Run(lasting_.main()));
    }
  }

  void Cancel() { lasting_.Cancel(); }

 private:
  int Below(int limit) { return static_cast<int>(random_() % limit); }
  bool OneIn(int count) { return Below(count) == 0; }

  Interpreter NewInterpreter() {
    tally_.created.fetch_add(1, std::memory_order_relaxed);
    const auto mock = std::make_shared<MockDelegate>();
    mock->wants = [](int32_t subgraph, int32_t /*node*/) { return subgraph == 0; };
    const bool fallback = !OneIn(3);
    (fallback && OneIn(3) ? mock->failing_prepare : mock->failing_run) = 1 + Below(8);
    // Another model of the same graph packs its weights anew.
    const Model model =
        OneIn(4) ? Unwrap(Model::FromGraph(lasting_.model().graph())) : lasting_.model();
    return Unwrap(Interpreter::Create(
        model,
        {.threads = 1 + Below(2), .delegation = {.delegates = {mock}, .fallback = fallback}}));
  }

  // Relaxed counts give the threads no order that would hide a race.
  void Use(Interpreter& interpreter, int size, int runs) {
    const auto count = [](std::atomic<int64_t>& sum) {
      sum.fetch_add(1, std::memory_order_relaxed);
    };
    Runner& runner = interpreter.main();
    Resize(runner, size);
    count(tally_.resized);
    for (int run = 0; run < (size == 0 ? 1 : runs); ++run, --left_) {
      if (OneIn(40)) interpreter.CancelWhen([steps = Below(8)]() mutable { return --steps < 0; });
      const Status status = cases_[size].Run(runner);
      interpreter.CancelWhen({});
      count(tally_.invoked);
      if (status.ok()) {
        ASSERT_TRUE(cases_[size].IsMetBy(runner)) << "size " << size;
        if (runner.fell_back()) count(tally_.fell_back);
      } else if (status.code() == StatusCode::kCancelled) {
        count(tally_.cancelled);
      } else {
        ASSERT_TRUE(Mentions(status.message(), "injected"));
        count(tally_.failed);
      }
    }
  }

  const std::vector<Case>& cases_;
  Tally& tally_;
  std::mt19937 random_;
  Interpreter lasting_;
  int64_t left_ = 0;
};

void RunRound(std::vector<User>& users, int64_t invocations) {
  const std::jthread canceller([&](const std::stop_token& stop) {
    for (size_t i = 0; !stop.stop_requested(); ++i) {
      users[i % users.size()].Cancel();
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  });
  std::vector<std::jthread> threads;
  threads.reserve(users.size());
  for (User& user : users) threads.emplace_back(&User::Work, &user, invocations / kUsers + 1);
}

int64_t ResidentBytes() {
  int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * getpagesize();
}

TEST_F(Soak, ResultsAndMemoryStayTheSame) {
  const char* const wanted = std::getenv("DARTER_SOAK");
  const int64_t invocations = wanted != nullptr ? std::stoll(wanted) : 5000;
  const Model model = NewModel();
  std::vector<Case> cases;
  cases.reserve(kSizes);
  for (int size = 0; size < kSizes; ++size) cases.emplace_back(model, size);
  Tally tally;
  std::vector<User> users;
  users.reserve(kUsers);
  for (uint32_t seed = 0; seed < kUsers; ++seed) users.emplace_back(model, cases, tally, seed);

  int64_t live[kRounds];
  int64_t resident[kRounds];
  for (int round = 0; round < kRounds; ++round) {
    RunRound(users, invocations / kRounds);
    for (User& user : users) user.Settle();
    live[round] = LiveBytes();
    resident[round] = ResidentBytes();
  }
  std::cout << tally.invoked << " invocations, " << tally.resized << " resizes, " << tally.created
            << " interpreters, " << tally.cancelled << " cancellations, " << tally.fell_back
            << " fallbacks, " << tally.failed
            << " failures\nBytes from new, by round: " << testing::PrintToString(live)
            << "\nResident: " << testing::PrintToString(resident) << "\n";
  EXPECT_GE(tally.invoked, invocations);
  EXPECT_GT(tally.cancelled * tally.fell_back * tally.failed, 0);
  EXPECT_LT(live[kRounds - 1], live[1] + (16 << 10));
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)  // They hold on to memory.
  EXPECT_LT(resident[kRounds - 1], resident[1] + (8 << 20));
#endif
}

}  // namespace
}  // namespace darter::test
