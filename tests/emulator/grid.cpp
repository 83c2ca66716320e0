#include "tests/emulator/grid.h"

#include <c10/util/BFloat16.h>
#include <c10/util/Half.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <deque>
#include <numeric>
#include <random>
#include <utility>

#include "base/errors.h"
#include "tests/emulator/block_state.h"
#include "tests/emulator/fibre.h"
#include "tests/emulator/tensor_cores.h"

namespace nvfuser_bench::emulator {

namespace {

constexpr int kLargestCluster = 16;

struct Wait {
  enum class For { Nothing, Barrier, Shuffle, Peers };

  For what = For::Nothing;
  int site = 0;

  bool operator==(const Wait&) const = default;
};

struct Thread {
  Fibre fibre;
  Wait wait;
  Offer offer{};
  CopyQueue copies;
};

class Grid {
 public:
  explicit Grid(const GridLaunch& toRun)
      : launch(toRun), clusterThreads(launch.block.threads * launch.block.cluster) {
    while (std::ssize(threads()) < clusterThreads) {
      threads().emplace_back();
    }
  }

  ~Grid() {
    if (!fault.empty()) {
      threads().clear();  // after a deadlock, some are in the middle of their task
    }
  }

  Grid(const Grid&) = delete;
  Grid& operator=(const Grid&) = delete;

  void run() {
    for (const int index : inOrder(static_cast<int>(launch.blocks / launch.block.cluster))) {
      if (fault.empty()) {
        cluster_ = index;
        runCluster();
      }
    }
  }

  int blockIndex() const { return cluster_ * launch.block.cluster + rank_; }
  BlockState& block() { return blocks[rank_]; }
  Thread& threadAt(int index) const { return threads()[rank_ * launch.block.threads + index]; }
  Thread& self() const { return threadAt(thread); }

  void wait(Wait reason) const {
    self().wait = reason;
    self().fibre.pause();
  }

  // A warp goes on from here before any other runs, so one set of offers serves all.
  const Offers& exchange(const Offer& offer, int site) const {
    self().offer = offer;
    wait({Wait::For::Shuffle, site});
    return offers_;
  }

  void waitForPeers(const auto& hasHappened) {
    while (!hasHappened()) {
      wait({Wait::For::Peers});
    }
    advanced = true;
  }

  // Threads go on after a fault, since their stacks cannot be unwound.
  bool require(bool holds, const char* what) {
    if (!holds && fault.empty()) {
      fault = concat(what, " in block ", blockIndex());
    }
    return holds;
  }

  const GridLaunch& launch;
  const int clusterThreads;
  std::vector<BlockState> blocks;  // of the running cluster
  int thread = 0;
  int arrivals = 0;  // at the cluster's barrier
  bool advanced = false;
  std::string fault;

 private:
  // Kept between launches, since starting a fibre is slow.
  static std::deque<Thread>& threads() {
    static std::deque<Thread> all;
    return all;
  }

  std::vector<int> inOrder(int count) {
    std::vector<int> indices(count);
    std::iota(indices.begin(), indices.end(), 0);
    if (launch.order == Order::Backward) {
      std::reverse(indices.begin(), indices.end());
    } else if (launch.order == Order::Shuffled) {
      std::shuffle(indices.begin(), indices.end(), random_);
    }
    return indices;
  }

  void runCluster() {
    const std::function<void()> task = [&] {
      launch.kernel(launch.arguments);
      require(self().copies.empty(), "a copy that nobody waited for");
      advanced = true;
    };
    blocks.assign(launch.block.cluster, {std::vector<char>(launch.block.sharedBytes, -1)});
    arrivals = 0;
    for (int i = 0; i < clusterThreads; ++i) {
      threads()[i].fibre.assign(task);
      threads()[i].wait = {};
    }
    do {
      advanced = false;
      for (const int rank : inOrder(launch.block.cluster)) {
        rank_ = rank;
        while (!block().hasEnded && runToBarrier()) {
        }
      }
    } while (!std::ranges::all_of(blocks, &BlockState::hasEnded) &&
             require(advanced, "a deadlock"));
  }

  // Returns true where the warp has shuffled, and can go on.
  bool stepWarp(int first, const std::vector<int>& lanes) {
    for (const int lane : lanes) {
      thread = first + lane;
      const Wait::For what = self().wait.what;
      if (!self().fibre.isFinished() && (what == Wait::For::Nothing || what == Wait::For::Peers)) {
        self().wait = {};
        self().fibre.resume();
      }
    }
    bool shuffles = false;
    for (const int lane : lanes) {
      if (threadAt(first + lane).wait.what == Wait::For::Peers) {
        return false;
      }
      shuffles |= threadAt(first + lane).wait.what == Wait::For::Shuffle;
    }
    const Wait common = threadAt(first).wait;
    for (int lane = 0; shuffles && lane < kWarpThreads; ++lane) {
      Thread& each = threadAt(first + lane);
      require(std::exchange(each.wait, {}) == common, "a divergent shuffle");
      offers_[lane] = each.offer;
    }
    return shuffles;
  }

