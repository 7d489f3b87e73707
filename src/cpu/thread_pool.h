#pragma once

#include <pthread.h>
#include <semaphore.h>

#include <atomic>
#include <cstdint>
#include <deque>

namespace darter::cpu {

// Fork and join for one caller. Task i goes to thread i, which so keeps its rows in its cache; the
// caller takes back any task whose thread is asleep or has lost its core, and runs those
// for which the system grants no thread.
class ThreadPool {
 public:
  // More threads than cores would only wait for each other, so there are no more.
  explicit ThreadPool(int threads);
  ~ThreadPool();

  int threads() const { return threads_; }

  // Starts what threads a run of `tasks` lacks. Models too small to split never start one.
  void Reserve(int tasks);

  // Calls `function(i)` for each i below `tasks`, and returns when all have finished.
  template <typename Function>
  void Run(int tasks, const Function& function) {
    if (tasks == 1) return function(0);
    Fork(tasks,
         {[](const void* self, int i) { (*static_cast<const Function*>(self))(i); }, &function});
  }

 private:
  struct Job {
    void (*call)(const void* self, int task) = nullptr;
    const void* self = nullptr;
  };
  enum class State : uint32_t { kIdle, kPosted, kRunning, kStopping };
  struct alignas(128) Worker {
    std::atomic<State> state = State::kIdle;
    // What the thread sleeps on. An atomic's wait would tie libdarter.a to the newest libstdc++.
    sem_t posts{};
    Job job;
    int task = 0;
    pthread_t thread{};
  };

  void ForgetParentsWorkers();
  void Fork(int tasks, Job job);
  static void Post(Worker& worker, State state);
  static void Serve(Worker& worker);

  int threads_;
  uint32_t generation_ = 0;  // Of the process that started the workers.
  std::deque<Worker> workers_;
};

}  // namespace darter::cpu
