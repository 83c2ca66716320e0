#include "fusions/compiler/cuda/packets.h"

#include "base/algorithms.h"

namespace nvfuser_bench::compiler {

namespace {

using runtime::Access;

// 64 bytes in flight per thread cover the latency of memory at half occupancy.
constexpr int64_t kStreamRegisters = 16;

bool isAligned(const LoopNest& nest, const StagedKernel& kernel, const Loops& loops,
               int64_t lanes) {
  std::vector<Loop> outside = nest.all();
  outside.pop_back();
  for (size_t i = 0; i < kernel.tensors.size(); ++i) {
    const int64_t size = kernel.tensors[i].elementBytes;
    const int64_t bytes = std::min(kMaxAlignment, lanes * size);
    const auto keepsAlignment = [&](const Loop& loop) {
      return loop.strides[i] * size % bytes == 0;
    };
    if (kernel.tensors[i].perElement && !kernel.tensors[i].isIndex &&
        nest.access(static_cast<int>(i)) == Access::Contiguous &&
        (loops.alignments[i] % bytes != 0 || !allOf(outside, keepsAlignment))) {
      return false;
    }
  }
  return nest.inner.extent * nest.fold % lanes == 0;
}

}  // namespace

int64_t Packets::streamedItems() const {
  return std::clamp<int64_t>(kStreamRegisters / registers, 1, 8);
}

Packets choosePackets(const LoopNest& nest, const StagedKernel& kernel, const Loops& loops) {
  Packets packets;
  for (const KernelTensor& tensor : kernel.tensors) {
    if (tensor.isLarge() && tensor.elementBytes == 2) {
      packets.elementBytes = 2;
    }
  }
  packets.lanes = kMaxAlignment / packets.elementBytes;
  while (packets.lanes > 1 && !isAligned(nest, kernel, loops, packets.lanes)) {
    packets.lanes /= 2;
  }
  const auto registersFor = [&](int bytes) { return ceilDiv(packets.lanes * bytes, 4); };
  int64_t registers = 0;
  for (int i = 0; i < std::ssize(kernel.tensors); ++i) {
    if (const KernelTensor& tensor = kernel.tensors[i]; tensor.isLarge() && !tensor.written) {
      registers += registersFor(tensor.elementBytes);
      const int64_t bytes = packets.lanes * tensor.elementBytes;
      packets.stagedBytes +=
          nest.access(i) == Access::Contiguous && bytes >= 4 && !tensor.lookup ? bytes : 0;
    }
  }
  packets.registers = std::max<int64_t>(registers, 1);
  for (int stage = 0; stage < std::ssize(kernel.stages); ++stage) {
    int64_t held = 0;
    for (const int bytes : kernel.heldSizes(stage)) {
      held += registersFor(bytes);
    }
    packets.heldRegisters = std::max(packets.heldRegisters, held);
  }
  for (const auto& [id, value] : kernel.kept) {
    packets.keptRegisters += registersFor(value.elementBytes);
  }
  return packets;
}

}  // namespace nvfuser_bench::compiler
