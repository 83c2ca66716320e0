// Products of a few rows with a large matrix, which is read where it lies. Packing it would take
// longer than the product does. Its rows must be contiguous, and whole panels long.
#pragma once

#include "fusions/compiler/cpu/runtime/matrix.h"

namespace nvfuser_bench::runtime {

// The rows of `a` and `c` that each of these functions takes.
constexpr int kThinRows = 4;

// Lane i of the result is the sum of the lanes of sums[i].
inline Floats sumEach(Floats (&sums)[native::kWidth]) {
  native::Ints evens;
#pragma GCC unroll 16
  for (int lane = 0; lane < native::kWidth; ++lane) {
    evens[lane] = 2 * lane;
  }
#pragma GCC unroll 4
  for (int pairs = native::kWidth / 2; pairs > 0; pairs /= 2) {
#pragma GCC unroll 8
    for (int i = 0; i < pairs; ++i) {
      sums[i] = native::pick(sums[2 * i], sums[2 * i + 1], evens) +
                native::pick(sums[2 * i], sums[2 * i + 1], evens + 1);
    }
  }
  return sums[0];
}

// Both functions prefetch from `later` the element that matches each one that they read from `b`.

// Computes c = a times the transpose of the first `count` rows of b.
template <Size kARow, Size kCRow>
__attribute__((noinline, flatten)) void multiplyThinByRows(Panels<kARow> a, auto b, Panels<kCRow> c,
                                                           Size count, Size depth, auto later) {
  constexpr int kAtOnce = native::kWidth / kThinRows;
  for (Size first = 0; first < count; first += kAtOnce) {
    Floats sums[native::kWidth] = {};
    for (Size column = 0; column < depth; column += kLanes) {
#pragma GCC unroll 4
      for (int i = 0; i < kAtOnce; ++i) {
        later.prefetch(first + i, column);
        const Value right = b.loadWhole(smaller(first + i, count - 1), column);
#pragma GCC unroll 4
        for (int row = 0; row < kThinRows; ++row) {
          const Value left = loadFloats(a.data + row * kARow + column);
          Floats& sum = sums[row * kAtOnce + i];
          sum = native::multiplyAdd(left.high, right.high,
                                    native::multiplyAdd(left.low, right.low, sum));
        }
      }
    }
    const Floats all = sumEach(sums);
#pragma GCC unroll 4
    for (int row = 0; row < kThinRows; ++row) {
      __builtin_memcpy(c.data + row * kCRow + first,
                       reinterpret_cast<const char*>(&all) + row * kAtOnce * sizeof(float),
                       kAtOnce * sizeof(float));
    }
  }
}

// Adds a times the first `count` rows of b to c.
template <Size kARow, Size kCRow>
__attribute__((noinline, flatten)) void addThinProduct(Panels<kARow> a, auto b, Panels<kCRow> c,
                                                       Size count, Size columns, auto later) {
  constexpr int kValues = kPanel / kLanes;
  for (Size column = 0; column < columns; column += kPanel) {
    Value sums[kThinRows * kValues] = {};
    for (Size step = 0; step < count; ++step) {
#pragma GCC unroll 2
      for (int i = 0; i < kValues; ++i) {
        later.prefetch(step, column + i * kLanes);
        const Value right = b.loadWhole(step, column + i * kLanes);
#pragma GCC unroll 4
        for (int row = 0; row < kThinRows; ++row) {
          Value& sum = sums[row * kValues + i];
          sum = multiplyAdd(splat(a.data[row * kARow + step]), right, sum);
        }
      }
    }
#pragma GCC unroll 8
    for (int i = 0; i < kThinRows * kValues; ++i) {
      float* to = c.at(i / kValues, column) + i % kValues * kLanes;
      storeFloats(to, loadFloats(to) + sums[i]);
    }
  }
}

}  // namespace nvfuser_bench::runtime
