// How the threads of a block, or of a cluster, cover a tile, and what that takes of the chip.
#pragma once

#include <bit>

#include "base/algorithms.h"
#include "fusions/compiler/cuda/choice.h"
#include "fusions/compiler/cuda/description.h"
#include "fusions/compiler/cuda/packets.h"
#include "fusions/compiler/cuda/runtime/shared_layout.h"

namespace nvfuser_bench::compiler {

// The room in the workspace for one partial result of a split slice.
constexpr int64_t kPartialBytes = runtime::kMaxStateFloats * sizeof(float);

// A choice, together with the loops that it applies to.
struct Mapping : GpuChoice {
  LoopNest nest{};
  Packets packets{};

  bool isStaged() const { return inputPath != InputPath::Registers; }
  bool holdsInShared() const { return inputPath == InputPath::StaysInShared; }

  int64_t sliceThreads() const { return std::bit_floor<uint64_t>(threads / slicesPerBlock); }
  int64_t groups() const { return threads / sliceThreads(); }
  // Columns: the threads that read one run of the band.
  int64_t rowThreads() const { return slicesPerBlock * nest.fold / packets.lanes; }
  // Columns: a thread joins the states of its lanes before it meets the other threads.
  bool joinsLanes() const { return statesPerThread() < packets.lanes; }
  int64_t statesPerThread() const {
    return runtime::statesToCollect(static_cast<int>(packets.lanes), static_cast<int>(nest.fold));
  }
  int64_t slices() const { return tripCount(nest.kept) * (columns ? nest.inner.extent : 1); }
  int64_t tiles() const;

  // The unit of these four is a packet for rows, and a run for columns.
  int64_t length() const;
  int64_t stride() const { return columns ? threads / rowThreads() : sliceThreads(); }
  int64_t chunk() const { return items * stride(); }
  int64_t lengthPerBlock() const;

  bool fitsOneChunk() const { return length() <= chunk() * cluster; }
  int64_t splits() const;
};

// Empty if the choice asks for columns, and the tensors' strides do not allow them.
std::optional<Mapping> mappingFor(const StagedKernel& kernel, const Loops& loops,
                                  const GpuChoice& choice);

// The partial results of a split slice can be merged by a launch of their own. This is the number
// of threads that it gives each slice, or 0 if each block of the next stage merges them itself.
int64_t mergeThreads(const StagedKernel& kernel, const Mapping& map);

runtime::SharedLayout sharedLayout(const StagedKernel& kernel, const Mapping& map);

// An estimate that errs on the high side.
int64_t registersPerThread(const StagedKernel& kernel, const Mapping& map);

// The blocks that fit on one multiprocessor. The first counts only shared memory, and the second
// also registers and threads.
int64_t blocksThatFitShared(const StagedKernel& kernel, const Mapping& map,
                            const GpuDescription& gpu);
int64_t blocksThatFit(const StagedKernel& kernel, const Mapping& map, const GpuDescription& gpu);

// The number of a thread's packets whose loads are in flight together.
int64_t batchOf(const StagedKernel& kernel, const Mapping& map);

}  // namespace nvfuser_bench::compiler
