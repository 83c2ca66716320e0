#include "fusions/compiler/cuda/warpgroup_scheduler.h"

#include "base/algorithms.h"
#include "base/text.h"
#include "fusions/compiler/cuda/attention_operands.h"
#include "fusions/compiler/cuda/runtime/warpgroup_layout.h"

namespace nvfuser_bench::compiler {

namespace {

using runtime::WarpgroupLayout;

// A backward step holds its own two tiles and the last step's two.
constexpr int kFewestSlots = 4;
constexpr int kMostSlots = 8;
constexpr int64_t kElementBytes = 2;

// The matrices that the kernel reads come first: q, k, v, and in the backward pass the gradient.
int matricesRead(const TiledKernel& kernel) { return kernel.segment.attention->isBackward ? 4 : 3; }

const Loop& rowsOfMatrix(const TiledKernel& kernel, int matrix) {
  const bool hasKeys = matrix == 1 || matrix == 2;
  return hasKeys ? kernel.nest->inner : kernel.nest->outer.back();
}

TensorMapShape tensorMapOf(const TiledKernel& kernel, int matrix) {
  constexpr uint64_t kAnyStride = 16;  // for a dimension of size 1
  TensorMapShape shape{{static_cast<uint64_t>(kernel.depth()), 1, 1, 1, 1},
                       {kAnyStride, kAnyStride, kAnyStride, kAnyStride},
                       WarpgroupLayout::kBoxSize};
  std::vector<Loop> loops = kernel.nest->kept;
  loops.insert(loops.begin(), rowsOfMatrix(kernel, matrix));
  for (size_t i = 0; i < loops.size(); ++i) {
    if (const int64_t stride = loops[i].strides[matrix]; stride != 0) {
      shape.sizes.at(i + 1) = loops[i].extent;
      shape.byteStrides.at(i) = stride * kElementBytes;
    }
  }
  return shape;
}

// Null where they can.
const char* whyWarpgroupsCannot(const TiledKernel& kernel) {
  const AttentionOperands operands = operandsOf(kernel);
  if (!operands.matricesAligned) {
    return "a matrix is not aligned to 16 bytes";
  }
  if (!operands.randomsAligned) {
    return "dropout needs a multiple of 8 keys";
  }
  if (std::ssize(kernel.nest->kept) > WarpgroupLayout::kMostBatchLoops) {
    return "the batch has more than three axes that cannot be merged";
  }
  if (kernel.rows() == 0 || kernel.columns() == 0) {
    return "a matrix is empty";
  }
  for (int matrix = 0; matrix < matricesRead(kernel); ++matrix) {
    if (const Loop& rows = rowsOfMatrix(kernel, matrix);
        rows.extent > 1 && rows.strides[matrix] == 0) {
      return "a matrix repeats one row";
    }
  }
  return nullptr;
}

// With as many slots as fit.
WarpgroupLayout layoutFor(const WarpgroupChoice& choice, const TiledKernel& kernel,
                          const GpuDescription& gpu) {
  WarpgroupLayout layout{.dim = static_cast<int>(kernel.depth()),
                         .consumers = choice.consumers,
                         .streamedRows = choice.streamedRows,
                         .slots = kMostSlots,
                         .randoms = operandsOf(kernel).randoms,
                         .isBackward = kernel.segment.attention->isBackward};
  while (layout.slots > 0 && layout.bytes() > gpu.sharedBytes - kReservedSharedBytes) {
    --layout.slots;
  }
  return layout;
}

// Best first. A consumer's registers hold its results and one or two tiles of scores.
std::vector<WarpgroupChoice> tileShapes(const TiledKernel& kernel) {
  const bool isNarrow = kernel.depth() == 64;
  const bool isCrowded = operandsOf(kernel).alongKeys > 0;
  if (kernel.segment.attention->isBackward) {
    return isNarrow ? std::vector<WarpgroupChoice>{{2, 64}, {2, 128}}
                    : std::vector<WarpgroupChoice>{{2, 64}};
  }
  return unionOf<WarpgroupChoice>({{2, isCrowded && !isNarrow ? 64 : 128}},
                                  {{2, 128}, {2, 64}, {3, isNarrow ? 128 : 64}, {3, 64}});
}

}  // namespace

std::string describe(const WarpgroupChoice& choice) {
  return concat("warpgroups=", choice.consumers, " step=", choice.streamedRows,
                choice.takesTurns ? " in-turns" : "", choice.stays ? " staying" : "");
}

Candidates<WarpgroupChoice> warpgroupCandidates(const TiledKernel& kernel,
                                                const GpuDescription& gpu) {
  if (!gpu.hasWarpgroups()) {
    return {};
  }
  if (const char* reason = whyWarpgroupsCannot(kernel)) {
    return {.declined = {concat("no warpgroups: ", reason)}};
  }
  std::vector<WarpgroupChoice> choices = tileShapes(kernel);
  std::erase_if(choices, [&](const WarpgroupChoice& choice) {
    return layoutFor(choice, kernel, gpu).slots < kFewestSlots;
  });
  if (choices.empty()) {
    return {.declined = {"no warpgroups: their tiles do not fit in shared memory"}};
  }
  for (WarpgroupChoice other : std::vector(choices)) {
    other.takesTurns = !other.takesTurns;
    choices.push_back(other);
  }
  WarpgroupChoice leaving = choices[0];
  leaving.stays = false;
  choices.push_back(leaving);
  return {choices};
}

Schedule apply(const WarpgroupChoice& choice, const TiledKernel& kernel,
               const GpuDescription& gpu) {
  const WarpgroupLayout layout = layoutFor(choice, kernel, gpu);
  Schedule result{.nest = *kernel.nest,
                  .block = {layout.threads(), layout.bytes()},
                  .label = "tiled attention"};
  const int64_t tiles = ceilDiv(kernel.rows(), layout.ownRows()) +
                        (layout.isBackward ? ceilDiv(kernel.columns(), layout.ownRows()) : 0);
  if (const int64_t all = tripCount(result.nest.kept) * tiles; all > 0) {
    result.launches = {
        {{.tiles = tiles}, choice.stays ? std::min<int64_t>(all, gpu.multiprocessors) : all}};
  }
  for (int matrix = 0; matrix < matricesRead(kernel); ++matrix) {
    result.tensorMaps.push_back(tensorMapOf(kernel, matrix));
  }
  result.constants = {{"kDim", layout.dim},
                      {"kRowTiles", 1},
                      {"kConsumers", layout.consumers},
                      {"kStreamedRows", layout.streamedRows},
                      {"kSlots", layout.slots},
                      {"kTakesTurns", choice.takesTurns},
                      {"kWholeTiles", layout.tilesAreWhole(kernel.rows(), kernel.columns())},
                      {"kTensorMaps", matricesRead(kernel)},
                      {"kRandoms", layout.randoms},
                      {"kRandomsAligned", 1}};
  return result;
}

}  // namespace nvfuser_bench::compiler
