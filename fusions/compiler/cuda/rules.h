// The rules that choose how a GPU's threads cover a kernel over slices.
#pragma once

#include "fusions/compiler/cuda/mapping.h"

namespace nvfuser_bench::compiler {

constexpr int64_t kBlockThreads = 256;
constexpr int64_t kSmallestBlock = 128;
constexpr int64_t kLargestBlock = 512;  // which leaves a thread 128 registers
constexpr int64_t kCacheLineBytes = 128;
constexpr int64_t kUsualBandBytes = 2 * kCacheLineBytes;
// While one block reduces, two others keep memory busy.
constexpr int64_t kEnoughResidentBlocks = 3;
// Enough blocks for several waves, so that the last, partly filled wave costs little.
constexpr int64_t kBlocksPerMultiprocessor = 16;

class GpuRules {
 public:
  GpuRules(const StagedKernel& kernel, const Loops& loops, const GpuDescription& gpu)
      : kernel_(kernel), loops_(loops), gpu_(gpu) {}

  // Tiles whose slices are read again by each sweep. Columns are not possible for every layout.
  Mapping streamingRows(int64_t mostThreads) const;
  std::optional<Mapping> streamingColumns(int64_t bandBytes, int64_t threads = kBlockThreads) const;

  // The same tile, but holding its slices on chip. Empty if they do not fit.
  std::optional<Mapping> holding(Mapping map, int64_t resident, int64_t largestCluster) const;
  bool gainsFromHolding(const Mapping& streaming) const;

  // Rows that also keep sums down the columns. Empty if those do not fit.
  std::optional<Mapping> rowsWithPartialSums() const;

  // The best tile of each kind, and the choice between the kinds.
  Mapping bestRows() const;
  std::optional<Mapping> bestColumns() const;
  bool prefersColumns(const Mapping& rows, const Mapping& columns) const;

  // Fills in the split, the register limit and the loading of weights, which follow from the tile.
  Mapping completed(Mapping map) const;
  static int64_t chunksPerBlockFor(const Mapping& map, int64_t tiles, int64_t blocksWanted);
  bool sweepsInChunks(const Mapping& map) const;
  bool hasWeights() const;

 private:
  static Mapping withStreamedItems(Mapping map);
  bool hasLightSweeps() const;
  bool holdsLightRow(const Mapping& map) const;
  int64_t residentBlocksFor(const Mapping& map) const;

  const StagedKernel& kernel_;
  const Loops& loops_;
  const GpuDescription& gpu_;
};

}  // namespace nvfuser_bench::compiler
