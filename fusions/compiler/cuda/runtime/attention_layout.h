// The tiles of an attention block, and their shared memory. The scheduler reads this too.
#pragma once

namespace nvfuser_bench::runtime {

// A block keeps its own rows, which are queries or keys, and streams through the others.
struct AttentionLayout {
  static constexpr int kThreads = 128;
  // Eight rows of 16-bit values then fall into different banks.
  static constexpr int kPadding = 16;

  int dim;
  int rowTiles;  // of 16 rows, in each warp
  int streamedRows;
  int randoms;
  bool isBackward;

  constexpr int ownRows() const { return kThreads / 32 * 16 * rowTiles; }
  // The backward pass needs both streamed tiles to the end of a step, so it has two sets.
  constexpr int sets() const { return isBackward ? 2 : 1; }

  // True if no tile reaches past the last query or key, so that the kernel needs no bounds.
  constexpr bool tilesAreWhole(long long queries, long long keys) const {
    return queries % ownRows() == 0 && keys % (isBackward ? ownRows() : streamedRows) == 0;
  }

  constexpr int pitch() const { return 2 * dim + kPadding; }
  constexpr int randomBytes() const { return ownRows() * (2 * streamedRows + kPadding); }
  constexpr int streamedStart() const { return sets() * ownRows() * pitch(); }
  constexpr int randomStart() const {
    return streamedStart() + 2 * sets() * streamedRows * pitch();
  }
  constexpr int bytes() const { return randomStart() + sets() * randoms * randomBytes(); }
};

}  // namespace nvfuser_bench::runtime
