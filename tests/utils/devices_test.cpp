#include <sched.h>

#include "base/files.h"
#include "tests/support/refusal.h"
#include "utils/devices/block_pool.h"
#include "utils/devices/core_watch.h"
#include "utils/devices/gpu_choice.h"
#include "utils/devices/host_memory.h"
#include "utils/devices/nvml.h"

namespace nvfuser_bench {
namespace {

using Kind = DeviceRequest::Kind;

class FakeMachine : public testing::Test {
 protected:
  void write(const std::string& path, const std::string& content) const {
    std::filesystem::create_directories((root.path() / path).parent_path());
    writeFile(root.path() / path, content);
  }

  TemporaryDirectory root;
};

TEST_F(FakeMachine, OnlyAnNvidiaDisplayControllerIsAGpu) {
  EXPECT_FALSE(hasNvidiaGpu(root.path()));
  write("sys/bus/pci/devices/a/vendor", "0x10de\n");
  write("sys/bus/pci/devices/a/class", "0x068000\n");
  EXPECT_FALSE(hasNvidiaGpu(root.path()));
  write("sys/bus/pci/devices/a/class", "0x030200\n");
  EXPECT_TRUE(hasNvidiaGpu(root.path()));
}

TEST_F(FakeMachine, FreeMemoryHeedsTheLimitsOfAllGroupsAbove) {
  write("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable: 4000 kB\n");
  write("proc/self/cgroup", "0::/job/step\n");
  write("sys/fs/cgroup/job/step/memory.max", "max\n");
  EXPECT_EQ(availableHostBytes(root.path()), 4000 * 1024);
  write("sys/fs/cgroup/job/memory.max", "5000\n");
  write("sys/fs/cgroup/job/memory.stat", "anon 1000\nfile 3000\n");
  EXPECT_EQ(availableHostBytes(root.path()), 4000);
}

TEST_F(FakeMachine, ASampleIsDisturbedIfAThreadWaitedOrACoreWasStolen) {
  const auto countsAt = [&](int64_t waitedMicroseconds, int arrivals, int stolenTicks) {
    write("proc/self/task/7/schedstat", "900 0 1\n");
    write("proc/self/task/8/schedstat", concat("900 ", 1000 * waitedMicroseconds, ' ', arrivals));
    write("proc/stat", concat("cpu  1 2 3 4 5 6 7 99999 0 0\ncpu", sched_getcpu(),
                              " 1 2 3 4 5 6 7 ", stolenTicks, " 0 0\nintr 5\n"));
    return readSchedulerCounts(root.path());
  };
  const SchedulerCounts before = countsAt(1000, 10, 50);
  EXPECT_EQ(disturbanceBetween(before, countsAt(1000, 10, 50), 1e-3), Disturbance::None);
  EXPECT_EQ(disturbanceBetween(before, countsAt(4000, 11, 50), 1e-3), Disturbance::LostCore);
  EXPECT_EQ(disturbanceBetween(before, countsAt(1000, 10, 51), 1e-3), Disturbance::StolenCore);
  // A long sample can afford those losses, and a thread that wakes up often always waits a little.
  EXPECT_EQ(disturbanceBetween(before, countsAt(4000, 11, 51), 1), Disturbance::None);
  EXPECT_EQ(disturbanceBetween(before, countsAt(4000, 110, 50), 1e-3), Disturbance::None);
}

TEST_F(FakeMachine, PreemptionsDecideWhereTheKernelKeepsNoStatistics) {
  const SchedulerCounts before = readSchedulerCounts(root.path());
  SchedulerCounts after = before;
  EXPECT_EQ(disturbanceBetween(before, after, 1e-3), Disturbance::None);
  ++after.preemptions;
  EXPECT_EQ(disturbanceBetween(before, after, 1e-3), Disturbance::LostCore);
}

TEST(DeviceChoice, NeverFallsBackFromAGpu) {
  const UsableGpus none{0, "the driver is too old"};
  EXPECT_EQ(chooseGpu({}, none, /*present=*/false), std::nullopt);
  EXPECT_EQ(chooseGpu({}, {2}, /*present=*/true), 0);
  EXPECT_EQ(chooseGpu({Kind::Cpu}, none, /*present=*/true), std::nullopt);
  EXPECT_REFUSAL("the driver is too old", chooseGpu({}, none, /*present=*/true));
  EXPECT_REFUSAL("no NVIDIA GPU", chooseGpu({Kind::Cuda}, none, /*present=*/false));
  EXPECT_REFUSAL("the last GPU is cuda:1", chooseGpu({Kind::Cuda, 2}, {2}, /*present=*/true));
}

TEST(Arena, JoinsFreedBlocksAndRefusesMoreThanTheMachineHas) {
  constexpr size_t kPage = Arena::kHugePage;
  Arena arena;
  const std::vector<void*> blocks{arena.take(kPage), arena.take(kPage), arena.take(kPage),
                                  arena.take(kPage)};
  for (const int index : {0, 2, 1}) {
    arena.giveBack(blocks[index], kPage);
  }
  EXPECT_EQ(arena.take(3 * kPage), blocks[0]);
  EXPECT_GT(arena.take(kPage), blocks[3]);
  EXPECT_THROW(arena.take(size_t{1} << 50), std::bad_alloc);
}

TEST(BlockPool, GivesARepeatedCallTheSameBlocksAndReportsItsPeak) {
  BlockPool pool;
  void* held = pool.allocate(1000);
  pool.takePeak();
  const auto call = [&] {
    const std::pair blocks(pool.allocate(3 << 20), pool.allocate(100));
    pool.free(blocks.first);
    pool.free(blocks.second);
    return blocks;
  };
  EXPECT_EQ(call(), call());
  EXPECT_EQ(pool.takePeak(), (3 << 20) + 100);
  pool.free(held);
}

TEST(Nvml, CountsProcessesWhateverTheirIds) {
  for (const char* gpu : {"idle", "hot", "divided"}) {
    EXPECT_FALSE(Nvml(gpu, FAKE_NVML).isShared()) << gpu;
  }
  for (const char* gpu : {"shared", "crowded"}) {
    EXPECT_TRUE(Nvml(gpu, FAKE_NVML).isShared()) << gpu;
  }
}

TEST(Nvml, TellsThrottlingFromIdleness) {
  EXPECT_TRUE(Nvml("hot", FAKE_NVML).isThrottled());
  const Nvml idle("idle", FAKE_NVML);
  EXPECT_FALSE(idle.isThrottled());
  EXPECT_EQ(idle.clockMHz(), 1980);
  EXPECT_EQ(idle.driverVersion(), "580.65");
  EXPECT_REFUSAL("cannot find the GPU", Nvml("missing", FAKE_NVML));
}

}  // namespace
}  // namespace nvfuser_bench
