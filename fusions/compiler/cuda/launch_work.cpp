#include "fusions/compiler/cuda/launch_work.h"

namespace nvfuser_bench::compiler {

namespace {

int64_t elementsOf(const Mapping& map) { return tripCount(map.nest.all()) * map.nest.fold; }

// The bytes of each element that one stage reads from memory, or writes to it.
int64_t bytesPerElement(const StagedKernel& kernel, int stage, bool isHeld, bool written) {
  int64_t bytes = 0;
  for (const KernelTensor& tensor : kernel.tensors) {
    const int last = isHeld ? tensor.firstStage : tensor.lastStage;
    if (tensor.isLarge() && tensor.written == written && tensor.firstStage <= stage &&
        stage <= last) {
      bytes += tensor.elementBytes;
    }
  }
  return bytes;
}

// One stage over all tiles. A block that has several tiles makes these trips for each.
LaunchWork workOfStage(const StagedKernel& kernel, const Mapping& map, int stage) {
  const bool isHeld = map.fitsOneChunk();
  const int64_t read = bytesPerElement(kernel, stage, isHeld, /*written=*/false);
  const int64_t written = bytesPerElement(kernel, stage, isHeld, /*written=*/true);
  const int64_t batch = map.isStaged() ? map.items : batchOf(kernel, map);
  const int64_t chunks = std::min(map.chunksPerBlock, ceilDiv(map.length(), map.chunk()));
  LaunchWork work{(read + written) * elementsOf(map),
                  read * map.packets.lanes * batch * map.threads,
                  read > 0 ? chunks * ceilDiv(map.items, batch) : 0};
  // Reading each sum of an earlier stage costs one more trip to memory.
  for (int earlier = 0; map.splits() > 1 && earlier < stage; ++earlier) {
    work.serialTrips += std::ssize(kernel.stages[earlier].accumulators);
  }
  return work;
}

LaunchWork workOfMerge(const StagedKernel& kernel, const Mapping& map, int64_t stage) {
  const auto sums = std::ssize(kernel.stages[stage].accumulators);
  const int64_t threads = mergeThreads(kernel, map);
  const int64_t perTrip = std::min(map.splits(), threads * runtime::kPartialsPerTrip);
  return {sums * map.slices() * map.splits() * kPartialBytes,
          map.threads / threads * perTrip * kPartialBytes, sums * ceilDiv(map.splits(), perTrip)};
}

// L2 serves the second read, so that counts as a trip but not as bytes.
LaunchWork workOfRound(const StagedKernel& kernel, const Mapping& map,
                       const runtime::Tiling& tiling) {
  LaunchWork work;
  for (const int stage : {0, 1}) {
    const int64_t tiles = stage == 0 ? tiling.tiles - tiling.tilesBehind : tiling.tilesBehind;
    const int64_t bytes = bytesPerElement(kernel, stage, /*isHeld=*/true, /*written=*/false) +
                          bytesPerElement(kernel, stage, /*isHeld=*/true, /*written=*/true);
    if (tiles > 0) {
      const LaunchWork own = workOfStage(kernel, map, stage);
      work = {work.bytes + bytes * (elementsOf(map) / map.tiles()) * tiles,
              std::max(work.bytesInFlight, own.bytesInFlight),
              std::max(work.serialTrips, own.serialTrips)};
    }
  }
  return work;
}

LaunchWork workOf(const StagedKernel& kernel, const Mapping& map, const Launch& launch) {
  if (launch.tiling.onlyMerges != 0) {
    return workOfMerge(kernel, map, launch.tiling.stage);
  }
  if (map.tilesPerRound > 0) {
    return workOfRound(kernel, map, launch.tiling);
  }
  if (map.splits() > 1) {
    return workOfStage(kernel, map, static_cast<int>(launch.tiling.stage));
  }
  LaunchWork work;
  for (int stage = 0; stage < std::ssize(kernel.stages); ++stage) {
    const LaunchWork own = workOfStage(kernel, map, stage);
    work = {work.bytes + own.bytes, std::max(work.bytesInFlight, own.bytesInFlight),
            work.serialTrips + own.serialTrips * ceilDiv(map.tiles() * map.cluster, launch.blocks)};
  }
  return work;
}

}  // namespace

void countWork(const StagedKernel& kernel, const Mapping& map, Schedule& schedule) {
  for (Launch& launch : schedule.launches) {
    launch.work = workOf(kernel, map, launch);
  }
  KernelWork& work = schedule.work;
  for (const KernelTensor& tensor : kernel.tensors) {
    work.leastBytes += tensor.isLarge() ? tensor.elementBytes * elementsOf(map) : 0;
  }
  work.threads = map.tiles() * map.cluster * map.splits() * map.threads;
  if (map.chunksPerBlock > 1) {
    work.sweepLoops = std::ranges::count_if(kernel.stages, &Stage::sweeps);
    work.chunks = map.tiles() * ceilDiv(map.length(), map.chunk()) * map.threads;
  }
}

}  // namespace nvfuser_bench::compiler
