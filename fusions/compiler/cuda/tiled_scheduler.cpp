#include "fusions/compiler/cuda/tiled_scheduler.h"

#include "base/algorithms.h"
#include "base/text.h"
#include "fusions/compiler/cuda/runtime/attention_layout.h"
#include "fusions/compiler/ir/data_type.h"

namespace nvfuser_bench::compiler {

namespace {

constexpr int64_t kMaxLength = 1 << 24;  // positions are floats
constexpr int kElementsPerCopy = 8;
constexpr int64_t kMaxGpuHeadSize = 256;  // a warp's sums for a wider head would fill its registers

// True if the tensor can move 16 bytes at a time along the loop `contiguous`.
bool isAligned(const TiledKernel& kernel, int tensor, int contiguous) {
  const LoopNest& nest = *kernel.nest;
  std::vector<Loop> loops = nest.all();
  bool aligned = kernel.alignments[tensor] == kMaxAlignment;
  for (int loop = 0; loop < std::ssize(loops); ++loop) {
    const int64_t stride = loops[loop].strides[tensor];
    const bool isDepth = loop == std::ssize(nest.kept) || loop == std::ssize(nest.kept) + 1;
    aligned &= loop == contiguous ? stride == 1 : isDepth || stride % kElementsPerCopy == 0;
  }
  return aligned;
}

// What the choice of tiles depends on, beside the head size.
struct AttentionOperands {
  bool resultsAligned = true;
  bool matricesAligned = true;
  bool randomsAligned = true;
  int randoms = 0;
  int alongKeys = 0;  // tensors that generated code reads for each score
  bool usesPositions = false;
};

AttentionOperands operandsOf(const TiledKernel& kernel) {
  const auto firstDepth = static_cast<int>(kernel.nest->kept.size());
  AttentionOperands operands;
  for (int index = 0; index < std::ssize(kernel.tensors); ++index) {
    const TiledTensor& tensor = kernel.tensors[index];
    if (tensor.role != nullptr) {
      const bool aligned =
          isAligned(kernel, index, firstDepth) || isAligned(kernel, index, firstDepth + 1);
      operands.resultsAligned &= aligned || !tensor.written;
      operands.matricesAligned &= aligned;
    } else if (tensor.random) {
      ++operands.randoms;
      operands.randomsAligned &= isAligned(kernel, index, firstDepth + 3);
    } else {
      operands.alongKeys += kernel.nest->inner.strides[index] != 0 && !tensor.positions ? 1 : 0;
      operands.usesPositions |= tensor.positions;
    }
  }
  return operands;
}

// Returns null if they can.
const char* whyTensorCoresCannot(const TiledKernel& kernel, const GpuDescription& gpu) {
  if (!kernel.segment.attention) {
    return "cuBLAS does plain products better";
  }
  if (gpu.architecture < 80) {
    return "it needs sm_80 or later";
  }
  if (kernel.dtype != DataType::Half && kernel.dtype != DataType::BFloat16) {
    return "it needs fp16 or bf16";
  }
  if (!kernel.nest) {
    return kUnevenAxes;
  }
  if (kernel.depth(0) != kernel.depth(1)) {
    return "it needs the same head size for v as for q and k";
  }
  if (kernel.depth() == 0 || kernel.depth() % kElementsPerCopy != 0 ||
      kernel.depth() > kMaxGpuHeadSize) {
    return "it needs a head size that is a multiple of 8, up to 256";
  }
  if (std::max(kernel.rows(), kernel.columns()) > kMaxLength) {
    return "it takes at most 2^24 positions";
  }
  return operandsOf(kernel).resultsAligned ? nullptr : "a result is not aligned to 16 bytes";
}

GpuAttentionChoice bestTiles(const TiledKernel& kernel, const GpuDescription& gpu) {
  const bool isBackward = kernel.segment.attention->isBackward;
  const AttentionOperands operands = operandsOf(kernel);
  // With two row tiles, each fragment of k and v is used twice. That needs spare registers.
  const bool twoRowTiles = !isBackward && operands.matricesAligned && operands.alongKeys == 0 &&
                           kernel.depth() <= 128 &&
                           (kernel.depth() <= 64 ? operands.randomsAligned : operands.randoms == 0);
  // Where masks or dropout need many registers, a step takes half as many scores.
  const bool isCrowded = isBackward
                             ? kernel.depth() > 64 || operands.alongKeys + operands.randoms > 0 ||
                                   (operands.usesPositions && gpu.architecture < 90)
                             : kernel.depth() > 64 && twoRowTiles &&
                                   (operands.usesPositions || gpu.architecture != 90);
  return {twoRowTiles ? 2 : 1, isCrowded ? 32 : 64};
}

runtime::AttentionLayout layoutFor(const GpuAttentionChoice& choice, const TiledKernel& kernel) {
  using Kind = runtime::AttentionKind;
  const bool isBackward = kernel.segment.attention->isBackward;
  // The backward pass needs both streamed tiles to the end of a step, so it has two sets.
  return {.kind = isBackward            ? Kind::Backward
                  : kernel.isDecoding() ? Kind::Decoding
                                        : Kind::Forward,
          .headSize = static_cast<int>(kernel.depth()),
          .rowTiles = choice.rowTiles,
          .streamedRows = choice.streamedRows,
          .sets = isBackward ? 2 : std::max(1, choice.sets),
          .randoms = operandsOf(kernel).randoms};
}

// How many of the choice's blocks have room in a multiprocessor's shared memory.
int blocksThatFit(const GpuAttentionChoice& choice, const TiledKernel& kernel,
                  const GpuDescription& gpu) {
  return gpu.sharedBytes / (layoutFor(choice, kernel).bytes() + kReservedSharedBytes);
}

std::vector<GpuAttentionChoice> tileChoices(const TiledKernel& kernel, const GpuDescription& gpu) {
  std::vector<GpuAttentionChoice> choices{{1, 64}, {1, 32}};
  if (kernel.depth() > 128) {
    choices.push_back({1, 16});
  } else if (!kernel.segment.attention->isBackward) {  // backward, dK and dV fill the registers
    choices.insert(choices.end(), {{2, 64}, {2, 32}});
  }
  return unionOf<GpuAttentionChoice>({bestTiles(kernel, gpu)}, choices);
}

// Splits the keys until every multiprocessor is full, and until no block has so many that one long
// sequence would finish well after the others.
std::vector<GpuAttentionChoice> decodingChoices(const TiledKernel& kernel,
                                                const GpuDescription& gpu) {
  constexpr int64_t kMostKeysPerSplit = 4096;
  constexpr int64_t kMostSplits = 256;
  constexpr int kEnoughResidentBlocks = 3;
  // A set of tiles then has 16 KiB or more, except with the narrowest heads.
  const int step = kernel.depth() <= 64 ? 128 : 64;
  const int64_t most = std::clamp<int64_t>(kernel.columns() / (2 * step), 1, kMostSplits);
  const int64_t tiles = tripCount(kernel.nest->kept) * ceilDiv(kernel.rows(), int64_t{16});
  const auto withSets = [&](int sets) {
    GpuAttentionChoice choice{1, step, sets};
    const int resident = std::min(blocksThatFit(choice, kernel, gpu), kEnoughResidentBlocks);
    choice.splits = std::clamp<int64_t>(
        std::max(int64_t{resident} * gpu.multiprocessors / std::max<int64_t>(tiles, 1),
                 ceilDiv(kernel.columns(), kMostKeysPerSplit)),
        1, most);
    return choice;
  };
  const int64_t splits = withSets(2).splits;
  return unionOf<GpuAttentionChoice>({}, {withSets(2),
                                          withSets(1),
                                          withSets(3),
                                          {1, step, 2, ceilDiv(splits, int64_t{2})},
                                          {1, step, 2, std::min(2 * splits, most)}});
}

void addLaunches(const GpuAttentionChoice& choice, const TiledKernel& kernel, Schedule& schedule) {
  const runtime::AttentionLayout layout = layoutFor(choice, kernel);
  const int64_t queryTiles = ceilDiv(kernel.rows(), layout.ownRows());
  const auto launch = [&](int64_t heads, const runtime::Tiling& tiling) {
    if (heads * tiling.tiles > 0) {
      schedule.launches.push_back({tiling, heads * tiling.tiles});
    }
  };
  if (layout.isBackward()) {
    const int64_t keyTiles = ceilDiv(kernel.columns(), layout.ownRows());
    launch(kernel.keyHeads(),
           {.tiles = keyTiles * layout.blocksPerKeyTile() + queryTiles * kernel.groupSize()});
    return;
  }
  const int64_t heads = tripCount(kernel.nest->kept);
  launch(heads,
         {.splits = choice.splits, .partials = choice.splits, .tiles = queryTiles * choice.splits});
  if (choice.splits > 1) {
    launch(heads, {.stage = 1, .partials = choice.splits, .tiles = queryTiles});
    schedule.workspaceBytes =
        heads * kernel.rows() * choice.splits * layout.partialFloats() * int64_t{sizeof(float)};
  }
}

}  // namespace

std::string describe(const GpuAttentionChoice& choice) {
  return concat("tiles rows-per-warp=", 16 * choice.rowTiles, " step=", choice.streamedRows,
                choice.sets > 0 ? concat(" sets=", choice.sets, " splits=", choice.splits) : "");
}

Candidates<GpuAttentionChoice> candidates(const TiledKernel& kernel, const GpuDescription& gpu) {
  if (const char* reason = whyTensorCoresCannot(kernel, gpu)) {
    return {.declined = {reason}};
  }
  std::vector<GpuAttentionChoice> choices =
      kernel.isDecoding() ? decodingChoices(kernel, gpu) : tileChoices(kernel, gpu);
  std::erase_if(choices, [&](const GpuAttentionChoice& choice) {
    return blocksThatFit(choice, kernel, gpu) == 0;
  });
  if (choices.empty()) {
    return {.declined = {"its tiles do not fit in shared memory"}};
  }
  return {choices};
}

Schedule apply(const GpuAttentionChoice& choice, const TiledKernel& kernel,
               const GpuDescription& /*gpu*/) {
  const AttentionOperands operands = operandsOf(kernel);
  const runtime::AttentionLayout layout = layoutFor(choice, kernel);
  Schedule result{.nest = *kernel.nest,
                  .block = {runtime::AttentionLayout::kThreads, layout.bytes()},
                  .label = attentionLabel(kernel, choice.splits)};
  addLaunches(choice, kernel, result);
  const bool tilesAreWhole = kernel.segment.attention->lengths < 0 &&
                             layout.tilesAreWhole(kernel.rows(), kernel.columns());
  result.constants = {{"kHeadSize", layout.headSize},
                      {"kRowTiles", layout.rowTiles},
                      {"kStreamedRows", layout.streamedRows},
                      {"kSets", layout.sets},
                      {"kWholeTiles", tilesAreWhole},
                      {"kRandoms", operands.randoms},
                      {"kMatricesAligned", operands.matricesAligned},
                      {"kRandomsAligned", operands.randomsAligned}};
  return result;
}

}  // namespace nvfuser_bench::compiler
