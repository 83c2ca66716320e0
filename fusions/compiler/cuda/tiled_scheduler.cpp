#include "fusions/compiler/cuda/tiled_scheduler.h"

#include "base/algorithms.h"
#include "base/text.h"
#include "fusions/compiler/cuda/runtime/attention_layout.h"
#include "fusions/compiler/ir/data_type.h"

namespace nvfuser_bench::compiler {

namespace {

constexpr int64_t kMaxLength = 1 << 24;  // positions are floats
constexpr int kElementsPerCopy = 8;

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
  if (kernel.depth(0) != kernel.depth(1) || (kernel.depth() != 64 && kernel.depth() != 128)) {
    return "it needs heads of 64 or 128";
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
                           (kernel.depth() == 64 ? operands.randomsAligned : operands.randoms == 0);
  // Where masks or dropout need many registers, a step takes half as many scores.
  const bool isCrowded = isBackward
                             ? kernel.depth() > 64 || operands.alongKeys + operands.randoms > 0 ||
                                   (operands.usesPositions && gpu.architecture < 90)
                             : kernel.depth() > 64 && twoRowTiles &&
                                   (operands.usesPositions || gpu.architecture != 90);
  return {twoRowTiles ? 2 : 1, isCrowded ? 32 : 64};
}

runtime::AttentionLayout layoutFor(const GpuAttentionChoice& choice, const TiledKernel& kernel) {
  return {static_cast<int>(kernel.depth()), choice.rowTiles, choice.streamedRows,
          operandsOf(kernel).randoms, kernel.segment.attention->isBackward};
}

}  // namespace

std::string describe(const GpuAttentionChoice& choice) {
  return concat("tiles rows-per-warp=", 16 * choice.rowTiles, " step=", choice.streamedRows);
}

Candidates<GpuAttentionChoice> candidates(const TiledKernel& kernel, const GpuDescription& gpu) {
  if (const char* reason = whyTensorCoresCannot(kernel, gpu)) {
    return {.declined = {reason}};
  }
  std::vector<GpuAttentionChoice> choices =
      unionOf<GpuAttentionChoice>({bestTiles(kernel, gpu)}, {{1, 64}, {1, 32}});
  if (!kernel.segment.attention->isBackward) {  // backward, dK and dV fill the registers
    choices = unionOf<GpuAttentionChoice>(choices, {{2, 64}, {2, 32}});
  }
  const auto overflows = [&](const GpuAttentionChoice& choice) {
    return layoutFor(choice, kernel).bytes() > gpu.sharedBytes - kReservedSharedBytes;
  };
  std::erase_if(choices, overflows);
  if (choices.empty()) {
    return {.declined = {"its tiles do not fit in shared memory"}};
  }
  return {choices};
}

Schedule apply(const GpuAttentionChoice& choice, const TiledKernel& kernel,
               const GpuDescription& /*gpu*/) {
  const bool isBackward = kernel.segment.attention->isBackward;
  const AttentionOperands operands = operandsOf(kernel);
  const runtime::AttentionLayout layout = layoutFor(choice, kernel);
  Schedule result{.nest = *kernel.nest,
                  .block = {runtime::AttentionLayout::kThreads, layout.bytes()},
                  .label = "tiled attention"};
  const int64_t tiles = ceilDiv(kernel.rows(), layout.ownRows()) +
                        (isBackward ? ceilDiv(kernel.columns(), layout.ownRows()) : 0);
  if (const int64_t blocks = tripCount(result.nest.kept) * tiles; blocks > 0) {
    result.launches = {{{.tiles = tiles}, blocks}};
  }
  result.constants = {{"kDim", layout.dim},
                      {"kRowTiles", layout.rowTiles},
                      {"kStreamedRows", layout.streamedRows},
                      {"kWholeTiles", layout.tilesAreWhole(kernel.rows(), kernel.columns())},
                      {"kRandoms", operands.randoms},
                      {"kMatricesAligned", operands.matricesAligned},
                      {"kRandomsAligned", operands.randomsAligned}};
  return result;
}

}  // namespace nvfuser_bench::compiler
