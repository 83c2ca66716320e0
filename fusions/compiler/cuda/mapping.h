// How the threads of a block, or of a cluster, cover a tile.
#pragma once

#include "fusions/compiler/cuda/description.h"
#include "fusions/compiler/cuda/packets.h"
#include "fusions/compiler/cuda/runtime/shared_layout.h"
#include "fusions/compiler/support/algorithms.h"

namespace nvfuser_bench::compiler {

struct Mapping {
  bool columns = false;
  LoopNest nest{};
  Packets packets{};
  int64_t threads = 0;
  int64_t sliceThreads = 0;
  int64_t cluster = 1;
  int64_t items = 1;  // the packets of a thread's chunk
  int64_t tiles = 0;
  int64_t tileWidth = 1;
  int64_t length = 0;   // rows: packets in a slice. Columns: runs.
  int64_t stride = 1;   // between a thread's packets, in the same unit
  bool staged = false;  // inputs come through shared memory
  bool holdsInShared = false;
  bool sumsInRegisters = true;

  int64_t groups() const { return threads / sliceThreads; }
  int64_t chunk() const { return items * stride; }
  bool fitsOneChunk() const { return length <= chunk() * cluster; }
  // A block's share of a slice. Rows are cut between cache lines.
  int64_t lengthPerBlock() const {
    return roundUp(ceilDiv(length, cluster), columns || cluster == 1 ? 1 : 8);
  }
};

// Nothing where a kernel of its own would take the partial sums faster.
std::optional<Mapping> chooseMapping(const StagedKernel& kernel, const Loops& loops,
                                     const GpuDescription& gpu);

runtime::SharedLayout sharedLayout(const StagedKernel& kernel, const Mapping& map);

// The blocks that a multiprocessor is sure to take. The kernel is compiled to fit so many.
int64_t residentBlocks(const StagedKernel& kernel, const Mapping& map, const GpuDescription& gpu);

// True if the kernel would still fit `resident` times with an eighth fewer registers.
bool hasSpareRegisters(const StagedKernel& kernel, const Mapping& map, int64_t resident);

}  // namespace nvfuser_bench::compiler
