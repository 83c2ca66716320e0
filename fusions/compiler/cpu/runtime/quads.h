// Transposes kLanes rows of any length, four columns at a time. Loads and stores move each row's
// four elements, a quad, to or from its place in a vector. Only the shuffles within 128 bits are
// left, which are the cheapest on every processor.
#pragma once

#include <utility>

#include "fusions/compiler/cpu/runtime/packet.h"

namespace nvfuser_bench::runtime {

constexpr int kQuad = 4;

// In each quad, takes the elements kPicks of `a`'s quad followed by `b`'s.
template <int... kPicks>
Floats pickInQuads(Floats a, Floats b) {
  static constexpr int kPick[] = {kPicks...};
  return [&]<int... kLane>(std::integer_sequence<int, kLane...>)->Floats {
    return __builtin_shufflevector(a, b,
                                   (kLane / kQuad * kQuad + kPick[kLane % kQuad] % kQuad +
                                    kPick[kLane % kQuad] / kQuad * native::kWidth)...);
  }
  (std::make_integer_sequence<int, native::kWidth>());
}

// Transposes each 4x4 block that the vectors' quads make.
inline void transposeQuads(Floats (&x)[kQuad]) {
  const Floats first01 = pickInQuads<0, 4, 1, 5>(x[0], x[1]);
  const Floats second01 = pickInQuads<2, 6, 3, 7>(x[0], x[1]);
  const Floats first23 = pickInQuads<0, 4, 1, 5>(x[2], x[3]);
  const Floats second23 = pickInQuads<2, 6, 3, 7>(x[2], x[3]);
  x[0] = pickInQuads<0, 1, 4, 5>(first01, first23);
  x[1] = pickInQuads<2, 3, 6, 7>(first01, first23);
  x[2] = pickInQuads<0, 1, 4, 5>(second01, second23);
  x[3] = pickInQuads<2, 3, 6, 7>(second01, second23);
}

// Makes a Value of each column of kLanes rows. It rounds `length` up to whole quads, in both what
// it reads and what it writes.
inline void rowsToColumns(const float* rows, Size rowStride, Size length, float* columns) {
  for (Size column = 0; column < length; column += kQuad) {
#pragma GCC unroll 2
    for (int half = 0; half < 2; ++half) {
      const float* first = rows + half * native::kWidth * rowStride + column;
      Floats x[kQuad];
#pragma GCC unroll 4
      for (int i = 0; i < kQuad; ++i) {
        x[i] = native::loadQuads(first + i * rowStride, kQuad * rowStride);
      }
      transposeQuads(x);
#pragma GCC unroll 4
      for (int i = 0; i < kQuad; ++i) {
        __builtin_memcpy(columns + (column + i) * kLanes + half * native::kWidth, x + i,
                         sizeof(Floats));
      }
    }
  }
}

// The inverse, to dense rows. A row's last quad can run over into the next rows, and up to three
// elements past the end. So the last quads are written first, and in the order of their rows.
inline void columnsToRows(const float* columns, Size length, float* rows) {
  for (Size column = (length - 1) / kQuad * kQuad; column >= 0; column -= kQuad) {
#pragma GCC unroll 2
    for (int half = 0; half < 2; ++half) {
      Floats x[kQuad];
#pragma GCC unroll 4
      for (int i = 0; i < kQuad; ++i) {
        __builtin_memcpy(x + i, columns + (column + i) * kLanes + half * native::kWidth,
                         sizeof(Floats));
      }
      transposeQuads(x);
      float* first = rows + half * native::kWidth * length + column;
      [&]<int... kRow>(std::integer_sequence<int, kRow...>) {
        (native::storeQuad<kRow / kQuad>(first + kRow * length, x[kRow % kQuad]), ...);
      }
      (std::make_integer_sequence<int, native::kWidth>());
    }
  }
}

}  // namespace nvfuser_bench::runtime
