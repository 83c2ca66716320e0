// The rules that choose the tiles and workers of a matrix product or an attention on a CPU.
#include "fusions/compiler/cpu/tiled_scheduler.h"

#include <numeric>

#include "base/algorithms.h"
#include "base/text.h"

namespace nvfuser_bench::compiler {

namespace {

// Multiples of these are whole register blocks with every instruction set.
constexpr int64_t kRowGranule = 48;
constexpr int64_t kColumnGranule = 64;
// A larger tile packs its operands less often, but beyond these sizes its sums leave the shared
// cache.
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

int64_t productTiles(const TiledKernel& kernel, int64_t rows, int64_t columns) {
  return tripCount(kernel.nest->kept) * ceilDiv(kernel.rows(), rows) *
         ceilDiv(kernel.columns(), columns);
}

// Chooses the tile size that gives the busiest worker the least work. Packing a tile's operands is
// taken to cost as much as kPackingCost more rows and columns.
CpuMatrixChoice tileProduct(const TiledKernel& kernel, int64_t workers,
                            int64_t mostRows = kMaxTileRows,
                            int64_t mostColumns = kMaxTileColumns) {
  constexpr int64_t kPackingCost = 24;
  const auto lengths = [&](int64_t extent, int64_t longest, int64_t granule) {
    Sizes all;
    const int64_t fewest = std::max<int64_t>(1, ceilDiv(extent, longest));
    for (int64_t parts = fewest; parts <= fewest + workers; ++parts) {
      all.push_back(std::max(granule, roundUp(ceilDiv(extent, parts), granule)));
    }
    return all;
  };
  CpuMatrixChoice best{};
  int64_t least = INT64_MAX;
  for (const int64_t rows : lengths(kernel.rows(), mostRows, kRowGranule / 8)) {
    for (const int64_t columns : lengths(kernel.columns(), mostColumns, kColumnGranule)) {
      const int64_t work = ceilDiv(productTiles(kernel, rows, columns), workers) *
                           (rows + kPackingCost) * (columns + kPackingCost);
      if (work < least) {
        least = work;
        best = {workers, rows, columns};
      }
    }
  }
  return best;
}

// Where there are few heads, splits the keys so that each worker gets the same number of tasks, and
// several, since sequences differ in length.
CpuMatrixChoice splitKeys(const TiledKernel& kernel, int64_t workers) {
  constexpr int64_t kTasksPerWorker = 4;
  constexpr int64_t kLeastKeysPerSplit = 256;
  const int64_t heads = std::max<int64_t>(1, tripCount(kernel.nest->kept));
  const int64_t wanted =
      workers == 1 || heads >= 2 * kTasksPerWorker * workers
          ? 1
          : roundUp(ceilDiv(kTasksPerWorker * workers, heads), workers / std::gcd(workers, heads));
  return {.workers = workers,
          .rows = kMaxDecodedQueries,
          .splits = std::clamp<int64_t>(kernel.columns() / kLeastKeysPerSplit, 1, wanted)};
}

// True if the rows of k and v are contiguous, and fill whole register blocks.
bool hasWholeRows(const TiledKernel& kernel) {
  const auto isWhole = [&](int loop, int tensor) {
    const Loop& dim = kernel.nest->outer[loop];
    return dim.strides[tensor] == 1 && dim.extent % kColumnGranule == 0;
  };
  return isWhole(0, /*k*/ 1) && isWhole(1, /*v*/ 2);
}

// The tasks of an attention's first launch.
int64_t attentionTasks(const TiledKernel& kernel, const CpuMatrixChoice& choice) {
  // A backward task is a whole head of k and v. A key's gradient sums over all queries and a
  // query's over all keys, so workers that shared a head would write to the same gradients.
  return kernel.segment.attention->isBackward
             ? kernel.keyHeads()
             : tripCount(kernel.nest->kept) * ceilDiv(kernel.rows(), choice.rows) * choice.splits;
}

bool libraryHasBetterInstructions(DataType dtype, const CpuDescription& cpu) {
  switch (dtype) {
    case DataType::BFloat16:
      return cpu.multipliesBFloat16 && !cpu.multipliesBFloat16Pairs;
    case DataType::Half:
      return cpu.multipliesHalf;
    case DataType::Float:
    case DataType::Bool:
    case DataType::Int32:
    case DataType::Int64:
    case DataType::Float8E4M3:
    case DataType::Float8E5M2:
      break;
  }
  return false;
}

}  // namespace

// LibTorch's fp32 products come from MKL, which uses AVX-512 on Intel's processors alone. With the
// same instructions it is a little faster than our kernel.
bool outrunsLibrary(DataType dtype, int64_t rows, double flops, const CpuDescription& cpu) {
  constexpr int64_t kLeastRows = 32;
  constexpr double kLeastFlops = 1 << 24;
  const bool hasBetterInstructions = dtype == DataType::Float
                                         ? cpu.vectorFillsLine() && cpu.isFromAmd
                                         : !libraryHasBetterInstructions(dtype, cpu);
  return hasBetterInstructions && rows >= kLeastRows && flops >= kLeastFlops;
}

std::string describe(const CpuMatrixChoice& choice) {
  return concat("tiles workers=", choice.workers, " rows=", choice.rows,
                choice.columns > 0 ? concat(" columns=", choice.columns) : "",
                choice.splits > 1 ? concat(" splits=", choice.splits) : "");
}

Candidates<CpuMatrixChoice> candidates(const TiledKernel& kernel, const CpuDescription& cpu) {
  if (!kernel.nest) {
    return {.declined = {kUnevenAxes}};
  }
  const int64_t workers = workersFor(kernel, cpu);
  if (kernel.segment.product) {
    if (libraryHasBetterInstructions(kernel.dtype, cpu)) {
      return {.declined = {"LibTorch uses this processor's own instructions for the type"}};
    }
    return {unionOf<CpuMatrixChoice>(
        {}, {tileProduct(kernel, workers), tileProduct(kernel, workers, kMaxTileRows / 4),
             tileProduct(kernel, workers, kMaxTileRows, kMaxTileColumns / 4),
             tileProduct(kernel, 1), tileProduct(kernel, cpu.threads)})};
  }
  if (std::max(kernel.depth(0), kernel.depth(1)) > kMaxHeadSize) {
    return {.declined = {concat("heads are wider than ", kMaxHeadSize)}};
  }
  if (kernel.isDecoding()) {
    return {unionOf<CpuMatrixChoice>({}, {splitKeys(kernel, workers),
                                          {workers, kMaxDecodedQueries},
                                          splitKeys(kernel, 1),
                                          splitKeys(kernel, cpu.threads)})};
  }
  const bool isBackward = kernel.segment.attention->isBackward;
  const int64_t queries = kRowGranule * (isBackward ? 2 : 1);
  return {unionOf<CpuMatrixChoice>({}, {{workers, queries},
                                        {workers, kRowGranule * (isBackward ? 1 : 2)},
                                        {1, queries},
                                        {cpu.threads, queries}})};
}

Schedule apply(const CpuMatrixChoice& choice, const TiledKernel& kernel,
               const CpuDescription& /*cpu*/) {
  Schedule result{.nest = *kernel.nest};
  runtime::Tiling tiling;
  if (kernel.segment.product) {
    tiling = {.splitLength = choice.rows,
              .tileWidth = choice.columns,
              .tiles = productTiles(kernel, choice.rows, choice.columns)};
    const bool alongRows =
        result.nest.outer[1].strides[0] == 1 && result.nest.outer[0].strides[0] != 1;
    result.constants = {{"kTransposedA", alongRows}};
    result.label = "tiled product";
  } else {
    tiling = {.splits = choice.splits,
              .partials = choice.splits,
              .tiles = attentionTasks(kernel, choice)};
    const int64_t widest = std::max({kernel.depth(0), kernel.depth(1), int64_t{1}});
    result.constants = {{"kRoomForDim", roundUp(widest, kColumnGranule)},
                        {"kQueries", choice.rows}};
    if (kernel.isDecoding()) {
      result.constants.emplace_back("kReadsInPlace", hasWholeRows(kernel));
    }
    result.label = attentionLabel(kernel, choice.splits);
  }
  if (tiling.tiles > 0) {
    result.launches = {{tiling, std::min<int64_t>(choice.workers, tiling.tiles)}};
  }
  if (tiling.tiles > 0 && choice.splits > 1) {
    const runtime::Tiling merging{
        .stage = 1, .partials = choice.splits, .tiles = tiling.tiles / choice.splits};
    result.launches.push_back({merging, result.launches[0].blocks});
  }
  return result;
}

}  // namespace nvfuser_bench::compiler
