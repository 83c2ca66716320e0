// Operands with two bf16 terms of a sum in each word, which doubles the rate of products.
#pragma once

#include "fusions/compiler/cpu/runtime/matrix.h"

namespace nvfuser_bench::runtime {

template <class T>
struct FastestTerms : SingleTerms {};

#ifdef NVFUSER_MULTIPLIES_PAIRS
template <>
struct FastestTerms<BFloat16> {
  static constexpr int kPerWord = 2;

  static Floats multiplyAdd(Floats a, Floats b, Floats c) {
    return native::multiplyAddPairs(a, b, c);
  }

  // For a left operand, in place.
  template <Size kRowStride>
  __attribute__((noinline)) static void joinColumns(Panels<kRowStride> matrix, Size rows,
                                                    Size columns) {
    for (Size row = 0; row < rows; ++row) {
      float* words = matrix.at(row, 0);
      if (columns % 2 != 0) {
        words[columns] = 0;
      }
      for (Size column = 0; column < columns; column += kLanes) {
        const Value x = loadFloats(words + column);
        const Floats pairs = native::pairNeighbours(x.low, x.high);
        __builtin_memcpy(words + column / 2, &pairs, sizeof(pairs));
      }
    }
  }

  // For a right operand, or a left one that is used transposed. `to` may be `from`.
  template <Size kRowStride>
  __attribute__((noinline)) static void joinRows(Panels<kRowStride> from, Panels<kRowStride> to,
                                                 Size rows, Size columns) {
    for (Size row = 0; row < rows; row += 2) {
      for (Size column = 0; column < columns; column += kLanes) {
        const Value second = row + 1 < rows ? loadFloats(from.at(row + 1, column)) : splat(0);
        storeFloats(to.at(row / 2, column),
                    map(native::pairLanes, loadFloats(from.at(row, column)), second));
      }
    }
  }
};
#endif

}  // namespace nvfuser_bench::runtime
