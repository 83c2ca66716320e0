// A generated kernel is a struct. Its members are its operands, and for each stage it has:
//
//   perSlice(stage, at)        computes what is the same for a whole slice
//   perElement(stage, at)      the body of the stage's sweep
//   forOperands(stage, visit)  visits all that perElement touches
//
// On CUDA, forSliceInputs(visit) also visits the tensors that any perSlice loads.
//
// Closures would say the same, but compilers then fail to keep the operands in registers.
#pragma once

namespace nvfuser_bench::runtime {

template <int kNumber>
struct Stage {
  static constexpr int kIndex = kNumber;
};

}  // namespace nvfuser_bench::runtime
