// The threads and shared memory of an attention block on Hopper. The scheduler reads this too.
#pragma once

namespace nvfuser_bench::runtime {

// A warpgroup is four warps that multiply matrices together. A block's first warpgroup, the
// producer, only starts copies. Each of the others, the consumers, keeps 64 queries or keys.
// The streamed matrices pass through a ring of slots, one tile in each.
struct WarpgroupLayout {
  static constexpr int kGroupThreads = 128;
  static constexpr int kGroupRows = 64;
  static constexpr int kWarpRows = 16;
  // One copy moves a box of 64 x 64 values. Its rows of 128 bytes are the widest that the hardware
  // can swizzle, so a tile with heads of 128 is two such halves, one after the other.
  static constexpr int kBoxSize = 64;
  static constexpr int kRowBytes = 2 * kBoxSize;
  // A tensor map has five dimensions, of which the matrix takes two.
  static constexpr int kMostBatchLoops = 3;
  static constexpr int kStatisticsBytes = 16;  // for each query, in the backward pass
  static constexpr int kRandomPadding = 16;    // puts the rows that a warp reads in different banks

  int dim;
  int consumers;
  int streamedRows;
  int slots;
  int randoms;
  bool isBackward;

  constexpr int threads() const { return (consumers + 1) * kGroupThreads; }
  constexpr int ownRows() const { return consumers * kGroupRows; }
  constexpr int ownTiles() const { return isBackward ? 2 : 1; }

  // The producer gives up its registers to the consumers. Together they have all 65,536.
  constexpr int producerRegisters() const { return consumers == 3 ? 32 : 40; }
  constexpr int consumerRegisters() const { return consumers == 3 ? 160 : 232; }

  // True if no tile reaches past the last query or key, so that the kernel needs no bounds.
  constexpr bool tilesAreWhole(long long queries, long long keys) const {
    return queries % ownRows() == 0 && keys % (isBackward ? ownRows() : streamedRows) == 0;
  }

  constexpr int ownBytes() const { return 2 * dim * ownRows(); }
  constexpr int slotBytes() const { return 2 * dim * streamedRows; }
  constexpr int slotStart() const { return ownTiles() * ownBytes(); }

  // Each slot has room for its queries' statistics, and so have two tiles of own queries in turn.
  constexpr int statisticsSets() const { return isBackward ? slots + 2 : 0; }
  constexpr int statisticsSetBytes() const { return ownRows() * kStatisticsBytes; }
  constexpr int statisticsStart() const { return slotStart() + slots * slotBytes(); }

  // Each warp draws the random halfwords of its own scores, with one row for each query.
  constexpr int warpRandomBytes() const {
    return isBackward ? streamedRows * (2 * kWarpRows + kRandomPadding)
                      : kWarpRows * (2 * streamedRows + kRandomPadding);
  }
  constexpr int randomBytes() const { return ownRows() / kWarpRows * warpRandomBytes(); }
  constexpr int randomStart() const {
    return statisticsStart() + statisticsSets() * statisticsSetBytes();
  }

  // Two barriers for each slot and for the own tiles, and one for each consumer's turn.
  constexpr int barrierStart() const { return randomStart() + randoms * randomBytes(); }
  constexpr int bytes() const { return barrierStart() + 8 * (2 * (slots + 1) + consumers); }
};

}  // namespace nvfuser_bench::runtime
