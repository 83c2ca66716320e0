// The tile sizes and helpers that forward and backward attention share.
#pragma once

#include "fusions/compiler/cpu/runtime/paired_terms.h"
#include "fusions/compiler/cpu/runtime/tile_worker.h"
#include "fusions/compiler/runtime/attention_heads.h"

namespace nvfuser_bench::runtime {

template <class Generated>
class AttentionWorker : public TileWorker<Generated> {
 public:
  using TileWorker<Generated>::TileWorker;

 protected:
  using Terms = FastestTerms<typename Generated::Element>;

  static constexpr int kDim = Generated::kKeptLoops;
  static constexpr int kValueDim = kDim + 1;
  static constexpr int kQuery = kDim + 2;
  static constexpr int kKey = kDim + 3;

  static constexpr Size kQueries = Generated::kQueries;
  static constexpr Size kKeys = 16 * kLanes;  // as many as a random tensor draws at once
  static constexpr Size kHeadRow = Generated::kRoomForDim + kRowPadding;
  static constexpr Size kScoreRow = kKeys + kRowPadding;

  // Only scores with key - query between these two have any weight.
  Size lowest() const { return this->arguments.count[Generated::kCounts - 2]; }
  Size highest() const { return this->arguments.count[Generated::kCounts - 1]; }
  static Size roundedStart(Size index) { return index > 0 ? index / kPanel * kPanel : 0; }
  // The end of the keys that queries before `queryEnd` can see, rounded up to whole Values and
  // limited to `end`.
  Size seenEnd(Size queryEnd, Size end) const {
    return smaller(end, ceilDiv<Size>(queryEnd + highest(), kLanes) * kLanes);
  }

  template <Size kRowStride>
  static Elements<kRowStride, 1> asIs(Panels<kRowStride> matrix) {
    return {matrix.data};
  }

  template <Size kRowStride>
  static Elements<1, kRowStride> transposed(Panels<kRowStride> matrix) {
    return {matrix.data};
  }

  static void packLeft(auto from, auto to, Size rows, Size depth) {
    pack(from, to, rows, depth);
    Terms::joinColumns(to, rows, depth);
  }

  static void packRight(auto from, auto to, Size depth, Size columns) {
    pack(from, to, depth, columns);
    Terms::joinRows(to, to, depth, columns);
  }

  static void clear(Panels<kHeadRow> matrix, Size rows) {
    __builtin_memset(matrix.data, 0, rows * kHeadRow * sizeof(float));
  }
};

}  // namespace nvfuser_bench::runtime
