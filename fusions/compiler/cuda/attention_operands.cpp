#include "fusions/compiler/cuda/attention_operands.h"

namespace nvfuser_bench::compiler {

namespace {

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

}  // namespace nvfuser_bench::compiler
