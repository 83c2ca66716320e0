// The micro-kernel that multiplies float32 matrices, and the copies that pack operands for it.
#pragma once

#include "fusions/compiler/cpu/runtime/packet.h"
#include "fusions/compiler/runtime/position.h"

namespace nvfuser_bench::runtime {

// A block of sums fills most registers: 12 of AVX2's 16, and 24 of the 32 that others have.
constexpr int kBlockRows = 6;
#ifdef NVFUSER_AVX2
constexpr int kBlockVectors = 2;
#else
constexpr int kBlockVectors = 4;
#endif
constexpr int kPanel = kBlockVectors * native::kWidth;
// Padding for a row whose length is a power of two. Without it, a column's elements would all fall
// into a few sets of the cache.
constexpr int kRowPadding = kCacheLine / sizeof(float);

// A left operand, read one element at a time.
template <Size kRowStride, Size kDepthStride>
struct Elements {
  const float* data;
};

// A right operand or a result, in panels of kPanel columns.
template <Size kRowStride>
struct Panels {
  float* data;
  Size panelStride = kPanel;

  float* at(Size row, Size column) const {
    return data + column / kPanel * panelStride + row * kRowStride + column % kPanel;
  }
  Panels from(Size row, Size column) const { return {at(row, column), panelStride}; }
};

// Computes one register block of c. Unless `later` is null, it also prefetches from `c` and from
// `later`, each at one cache line per four steps. Unrolling the steps would gain nothing, and take
// a third longer to compile.
template <class Terms, int kRows, Size kARow, Size kADepth, Size kBRow, Size kCRow>
void multiplyBlock(const float* a, const float* b, float* c, Size depth, bool adds, auto later) {
  Floats sums[kRows][kBlockVectors] = {};
  for (Size step = 0; step < depth; ++step) {
    if constexpr (requires { *later; }) {
      prefetchLine(c + 4 * step);
      prefetchLine(later + 4 * step);
    }
    Floats right[kBlockVectors];
#pragma GCC unroll 4
    for (int i = 0; i < kBlockVectors; ++i) {
      __builtin_memcpy(right + i, b + step * kBRow + i * native::kWidth, sizeof(Floats));
    }
#pragma GCC unroll 6
    for (int row = 0; row < kRows; ++row) {
      const Floats left = splatFloats(a[row * kARow + step * kADepth]);
#pragma GCC unroll 4
      for (int i = 0; i < kBlockVectors; ++i) {
        sums[row][i] = Terms::multiplyAdd(left, right[i], sums[row][i]);
      }
    }
  }
#pragma GCC unroll 12
  for (int i = 0; i < kRows * kBlockVectors; i += 2) {
    float* to = c + i / kBlockVectors * kCRow + i % kBlockVectors * native::kWidth;
    const Floats* pair = sums[i / kBlockVectors] + i % kBlockVectors;
    const Value sum{pair[0], pair[1]};
    storeFloats(to, adds ? sum + loadFloats(to) : sum);
  }
}

// Computes c = a b, or c += a b if `adds`. It reads and writes whole panels. Each panel of b stays
// in the nearest cache while all rows of a go past it. `kLieFarAway` says that b and c may be
// outside the core's cache, and has them prefetched.
template <class Terms, bool kLieFarAway = false, Size kARow, Size kADepth, Size kBRow, Size kCRow>
__attribute__((noinline, flatten)) void multiply(Elements<kARow, kADepth> a, Panels<kBRow> b,
                                                 Panels<kCRow> c, Size rows, Size columns,
                                                 Size depth, bool adds) {
  const Size words = ceilDiv<Size>(depth, Terms::kPerWord);
  const Size floatsPerRow = kLieFarAway ? smaller(words * kPanel / (rows + 1), words) : 0;
  for (Size column = 0; column < columns; column += kPanel) {
    Size row = 0;
    const auto partOfNextPanel = [&] {
      if constexpr (kLieFarAway) {
        return b.at(0, column + kPanel < columns ? column + kPanel : 0) + row * floatsPerRow;
      } else {
        return nullptr;
      }
    };
    const auto blocksOf = [&]<int kRows>(Size end) {
      for (; row + kRows <= end; row += kRows) {
        multiplyBlock<Terms, kRows, kARow, kADepth, kBRow, kCRow>(
            a.data + row * kARow, b.at(0, column), c.at(row, column), words, adds,
            partOfNextPanel());
      }
    };
    // A block of two rows has too few independent sums to hide their latency, so 6 + 2 rows are
    // done as 4 + 4.
    blocksOf.template operator()<kBlockRows>(rows % kBlockRows == 2 ? rows - 8 : rows);
    blocksOf.template operator()<4>(rows);
    blocksOf.template operator()<1>(rows);
  }
}

// A matrix in a tensor's memory.
template <class T>
struct Strided {
  T* data;
  Size rowStride;
  Size columnStride;

  Strided transposed() const { return {data, columnStride, rowStride}; }

  bool runsDownColumns() const { return rowStride == 1 && columnStride != 1; }

  bool hasWhole(Size /*column*/, Size count) const { return columnStride == 1 && count >= kLanes; }

  Value loadWhole(Size row, Size column) const {
    return Packet<T>::load(data + row * rowStride + column).decode();
  }

  // Lanes from `count` on are zero.
  Value load(Size row, Size column, Size count) const {
    if (__builtin_expect(hasWhole(column, count), true)) {
      return loadWhole(row, column);
    }
    const T* from = data + row * rowStride + column * columnStride;
    const int lanes = count > 0 ? static_cast<int>(smaller<Size>(count, kLanes)) : 0;
    return (columnStride == 1 ? Packet<T>::loadFirst(from, lanes)
                              : Packet<T>::gather(from, columnStride, lanes))
        .decode();
  }

