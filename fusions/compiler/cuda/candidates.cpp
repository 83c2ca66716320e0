// Lists the schedules of a GPU kernel over slices: the rules' choice, and then others worth timing.
#include "base/text.h"
#include "fusions/compiler/cuda/rules.h"
#include "fusions/compiler/cuda/scheduler.h"

namespace nvfuser_bench::compiler {

namespace {

// The share of L2 that a round may fill. Large GPUs keep a copy of a line in each half of it.
constexpr double kRoundShareOfCache = 0.4;

class GpuCandidates {
 public:
  GpuCandidates(const StagedKernel& kernel, const Loops& loops, const GpuDescription& gpu)
      : kernel_(kernel), loops_(loops), gpu_(gpu), rules_(kernel, loops, gpu) {}

  Candidates<GpuChoice> list() && {
    if (kernel_.partialSums() > 0) {
      listWithPartialSums();
    } else {
      listWithoutPartialSums();
    }
    return std::move(result_);
  }

 private:
  // A kernel that keeps values between sweeps can only run where its slices are held.
  void offer(const Mapping& map) {
    const bool fits = map.threads <= gpu_.threads && blocksThatFitShared(kernel_, map, gpu_) > 0;
    if (fits && (kernel_.kept.empty() || map.fitsOneChunk())) {
      appendUnique<GpuChoice>(result_.choices, map);
    }
  }

  void offerCompleted(const std::optional<Mapping>& map) {
    if (map) {
      offer(rules_.completed(*map));
    }
  }

  void listWithPartialSums() {
    if (!kernel_.reduces() || loops_.innermostIsKept ||
        tripCount(loops_.kept) * tripCount(loops_.reduced) == 0) {
      result_.declined.emplace_back("column sums need a reduction along contiguous rows to join");
      return;
    }
    const std::optional<Mapping> held = rules_.rowsWithPartialSums();
    if (!held) {
      result_.declined.emplace_back("a row and its column sums do not fit on chip");
      return;
    }
    // These blocks load their next tile as they work, so one on each multiprocessor will do.
    Mapping staged = *held;
    staged.inputPath = held->holdsInShared() ? held->inputPath : InputPath::ThroughShared;
    // The copy's addresses would spill where the sums already found no registers, and a mask's
    // generator needs some too.
    const bool isShortOfRegisters =
        !held->sumsInRegisters && anyOf(kernel_.tensors, std::mem_fn(&KernelTensor::random));
    const bool stages = gpu_.copiesToShared() && !isShortOfRegisters &&
                        blocksThatFitShared(kernel_, staged, gpu_) >= kLargestBlock / held->threads;
    const Mapping best = rules_.completed(stages ? staged : *held);
    offer(best);
    offerCompleted(held);
    offerOtherWeightLoads(best);
  }

  void listWithoutPartialSums() {
    const Mapping rows = rules_.bestRows();
    const std::optional<Mapping> columns = rules_.bestColumns();
    const bool takesColumns = columns && rules_.prefersColumns(rows, *columns);
    const Mapping best = rules_.completed(takesColumns ? *columns : rows);
    if (!best.fitsOneChunk() && kernel_.heldBytes() > 0) {
      result_.declined.push_back(concat("not held: a slice of ",
                                        tripCount(loops_.reduced) * kernel_.heldBytes(),
                                        " bytes fits no block or cluster"));
      if (!kernel_.kept.empty()) {
        return;
      }
    }
    offer(best);
    offerInRounds(rules_.completed(takesColumns ? rules_.streamingColumns(kUsualBandBytes).value()
                                                : rules_.streamingRows(kBlockThreads)));
    if (!loops_.innermostIsKept) {  // otherwise rows would use one element of each cache line
      offerCompleted(takesColumns ? rows : columns);
    }
    offerOtherTiles(best.columns);
    offerOtherSplits(best);
    offerOtherResidency(best);
    offerOtherWeightLoads(best);
  }

