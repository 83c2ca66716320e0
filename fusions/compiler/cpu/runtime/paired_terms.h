// Packs two consecutive bf16 terms of a sum into each 32-bit word. vdpbf16ps multiplies and adds
// both at once, which doubles the rate of matrix products.
#pragma once

#include "fusions/compiler/cpu/runtime/matrix.h"

namespace nvfuser_bench::runtime {

template <class T>
struct FastestTerms : SingleTerms {};

#ifdef NVFUSER_MULTIPLIES_PAIRS
// A matrix of words, each of which holds two neighbours in a row of `terms`.
struct PairedColumns {
  Strided<BFloat16> terms;
  Size depth;

  bool hasWhole(Size word, Size /*count*/) const {
    return terms.columnStride == 1 && depth - 2 * word >= 2 * kLanes;
  }

  Value loadWhole(Size row, Size word) const {
    return loadFloats(reinterpret_cast<const float*>(terms.data + row * terms.rowStride) + word);
  }

  Value load(Size row, Size word, Size count) const {
    if (__builtin_expect(hasWhole(word, count), true)) {
      return loadWhole(row, word);
    }
    const Size left = depth - 2 * word;
    const Value first = terms.load(row, 2 * word, left);
    const Value second =
        left > kLanes ? terms.load(row, 2 * word + kLanes, left - kLanes) : splat(0);
    return {native::pairNeighbours(first.low, first.high),
            native::pairNeighbours(second.low, second.high)};
  }

  void prefetch(Size row, Size word) const {
    terms.prefetch(row, 2 * word);
    terms.prefetch(row, 2 * word + kLanes);
  }
};

// A matrix of words, each of which holds two neighbours in a column of `terms`.
struct PairedRows {
  Strided<BFloat16> terms;
  Size depth;

  Value load(Size word, Size column, Size count) const {
    const Value second = 2 * word + 1 < depth ? terms.load(2 * word + 1, column, count) : splat(0);
    return map(native::pairExactLanes, terms.load(2 * word, column, count), second);
  }

  void prefetch(Size word, Size column) const {
    terms.prefetch(2 * word, column);
    terms.prefetch(2 * word + 1, column);
  }
};

template <>
struct FastestTerms<BFloat16> {
  static constexpr int kPerWord = 2;

  static Floats multiplyAdd(Floats a, Floats b, Floats c) {
    return native::multiplyAddPairs(a, b, c);
  }

  // Pairs neighbouring columns of a packed left operand, in place.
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

  // Pairs neighbouring rows of a right operand, or of a left one that is used transposed. `to` may
  // be `from`.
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

  template <Size kRowStride>
  __attribute__((noinline, flatten)) static void packLeft(Strided<BFloat16> from,
                                                          Panels<kRowStride> to, Size rows,
                                                          Size depth) {
    packRows(PairedColumns{from, depth}, to, rows, ceilDiv<Size>(depth, 2));
  }

  template <Size kRowStride>
  __attribute__((noinline, flatten)) static void packRight(Strided<BFloat16> from,
                                                           Panels<kRowStride> to, Size depth,
                                                           Size columns) {
    const Size words = ceilDiv<Size>(depth, 2);
    from.runsDownColumns()
        ? packTransposed(PairedColumns{from.transposed(), depth}, to, words, columns)
        : packRows(PairedRows{from, depth}, to, words, columns);
  }
};
#endif

}  // namespace nvfuser_bench::runtime
