#include "fusions/compiler/cuda/special_schedulers.h"

#include "base/text.h"
#include "fusions/compiler/cuda/packets.h"
#include "fusions/compiler/cuda/rules.h"
#include "fusions/compiler/cuda/scheduler.h"

namespace nvfuser_bench::compiler {

namespace {

// What block.cuh and run.cuh expect of every plan, for a kernel whose threads work alone.
Constants loneThreadConstants(const StagedKernel& kernel, const LoopNest& nest, int64_t lanes,
                              int64_t items, int64_t batch, int64_t threadCount) {
  return {{"kThreads", kBlockThreads},
          {"kSliceThreads", 1},
          {"kCluster", 1},
          {"kResidentBlocks", 1},
          {"kLanes", lanes},
          {"kItems", items},
          {"kBatch", batch},
          {"kOneChunk", true},
          {"kStaged", false},
          {"kHoldsInShared", false},
          {"kMailboxBytes", 0},
          {"kScratchBytes", 0},
          {"kSplit", false},
          {"kInRounds", false},
          {"kMergeThreads", 0},
          {"kWideIndex", needsWideIndex(nest, kernel.tensors.size(), threadCount)}};
}

}  // namespace

std::string describe(const GpuScatterChoice& choice) {
  return concat("scatter terms-in-flight=", choice.termsInFlight);
}

std::string describe(const GpuTransposingChoice& choice) {
  return concat("transposing side=", choice.side);
}

Candidates<GpuScatterChoice> candidates(const ScatterKernel& kernel,
                                        const GpuDescription& /*gpu*/) {
  const int64_t items =
      std::min<int64_t>(4, choosePackets(kernel.nest, kernel.staged, kernel.loops).streamedItems());
  return {{{items}, {2 * items}}};
}

// Each thread computes one packet of the result.
Schedule apply(const GpuScatterChoice& choice, const ScatterKernel& kernel,
               const GpuDescription& /*gpu*/) {
  const int64_t lanes = choosePackets(kernel.nest, kernel.staged, kernel.loops).lanes;
  const int64_t threads = tripCount(kernel.nest.kept) * (kernel.nest.inner.extent / lanes);
  Schedule result{
      .tile = TileKind::Scatter,
      .nest = kernel.nest,
      .constants = loneThreadConstants(kernel.staged, kernel.nest, lanes, choice.termsInFlight,
                                       choice.termsInFlight, threads),
      .block = {kBlockThreads},
      .label = "scatter"};
  if (threads > 0) {
    result.launches = {{{}, ceilDiv(threads, kBlockThreads)}};
  }
  return result;
}

Candidates<GpuTransposingChoice> candidates(const TransposingKernel& kernel,
                                            const GpuDescription& /*gpu*/) {
  // A side of 64 gives whole cache lines in 16-bit types. Where packets are narrow, a thread would
  // need too many of them for that.
  const bool isWide = choosePackets(kernel.nest, kernel.staged, kernel.loops).lanes > 2;
  return {isWide ? std::vector<GpuTransposingChoice>{{64}, {32}}
                 : std::vector<GpuTransposingChoice>{{32}, {64}}};
}

Schedule apply(const GpuTransposingChoice& choice, const TransposingKernel& kernel,
               const GpuDescription& /*gpu*/) {
  const int64_t perThread = choice.side * choice.side / kBlockThreads;
  const Packets packets = choosePackets(kernel.nest, kernel.staged, kernel.loops);
  const int64_t lanes = std::min(packets.lanes, perThread);
  LoopNest turned = kernel.nest;
  std::swap(turned.inner, turned.outer[0]);
  const int64_t crossLanes =
      std::min(choosePackets(turned, kernel.staged, kernel.loops).lanes, perThread);
  const int64_t blocks = tripCount(kernel.nest.kept) * ceilDiv(kernel.rows(), choice.side) *
                         ceilDiv(kernel.columns(), choice.side);
  const int64_t tileBytes = choice.side * (choice.side + 1) * sizeof(float);
  const int64_t items = perThread / lanes;
  Schedule result{
      .tile = TileKind::Transposing,
      .nest = kernel.nest,
      .transposed = kernel.transposed,
      .constants =
          unionOf(loneThreadConstants(kernel.staged, kernel.nest, lanes, items,
                                      std::min(items, 2 * packets.streamedItems()), blocks),
                  {{"kSide", choice.side}, {"kCrossLanes", crossLanes}}),
      .block = {kBlockThreads, static_cast<int>(tileBytes * std::ssize(kernel.transposed))},
      .label = "transposing tiles"};
  if (blocks > 0) {
    result.launches = {{{}, blocks}};
  }
  return result;
}

}  // namespace nvfuser_bench::compiler