  // Each launch writes one round of tiles and sums the next, so what it reads again is still in L2.
  void offerInRounds(Mapping map) {
    if (map.splits() == 1 || kernel_.stages.size() != 2 || kernel_.heldBytes() == 0) {
      return;
    }
    int64_t bytesPerElement = 0;
    for (const KernelTensor& tensor : kernel_.tensors) {
      bytesPerElement += tensor.isLarge() ? tensor.elementBytes : 0;
    }
    const int64_t tileBytes = map.slicesPerBlock * tripCount(loops_.reduced) * bytesPerElement;
    const int64_t most = static_cast<int64_t>(kRoundShareOfCache * gpu_.cacheBytes) / tileBytes;
    if (most == 0) {
      result_.declined.push_back(
          concat("not in rounds: a tile of ", tileBytes, " bytes would not stay in L2"));
    }
    for (const int64_t tiles : {most, most / 2}) {
      map.tilesPerRound = tiles;
      map.chunksPerBlock =
          GpuRules::chunksPerBlockFor(map, tiles, int64_t{2} * gpu_.multiprocessors);
      if (tiles > 0 && tiles < map.tiles() && map.splits() > 1 && mergeThreads(kernel_, map) == 0) {
        offer(map);
      }
    }
  }

  // The usual tile without holding, and other block sizes and band widths, held where they can be.
  void offerOtherTiles(bool columns) {
    const auto offerHeld = [&](const std::optional<Mapping>& map, int64_t resident) {
      const bool holds = map && rules_.gainsFromHolding(*map);
      const auto held =
          holds ? rules_.holding(*map, resident, gpu_.largestCluster()) : std::nullopt;
      offerCompleted(held ? held : map);
    };
    const auto streaming = [&](int64_t threads) {
      return columns ? rules_.streamingColumns(kUsualBandBytes, threads)
                     : rules_.streamingRows(threads);
    };
    offerCompleted(streaming(kBlockThreads));
    offerHeld(streaming(kBlockThreads), 2);
    offerHeld(streaming(kBlockThreads), kEnoughResidentBlocks);
    offerHeld(streaming(kSmallestBlock), 4);
    offerHeld(streaming(kLargestBlock), 1);
    if (columns) {
      offerHeld(rules_.streamingColumns(kUsualBandBytes / 2), 2);
      offerHeld(rules_.streamingColumns(2 * kUsualBandBytes), 2);
    }
  }

  void offerOtherSplits(Mapping map) {
    for (const int64_t blocks : {kBlocksPerMultiprocessor / 4, 4 * kBlocksPerMultiprocessor}) {
      if (rules_.sweepsInChunks(map)) {
        map.chunksPerBlock =
            GpuRules::chunksPerBlockFor(map, map.tiles(), blocks * gpu_.multiprocessors);
        offer(map);
      }
    }
  }

  // Limits the registers so that one more block fits. The tuner skips the kernel if it then spills.
  void offerOtherResidency(Mapping map) {
    map.residentBlocks = std::max(map.residentBlocks, blocksThatFit(kernel_, map, gpu_)) + 1;
    if (map.residentBlocks <=
        std::min(gpu_.threads / map.threads, blocksThatFitShared(kernel_, map, gpu_))) {
      offer(map);
    }
  }

  void offerOtherWeightLoads(Mapping map) {
    map.loadsWeightsEarly = rules_.hasWeights() && !map.loadsWeightsEarly;
    offer(map);
  }

  const StagedKernel& kernel_;
  const Loops& loops_;
  const GpuDescription& gpu_;
  GpuRules rules_;
  Candidates<GpuChoice> result_;
};

}  // namespace

Candidates<GpuChoice> candidates(const StagedKernel& kernel, const Loops& loops,
                                 const GpuDescription& gpu) {
  return GpuCandidates(kernel, loops, gpu).list();
}

}  // namespace nvfuser_bench::compiler
