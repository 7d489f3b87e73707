#include "cpu/thread_pool.h"

#include <gtest/gtest.h>
#include <sched.h>

#include <thread>

namespace darter::cpu {
namespace {

TEST(ThreadPool, CountsOnlyTheCoresThatItMayUse) {
  std::thread([] {
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof(one), &one), 0);
    EXPECT_EQ(ThreadPool(64).threads(), 2);
  }).join();
}

}  // namespace
}  // namespace darter::cpu
