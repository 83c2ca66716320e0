// Where a block keeps what in shared memory. The scheduler and the kernel both read this.
#pragma once

namespace nvfuser_bench::runtime {

constexpr int kWarpThreads = 32;

struct SharedLayout {
  static constexpr int kCounterBytes = 8;
  static constexpr int kAlignment = 128;
  // Partial sums are joined in rounds, in which each thread contributes this many bytes.
  static constexpr int kJoinBytes = 64;
  // Extra states after each row of the scratch area, so that a column falls into different banks.
  static constexpr int kScratchPadding = 2;

  int mailboxBytes;  // for each of the two boxes
  int scratchBytes;
  int stagedBytes;

  static constexpr int counter(int box) { return box * kCounterBytes; }
  constexpr int mailbox(int box) const { return counter(2) + box * mailboxBytes; }
  constexpr int scratch() const { return (mailbox(2) + kAlignment - 1) / kAlignment * kAlignment; }
  constexpr int staged() const { return scratch() + scratchBytes; }
  constexpr int bytes() const { return staged() + stagedBytes; }
};

// The parts of a slice that reach a mailbox: one from each warp of each block that shares it.
constexpr int sendersOf(int sliceThreads, int cluster) {
  return (sliceThreads + kWarpThreads - 1) / kWarpThreads * cluster;
}

// The states that each thread of a band of columns passes through the scratch area: one for each
// lane, or one for each of the two slices that its packet can touch.
constexpr int statesToCollect(int lanes, int fold) {
  return fold >= lanes && lanes > 2 ? 2 : lanes;
}

// The partial results that a thread loads together when it merges those of a split slice.
constexpr int kPartialsPerTrip = 4;

}  // namespace nvfuser_bench::runtime
