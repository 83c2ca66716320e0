// Where a block keeps what in shared memory. The scheduler and the kernel both read this.
#pragma once

namespace nvfuser_bench::runtime {

constexpr int kWarpThreads = 32;

struct SharedLayout {
  static constexpr int kCounterBytes = 8;
  // Partial sums are joined in rounds, with so many bytes of each thread.
  static constexpr int kJoinBytes = 64;

  int mailboxBytes;  // of each of two
  int scratchBytes;
  int stagedBytes;

  static constexpr int counter(int box) { return box * kCounterBytes; }
  constexpr int mailbox(int box) const { return counter(2) + box * mailboxBytes; }
  constexpr int scratch() const { return (mailbox(2) + 127) / 128 * 128; }
  constexpr int staged() const { return scratch() + scratchBytes; }
  constexpr int bytes() const { return staged() + stagedBytes; }
};

// The parts of a slice that reach a mailbox: one from each warp of each block that shares it.
constexpr int sendersOf(int sliceThreads, int cluster) {
  return (sliceThreads + kWarpThreads - 1) / kWarpThreads * cluster;
}

}  // namespace nvfuser_bench::runtime
