#include "fusions/compiler/cuda/tiled_scheduler.h"

#include "fusions/compiler/cuda/runtime/attention_layout.h"
#include "fusions/compiler/ir/data_type.h"
#include "fusions/compiler/support/algorithms.h"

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

}  // namespace

std::optional<Schedule> schedule(const TiledKernel& kernel, const GpuDescription& gpu) {
  if (!kernel.segment.attention || info(kernel.dtype).bytes != 2 || gpu.architecture < 80 ||
      kernel.depth(0) != kernel.depth(1) || (kernel.depth() != 64 && kernel.depth() != 128) ||
      std::max(kernel.rows(), kernel.columns()) > kMaxLength) {
    return std::nullopt;
  }
  const bool isBackward = kernel.segment.attention->isBackward;
  const auto firstDepth = static_cast<int>(kernel.nest->kept.size());
  bool matricesAligned = true;
  bool randomsAligned = true;
  int randoms = 0;
  int largeOperands = 0;
  bool usesPositions = false;
  for (int index = 0; index < std::ssize(kernel.tensors); ++index) {
    const TiledTensor& tensor = kernel.tensors[index];
    if (tensor.role != nullptr) {
      const bool aligned =
          isAligned(kernel, index, firstDepth) || isAligned(kernel, index, firstDepth + 1);
      if (tensor.written && !aligned) {
        return std::nullopt;
      }
      matricesAligned &= aligned;
    } else if (tensor.random) {
      ++randoms;
      randomsAligned &= isAligned(kernel, index, firstDepth + 3);
    } else {
      largeOperands += kernel.nest->inner.strides[index] != 0 && !tensor.positions ? 1 : 0;
      usesPositions |= tensor.positions;
    }
  }
  // Each fragment of k and v then serves two multiplications, if the registers allow it.
  const bool twoRowTiles = !isBackward && matricesAligned && largeOperands == 0 &&
                           (kernel.depth() == 64 ? randomsAligned : randoms == 0);
  // Half as many scores leave room for what generated code needs.
  const bool isCrowded =
      isBackward ? kernel.depth() > 64 || largeOperands + randoms > 0 ||
                       (usesPositions && gpu.architecture < 90)
                 : kernel.depth() > 64 && twoRowTiles && (usesPositions || gpu.architecture != 90);
  const runtime::AttentionLayout layout{static_cast<int>(kernel.depth()), twoRowTiles ? 2 : 1,
                                        isCrowded ? 32 : 64, randoms, isBackward};
  if (layout.bytes() > gpu.sharedBytes - kReservedSharedBytes) {
    return std::nullopt;
  }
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
                      {"kRandoms", randoms},
                      {"kMatricesAligned", matricesAligned},
                      {"kRandomsAligned", randomsAligned}};
  return result;
}

}  // namespace nvfuser_bench::compiler
