#pragma once

#include "fusions/compiler/passes/loops.h"

namespace nvfuser_bench::compiler {

// The elements that a CUDA thread takes at once, and the registers that they fill.
struct Packets {
  int64_t lanes = 1;
  int64_t elementBytes = 4;   // of the narrowest floating-point tensor
  int64_t registers = 1;      // for one packet of every streamed input
  int64_t heldRegisters = 0;  // for one packet of all that is held at once
  int64_t keptRegisters = 0;  // for one packet of every kept value
  int64_t stagedBytes = 0;    // of the inputs that can be copied straight to shared memory

  int64_t bytes() const { return lanes * elementBytes; }
  bool stagesEveryInput() const { return stagedBytes == 4 * registers; }
  // The number of packets that a thread loads together if it does not hold its slice.
  int64_t streamedItems() const;
};

// Chooses the widest packets that the tensors' alignment allows.
Packets choosePackets(const LoopNest& nest, const StagedKernel& kernel, const Loops& loops);

}  // namespace nvfuser_bench::compiler
