// A warpgroup's matrix products, on tiles that the copy engine has laid out in shared memory.
#pragma once

#include "fusions/compiler/cuda/runtime/fragments.cuh"
#include "fusions/compiler/cuda/runtime/warpgroup_intrinsics.cuh"
#include "fusions/compiler/cuda/runtime/warpgroup_layout.h"

namespace nvfuser_bench::runtime {

// kRows rows of 16-bit values, in halves of 64 columns. `start` may be at a later row than the
// first.
template <int kRows>
struct SwizzledTile {
  static constexpr int kRowBytes = WarpgroupLayout::kRowBytes;
  static constexpr int kHalfBytes = kRows * kRowBytes;

  static constexpr int offsetOf(int row, int column) {
    constexpr int kWidth = WarpgroupLayout::kBoxSize;
    return column / kWidth * kHalfBytes + row * kRowBytes + column % kWidth * 2;
  }

  // wgmma's description of the part from this row and column on. In units of 16 bytes it gives the
  // address, the distance between the halves, and that between groups of eight rows.
  unsigned long long describe(int row, int column) const {
    constexpr unsigned kSwizzleOf128Bytes = 1U << 30;
    return descriptorOf(kSwizzleOf128Bytes | 8 * kRowBytes / 16,
                        sharedAddress(sharedMemory()) % (1 << 18) / 16 + start / 16,
                        offsetOf(row, column) / 16 + (kHalfBytes / 16 << 16));
  }

  unsigned start;  // in shared memory, in bytes
};

// Sums that have been rounded to T, and so can be the left side of a product.
template <class T, int kDepth>
struct LeftOperand {
  void set(const Fragments<T, 1, kDepth>& sums) {
#pragma unroll
    for (int step = 0; step < kDepth / 16; ++step) {
      sums.pack(0, 16 * step, words[step]);
    }
  }

  unsigned words[kDepth / 16][4];
};

template <class T, int kColumns>
void pin(Fragments<T, 1, kColumns>& sums) {
  sums.forEach([](int /*own*/, int /*column*/, float& x) { pin(x); });
}

// Starts a group that sets `sums` to the products of 64 rows of `a` with each row of `b`.
template <int kDepth, class T, int kColumns>
void startRowProducts(Fragments<T, 1, kColumns>& sums, auto a, SwizzledTile<kColumns> b) {
  beginProducts();
  startRowProduct<isBFloat16(T{}), false>(sums.x[0], a.describe(0, 0), b.describe(0, 0));
#pragma unroll
  for (int depth = 16; depth < kDepth; depth += 16) {
    startRowProduct<isBFloat16(T{}), true>(sums.x[0], a.describe(0, depth), b.describe(0, depth));
  }
  endProductGroup();
}

// Starts a group that adds a times b to `sums`.
template <class T, int kColumns, int kDepth>
void startAddingProduct(Fragments<T, 1, kColumns>& sums, const LeftOperand<T, kDepth>& a,
                        SwizzledTile<kDepth> b) {
  pin(sums);
  beginProducts();
#pragma unroll
  for (int step = 0; step < kDepth / 16; ++step) {
    startProduct<isBFloat16(T{})>(sums.x[0], a.words[step], b.describe(16 * step, 0));
  }
  endProductGroup();
}

// Waits for all groups but the latest kPendingGroups, which finishes these sums.
template <int kPendingGroups>
void awaitSums(auto&... sums) {
  awaitProducts<kPendingGroups>();
  (pin(sums), ...);
}

}  // namespace nvfuser_bench::runtime
