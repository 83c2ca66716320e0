// What the host tells Hopper's copy engine (TMA) about a matrix of 16-bit values.
#pragma once

#include <array>
#include <cstdint>

namespace nvfuser_bench::compiler {

// The dimensions are the columns, which are contiguous, then the rows, then three of the batch.
// Each copy takes a square box of columns and rows, and swizzles it in shared memory.
struct TensorMapShape {
  static constexpr int kRank = 5;

  std::array<uint64_t, kRank> sizes;
  std::array<uint64_t, kRank - 1> byteStrides;  // from the rows on
  uint32_t boxSize;
};

}  // namespace nvfuser_bench::compiler