  // Returns false once every thread has finished, or one waits for its peers.
  bool runToBarrier() {
    for (const int warp : inOrder(launch.block.threads / kWarpThreads)) {
      const std::vector<int> lanes = inOrder(kWarpThreads);
      while (stepWarp(warp * kWarpThreads, lanes)) {
      }
    }
    for (int i = 0; i < launch.block.threads; ++i) {
      if (threadAt(i).wait.what == Wait::For::Peers) {
        return false;
      }
    }
    const Wait common = threadAt(0).wait;
    bool waiting = false;
    for (int i = 0; i < launch.block.threads; ++i) {
      require(std::exchange(threadAt(i).wait, {}) == common, "a divergent barrier");
      waiting |= !threadAt(i).fibre.isFinished();
    }
    block().hasEnded = !waiting;
    return waiting;
  }

  int cluster_ = 0;
  int rank_ = 0;
  Offers offers_{};
  std::mt19937 random_{7};
};

Grid* grid = nullptr;

ByteCounter& counterOf(BlockState& block, const void* address) {
  const ptrdiff_t offset = grid->block().offsetOf(address);
  grid->require(block.counters.contains(offset), "the use of a counter that is not open");
  return block.counters[offset];
}

}  // namespace

void runGrid(const GridLaunch& launch) {
  const auto [threads, sharedBytes, cluster] = launch.block;
  if (launch.blocks < 1 || launch.blocks > compiler::kMaxBlocks || threads < 1 ||
      threads > compiler::kMaxThreadsPerBlock || threads % kWarpThreads != 0 ||
      cluster > kLargestCluster || launch.blocks % cluster != 0) {
    refuse("cannot launch ", launch.blocks, " blocks of ", threads, " threads in clusters of ",
           cluster);
  }
  Grid running(launch);
  grid = &running;
  running.run();
  grid = nullptr;
  if (!running.fault.empty()) {
    refuse(running.fault);
  }
}

extern "C" {

void emulatorCheckLaunch(unsigned threads, unsigned long argumentBytes) {
  grid->require(static_cast<int>(threads) == grid->launch.block.threads, "a wrong block size");
  grid->require(argumentBytes == grid->launch.argumentBytes, "arguments of a wrong size");
}

unsigned emulatorThread() { return grid->thread; }
unsigned emulatorBlock() { return grid->blockIndex(); }
unsigned emulatorBlocks() { return grid->launch.blocks; }
void emulatorBarrier(int site) { grid->wait({Wait::For::Barrier, site}); }

float emulatorShuffle(float x, int sourceLane, int site) {
  return std::bit_cast<float>(grid->exchange({std::bit_cast<uint32_t>(x)}, site).at(sourceLane)[0]);
}

void emulatorLoadMatrices(unsigned* words, const void* row, bool transposed, int site) {
  Offer offer{};
  std::memcpy(offer.data(), row, 16);
  const Offers& rows = grid->exchange(offer, site);
  loadMatrices(rows, grid->thread % kWarpThreads, transposed, words);
}

void emulatorMultiplyMatrices(float* sums, const unsigned* a, const unsigned* b, bool isBFloat16,
                              int site) {
  const Offers& operands = grid->exchange({a[0], a[1], a[2], a[3], b[0], b[1]}, site);
  multiplyMatrices(operands, grid->thread % kWarpThreads, isBFloat16, sums);
}

char* emulatorShared() { return grid->block().shared.data(); }

void emulatorStartCopy(void* to, const void* from, int bytes) {
  grid->require(grid->block().offsetOf(to) % bytes == 0, "a misaligned copy");
  grid->self().copies.start(to, from, bytes);
}

void emulatorEndCopyGroup() { grid->self().copies.endGroup(); }
void emulatorAwaitCopies(int pendingGroups) { grid->self().copies.await(pendingGroups); }

void emulatorArriveInCluster() {
  ++grid->arrivals;
  grid->advanced = true;
}

void emulatorAwaitCluster() {
  grid->waitForPeers([] { return grid->arrivals == grid->clusterThreads; });
}

void emulatorOpenCounter(void* counter) {
  grid->block().counters[grid->block().offsetOf(counter)] = {};
}

void emulatorExpectBytes(void* counter, int bytes) {
  counterOf(grid->block(), counter).expect(bytes);
  grid->advanced = true;
}

void emulatorAwaitPhase(void* counter, int parity) {
  const ByteCounter& own = counterOf(grid->block(), counter);
  grid->waitForPeers([&] { return own.hasEnded(parity); });
}

void emulatorSend(int peer, float* to, float x, void* counter) {
  if (grid->require(peer < grid->launch.block.cluster && !grid->blocks[peer].hasEnded,
                    "a message to a block that is not running")) {
    BlockState& receiver = grid->blocks[peer];
    std::memcpy(&receiver.shared.at(grid->block().offsetOf(to)), &x, sizeof(x));
    counterOf(receiver, counter).receive(sizeof(x));
    grid->advanced = true;
  }
}

void emulatorAccess(const void* address, int bytes, bool isStore) {
  grid->require(reinterpret_cast<uintptr_t>(address) % bytes == 0, "a misaligned access");
  if (grid->launch.accesses != nullptr) {
    grid->launch.accesses->push_back({address, bytes, isStore});
  }
}

float emulatorFromHalf(unsigned short bits) { return c10::Half(bits, c10::Half::from_bits()); }
unsigned short emulatorToHalf(float x) { return c10::Half(x).x; }
unsigned short emulatorToBFloat16(float x) { return c10::BFloat16(x).x; }
}

}  // namespace nvfuser_bench::emulator
