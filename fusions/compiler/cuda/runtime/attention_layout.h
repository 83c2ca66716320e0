// The tiles of an attention block, and their shared memory. The scheduler reads this too.
#pragma once

namespace nvfuser_bench::runtime {

enum class AttentionKind { Forward, Backward, Decoding };

// A block keeps its own rows, which are queries or keys, and streams through the others.
struct AttentionLayout {
  static constexpr int kWarps = 4;
  static constexpr int kThreads = 32 * kWarps;
  // Eight rows of 16-bit values then fall into different banks.
  static constexpr int kPadding = 16;

  AttentionKind kind;
  int headSize;
  int rowTiles;  // of 16 rows, in each warp
  int streamedRows;
  int sets;  // of two streamed tiles each
  int randoms;

  constexpr bool isBackward() const { return kind == AttentionKind::Backward; }
  constexpr bool isDecoding() const { return kind == AttentionKind::Decoding; }

  // The tensor cores sum 16 terms at a time, so a head is padded with zeros.
  constexpr int dim() const { return (headSize + 15) / 16 * 16; }
  // In decoding, all warps have the same queries and take different keys.
  constexpr int ownRows() const { return (isDecoding() ? 1 : kWarps) * 16 * rowTiles; }
  constexpr int ownTiles() const { return isBackward() ? 2 : 1; }
  // With wider heads, the registers hold only one of dK and dV, so each gets blocks of its own.
  constexpr int blocksPerKeyTile() const { return dim() > 128 ? 2 : 1; }
  // What a query has summed over some of the keys: its result, its maximum and its total.
  constexpr int partialFloats() const { return dim() + 4; }

  // True if no tile reaches past the last query or key, so that the kernel needs no bounds.
  constexpr bool tilesAreWhole(long long queries, long long keys) const {
    return queries % ownRows() == 0 && keys % (isBackward() ? ownRows() : streamedRows) == 0;
  }

  constexpr int pitch() const { return 2 * dim() + kPadding; }
  constexpr int randomBytes() const { return ownRows() * (2 * streamedRows + kPadding); }
  constexpr int randomStart() const {
    return (ownTiles() * ownRows() + 2 * sets * streamedRows) * pitch();
  }
  constexpr int bytes() const { return randomStart() + sets * randoms * randomBytes(); }
};

}  // namespace nvfuser_bench::runtime
