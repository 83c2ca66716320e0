#include "fusions/compiler/cpu/tiled_scheduler.h"

#include "fusions/compiler/support/algorithms.h"

namespace nvfuser_bench::compiler {

namespace {

// Multiples of these suit every instruction set's block of registers.
constexpr int64_t kRowGranule = 48;
constexpr int64_t kColumnGranule = 64;
// A larger tile packs its operands fewer times, and its sums then fall out of the shared cache.
constexpr int64_t kMaxTileRows = 1056;
constexpr int64_t kMaxTileColumns = 1024;
// Less work than this does not repay waking a thread.
constexpr double kMinTermsPerWorker = 1 << 18;
// Wider heads would not leave a tile's operands in a core's cache.
constexpr int64_t kMaxHeadSize = 1024;

int64_t workersFor(const TiledKernel& kernel, const CpuDescription& cpu) {
  const double terms =
      static_cast<double>(tripCount(kernel.nest->kept) * kernel.rows() * kernel.columns()) *
      static_cast<double>(kernel.depth());
  return static_cast<int64_t>(std::clamp<double>(terms / kMinTermsPerWorker, 1, cpu.threads));
}

// The tiles with the least work for the busiest worker, where packing costs as much as some more
// rows and columns would.
runtime::Tiling tileProduct(const TiledKernel& kernel, int64_t workers) {
  constexpr int64_t kPackingCost = 24;
  const auto lengths = [&](int64_t extent, int64_t longest, int64_t granule) {
    Sizes all;
    const int64_t fewest = std::max<int64_t>(1, ceilDiv(extent, longest));
    for (int64_t parts = fewest; parts <= fewest + workers; ++parts) {
      all.push_back(std::max(granule, roundUp(ceilDiv(extent, parts), granule)));
    }
    return all;
  };
  runtime::Tiling best;
  int64_t least = INT64_MAX;
  for (const int64_t rows : lengths(kernel.rows(), kMaxTileRows, kRowGranule / 8)) {
    for (const int64_t columns : lengths(kernel.columns(), kMaxTileColumns, kColumnGranule)) {
      const int64_t tiles = tripCount(kernel.nest->kept) * ceilDiv(kernel.rows(), rows) *
                            ceilDiv(kernel.columns(), columns);
      const int64_t work =
          ceilDiv(tiles, workers) * (rows + kPackingCost) * (columns + kPackingCost);
      if (work < least) {
        least = work;
        best = {.splitLength = rows, .tileWidth = columns, .tiles = tiles};
      }
    }
  }
  return best;
}

}  // namespace

std::optional<Schedule> schedule(const TiledKernel& kernel, const CpuDescription& cpu) {
  if (!kernel.nest) {
    return std::nullopt;
  }
  Schedule result{.nest = *kernel.nest};
  const int64_t workers = workersFor(kernel, cpu);
  runtime::Tiling tiling;
  if (kernel.segment.product) {
    if (kernel.dtype == DataType::BFloat16 ? cpu.multipliesBFloat16 && !cpu.multipliesBFloat16Pairs
                                           : kernel.dtype == DataType::Half && cpu.multipliesHalf) {
      return std::nullopt;
    }
    tiling = tileProduct(kernel, workers);
    const bool alongRows =
        result.nest.outer[1].strides[0] == 1 && result.nest.outer[0].strides[0] != 1;
    result.constants = {{"kTransposedA", alongRows}};
    result.label = "tiled product";
  } else {
    if (std::max(kernel.depth(0), kernel.depth(1)) > kMaxHeadSize) {
      return std::nullopt;
    }
    // The gradients of a head's keys and queries each need all of the others.
    const bool isBackward = kernel.segment.attention->isBackward;
    tiling.tiles =
        tripCount(result.nest.kept) * (isBackward ? 1 : ceilDiv(kernel.rows(), kRowGranule));
    const int64_t widest = std::max({kernel.depth(0), kernel.depth(1), int64_t{1}});
    result.constants = {{"kRoomForDim", roundUp(widest, kColumnGranule)},
                        {"kQueries", kRowGranule * (isBackward ? 2 : 1)}};
    result.label = "tiled attention";
  }
  if (tiling.tiles > 0) {
    result.launches = {{tiling, std::min<int64_t>(workers, tiling.tiles)}};
  }
  return result;
}

}  // namespace nvfuser_bench::compiler
