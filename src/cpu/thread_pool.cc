#include "cpu/thread_pool.h"

#include <sched.h>

#include <algorithm>
#include <chrono>
#include <thread>

namespace darter::cpu {
namespace {

// Waking a thread takes tens of microseconds, more than many steps do.
constexpr std::chrono::microseconds kSpinTime{500};

void Pause() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

// Whether `done` came true within the spin time.
template <typename Condition>
bool SpinUntil(const Condition& done) {
  const auto spin = [&] {
    for (int i = 0; i < 256; ++i) {
      if (done()) return true;
      Pause();
    }
    return false;
  };
  if (spin()) return true;
  const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  while (std::chrono::steady_clock::now() < deadline) {
    if (spin()) return true;
    std::this_thread::yield();
  }
  return false;
}

// Goes up in the child of a fork, which has none of its parent's threads.
uint32_t ProcessGeneration() {
  static uint32_t generation = 0;
  [[maybe_unused]] static const int kRegistered =
      pthread_atfork(nullptr, nullptr, [] { ++generation; });
  return generation;
}

// A container or `taskset` may grant fewer than the machine has.
int UsableCores() {
#ifdef __linux__
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof(cores), &cores) == 0) return CPU_COUNT(&cores);
#endif
  return static_cast<int>(std::thread::hardware_concurrency());
}

}  // namespace

ThreadPool::ThreadPool(int threads)
    : threads_(threads <= 2 ? threads : std::clamp(UsableCores(), 2, threads)) {}

ThreadPool::~ThreadPool() {
  ForgetParentsWorkers();
  for (Worker& worker : workers_) Post(worker, State::kStopping);
  for (const Worker& worker : workers_) pthread_join(worker.thread, nullptr);
}

// Their handles may by now stand for other threads.
void ThreadPool::ForgetParentsWorkers() {
  if (generation_ != ProcessGeneration()) workers_.clear();
  generation_ = ProcessGeneration();
}

void ThreadPool::Reserve(int tasks) {
  ForgetParentsWorkers();
  const auto serve = [](void* worker) -> void* {
    Serve(*static_cast<Worker*>(worker));
    return nullptr;
  };
  while (std::ssize(workers_) + 1 < std::min(tasks, threads_)) {
    Worker& worker = workers_.emplace_back();
    worker.task = static_cast<int>(workers_.size());
    sem_init(&worker.posts, 0, 0);
    if (pthread_create(&worker.thread, nullptr, serve, &worker) != 0) return workers_.pop_back();
  }
}

void ThreadPool::Post(Worker& worker, State state) {
  worker.state.store(state, std::memory_order_release);
  sem_post(&worker.posts);
}

void ThreadPool::Fork(int tasks, Job job) {
  if (generation_ != ProcessGeneration()) Reserve(static_cast<int>(workers_.size()) + 1);
  const int helpers = std::min(tasks - 1, static_cast<int>(workers_.size()));
  for (int i = 0; i < helpers; ++i) {
    workers_[i].job = job;
    Post(workers_[i], State::kPosted);
  }
  job.call(job.self, 0);
  for (int task = helpers + 1; task < tasks; ++task) job.call(job.self, task);
  for (int i = 0; i < helpers; ++i) {
    State posted = State::kPosted;
    if (workers_[i].state.load(std::memory_order_relaxed) == posted &&
        workers_[i].state.compare_exchange_strong(posted, State::kIdle)) {
      job.call(job.self, i + 1);
    }
  }
  for (int i = 0; i < helpers; ++i) {
    const auto idle = [&] {
      return workers_[i].state.load(std::memory_order_acquire) == State::kIdle;
    };
    while (!SpinUntil(idle)) std::this_thread::yield();
  }
}

void ThreadPool::Serve(Worker& worker) {
  while (true) {
    // Waking for nothing, as a signal can make it, is harmless.
    if (!SpinUntil([&] { return sem_trywait(&worker.posts) == 0; })) sem_wait(&worker.posts);
    State state = State::kPosted;
    if (worker.state.compare_exchange_strong(state, State::kRunning)) {
      worker.job.call(worker.job.self, worker.task);
      worker.state.store(State::kIdle, std::memory_order_release);
    } else if (state == State::kStopping) {
      return;
    }
  }
}

}  // namespace darter::cpu