  void store(Size row, Size column, Size count, Value x) const {
    T* to = data + row * rowStride + column * columnStride;
    if (columnStride == 1 && count >= kLanes) {
      Packet<T>::encode(x).store(to);
    } else {
      Packet<T>::encode(x).scatter(to, columnStride,
                                   static_cast<int>(smaller<Size>(count, kLanes)));
    }
  }

  // Rows are short and far apart, which the hardware's prefetcher cannot follow, so we prefetch.
  void prefetch(Size row, Size column) const {
    Packet<T>::prefetchFar(data, sizeof(T) * (row * rowStride + column));
  }
};

// Each round interleaves the upper half of the rows with the lower.
inline void transpose(Floats (&rows)[native::kWidth]) {
  native::Ints lower;
#pragma GCC unroll 16
  for (int lane = 0; lane < native::kWidth; ++lane) {
    lower[lane] = lane / 2 + lane % 2 * native::kWidth;
  }
#pragma GCC unroll 4
  for (int round = 1; round < native::kWidth; round *= 2) {
    Floats mixed[native::kWidth];
#pragma GCC unroll 16
    for (int row = 0; row < native::kWidth; ++row) {
      mixed[row] = native::pick(rows[row / 2], rows[row / 2 + native::kWidth / 2],
                                lower + row % 2 * native::kWidth / 2);
    }
#pragma GCC unroll 16
    for (int row = 0; row < native::kWidth; ++row) {
      rows[row] = mixed[row];
    }
  }
}

// pack() for a column-major matrix, of which `columnsOf` is the transpose. It writes a multiple of
// kLanes rows.
template <Size kRowStride>
void packTransposed(auto columnsOf, Panels<kRowStride> to, Size rows, Size columns) {
  for (Size column = 0; column < ceilDiv<Size>(columns, kPanel) * kPanel;
       column += native::kWidth) {
    for (Size row = 0; row < rows; row += kLanes) {
      // A block at the matrix's edge is staged in an array, since unrolling its many cases would be
      // slow to compile.
      const bool isWhole =
          column + native::kWidth <= columns && columnsOf.hasWhole(row, rows - row);
      Value edge[native::kWidth];
      for (int i = 0; !isWhole && i < native::kWidth; ++i) {
        edge[i] = column + i < columns ? columnsOf.load(column + i, row, rows - row) : splat(0);
      }
      Floats halves[2][native::kWidth];
#pragma GCC unroll 16
      for (int i = 0; i < native::kWidth; ++i) {
        const Value x = isWhole ? columnsOf.loadWhole(column + i, row) : edge[i];
        columnsOf.prefetch(column + i + 2 * native::kWidth, row);
        halves[0][i] = x.low;
        halves[1][i] = x.high;
      }
      transpose(halves[0]);
      transpose(halves[1]);
#pragma GCC unroll 32
      for (int i = 0; i < kLanes; ++i) {
        __builtin_memcpy(to.at(row + i, column), &halves[i / native::kWidth][i % native::kWidth],
                         sizeof(Floats));
      }
    }
  }
}

// pack() for any other matrix, one row at a time.
template <Size kRowStride>
void packRows(auto from, Panels<kRowStride> to, Size rows, Size columns) {
  const Size lead = 1 + 1024 / (columns + 1);
  for (Size row = 0; row < rows; ++row) {
    for (Size column = 0; column < ceilDiv<Size>(columns, kPanel) * kPanel; column += kLanes) {
      from.prefetch(row + lead, column);
      storeFloats(to.at(row, column),
                  column < columns ? from.load(row, column, columns - column) : splat(0));
    }
  }
}

// Converts a matrix to float32 panels, and pads the last panel with zeros.
template <class T, Size kRowStride>
__attribute__((noinline, flatten)) void pack(Strided<T> from, Panels<kRowStride> to, Size rows,
                                             Size columns) {
  from.runsDownColumns() ? packTransposed(from.transposed(), to, rows, columns)
                         : packRows(from, to, rows, columns);
}

template <class T, Size kRowStride>
__attribute__((noinline, flatten)) void unpack(Panels<kRowStride> from, Strided<T> to, Size rows,
                                               Size columns) {
  for (Size row = 0; row < rows; ++row) {
    for (Size column = 0; column < columns; column += kLanes) {
      to.prefetch(row + 8, column);
      to.store(row, column, columns - column, loadFloats(from.at(row, column)));
    }
  }
}

// The default way for packed operands to hold the terms of a sum: one in each 32-bit word. There is
// then nothing to join. paired_terms.h has the other way.
struct SingleTerms {
  static constexpr int kPerWord = 1;
  static Floats multiplyAdd(Floats a, Floats b, Floats c) { return native::multiplyAdd(a, b, c); }
  static void joinColumns(auto /*matrix*/, Size /*rows*/, Size /*columns*/) {}
  static void joinRows(auto /*from*/, auto /*to*/, Size /*rows*/, Size /*columns*/) {}

  // packLeft() and packRight() pack an operand and join its terms in one pass.
  static void packLeft(auto from, auto to, Size rows, Size depth) { pack(from, to, rows, depth); }
  static void packRight(auto from, auto to, Size depth, Size columns) {
    pack(from, to, depth, columns);
  }
};

}  // namespace nvfuser_bench::runtime
