// Matrices that a warp holds in registers, and their products on tensor cores.
#pragma once

#include "fusions/compiler/cuda/runtime/packet.cuh"

namespace nvfuser_bench::runtime {

inline int laneIndex() { return threadIndex() % 32; }

constexpr bool isBFloat16(Half /*type*/) { return false; }
constexpr bool isBFloat16(BFloat16 /*type*/) { return true; }

// A matrix of sums in mma.sync's layout: tiles of 16 x 8, of which each lane has two neighbouring
// elements in one row, and the same two in the row 8 below. Operands in shared memory are rows of
// T, kPitch bytes apart.
template <class T, int kPitch, int kRowTiles, int kColumns>
struct Fragments {
  static constexpr int kRows = 2 * kRowTiles;  // that a lane has a part of
  static constexpr int kTiles = kColumns / 8;

  float x[kRowTiles][kTiles][4] = {};

  // A lane's row number `own`, counted from the warp's first.
  static int rowOf(int own) { return 8 * own + laneIndex() / 4; }
  static int firstColumn() { return laneIndex() % 4 * 2; }

  // `column` counts from firstColumn(), and is 0, 1, 8, 9, 16, ...
  float& at(int own, int column) { return x[own / 2][column / 8][own % 2 * 2 + column % 2]; }

  void forColumns(int own, auto visit) {
#pragma unroll
    for (int i = 0; i < 2 * kTiles; ++i) {
      visit(i / 2 * 8 + i % 2, at(own, i / 2 * 8 + i % 2));
    }
  }

  void forEach(auto visit) {
#pragma unroll
    for (int own = 0; own < kRows; ++own) {
      forColumns(own, [&](int column, float& value) { visit(own, column, value); });
    }
  }

  // Adds the products of the rows of `a` with the rows of `b`.
  template <int kDepth>
  void addRowProducts(const char* a, const char* b) {
    a += laneIndex() % 16 * kPitch + laneIndex() / 16 * 16;
    b += (laneIndex() / 16 * 8 + laneIndex() % 8) * kPitch + laneIndex() / 8 % 2 * 16;
#pragma unroll
    for (int depth = 0; depth < kDepth; depth += 16) {
      unsigned left[kRowTiles][4];
#pragma unroll
      for (int tile = 0; tile < kRowTiles; ++tile) {
        loadMatrices<false>(left[tile], a + 16 * tile * kPitch + 2 * depth);
      }
#pragma unroll
      for (int tile = 0; tile < kTiles; tile += 2) {
        unsigned right[4];
        loadMatrices<false>(right, b + 8 * tile * kPitch + 2 * depth);
        addTwoTiles(tile, left, right);
      }
    }
  }

  // Adds `a`, rounded to T, times `b`. Two tiles of sums have the layout of one left operand, so
  // nothing moves between lanes.
  template <int kDepth>
  void addProduct(const Fragments<T, kPitch, kRowTiles, kDepth>& a, const char* b) {
    b += laneIndex() % 16 * kPitch + laneIndex() / 16 * 16;
#pragma unroll
    for (int depth = 0; depth < kDepth; depth += 16) {
      unsigned left[kRowTiles][4];
#pragma unroll
      for (int i = 0; i < 4 * kRowTiles; ++i) {
        left[i / 4][i % 4] = encodeWord(T{}, a.x[i / 4][depth / 8 + i % 4 / 2] + i % 2 * 2, 2);
      }
#pragma unroll
      for (int tile = 0; tile < kTiles; tile += 2) {
        unsigned right[4];
        loadMatrices<true>(right, b + depth * kPitch + 16 * tile);
        addTwoTiles(tile, left, right);
      }
    }
  }

  // Writes the warp's rows before `end`, as far as column kWidth.
  template <int kWidth>
  void store(T* first, Size rowStride, int end) const {
#pragma unroll
    for (int own = 0; own < kRows; ++own) {
      if (rowOf(own) < end) {
        T* to = first + rowOf(own) * rowStride + firstColumn();
#pragma unroll
        for (int tile = 0; tile < kWidth / 8; ++tile) {
          const unsigned word = encodeWord(T{}, x[own / 2][tile] + own % 2 * 2, 2);
          storeGlobal<4>(to + 8 * tile, &word);
        }
      }
    }
  }

 private:
  void addTwoTiles(int first, const unsigned (&left)[kRowTiles][4], const unsigned (&right)[4]) {
#pragma unroll
    for (int tile = 0; tile < kRowTiles; ++tile) {
      multiplyMatrices<isBFloat16(T{})>(x[tile][first], left[tile], right[0], right[1]);
      multiplyMatrices<isBFloat16(T{})>(x[tile][first + 1], left[tile], right[2], right[3]);
    }
  }
};

// Over the four lanes that share a row.
inline float acrossRow(float x, auto combine) {
  x = combine(x, shuffleXor(x, 1));
  return combine(x, shuffleXor(x, 2));
}

}  // namespace nvfuser_bench::runtime
