// Attention with an online softmax (Dao, 2023). A worker packs a head's keys and values once, and
// passes over them for each tile of queries.
#pragma once

#include "fusions/compiler/cpu/runtime/attention_worker.h"

namespace nvfuser_bench::runtime {

template <class Generated>
class Attention : public AttentionWorker<Generated> {
  using Base = AttentionWorker<Generated>;
  using Base::extent;
  using Base::kDim;
  using Base::kHeadRow;
  using Base::kKey;
  using Base::kKeys;
  using Base::kQueries;
  using Base::kQuery;
  using Base::kScoreRow;
  using Base::kValueDim;
  using typename Base::Terms;

 public:
  using Base::Base;

  template <class Kernel>
  void run(Kernel& kernel) {
    const Size tiles = ceilDiv(extent(kQuery), kQueries);
    const auto [begin, end] = this->shareOf(this->arguments.tiling.tiles);
    for (Size task = begin; task < end; ++task) {
      const Size turn = task % tiles;
      if (task == begin || turn == 0) {
        this->selectBatch(task / tiles);
        Base::packRight(kernel.k.over(kDim, kKey), keys_, extent(kDim), extent(kKey));
        Base::packRight(kernel.v.over(kKey, kValueDim), values_, extent(kKey), extent(kValueDim));
      }
      // Takes tiles from both ends in turn. Under a causal mask late queries see more keys, so this
      // gives equal work to workers that share a head.
      runTile(kernel, (turn % 2 == 0 ? turn / 2 : tiles - 1 - turn / 2) * kQueries);
    }
  }

 private:
  // The running statistics of one query's softmax.
  struct Row {
    Value largest;
    Value total;  // a partial sum in each lane
  };

  // What is subtracted from the logits. It stays finite, so a wholly masked row gives 0 and not
  // NaN.
  static Value shiftOf(Value largest) { return maximum(largest, splat(-0x1.fffffep127f)); }

  template <class Kernel>
  void runTile(Kernel& kernel, Size query) {
    const Size rows = smaller(kQueries, extent(kQuery) - query);
    Base::packLeft(kernel.q.over(kQuery, kDim, query), queries_, rows, extent(kDim));
    Base::clear(result_, rows);
    for (Size row = 0; row < rows; ++row) {
      rows_[row] = {splat(-infinity()), splat(0)};
    }
    const Size end = this->seenEnd(query + rows, extent(kKey));
    for (Size key = Base::roundedStart(query + this->lowest()); key < end; key += kKeys) {
      const Size columns = smaller(kKeys, end - key);
      multiply<Terms>(Base::asIs(queries_), keys_.from(0, key), scores_, rows, columns,
                      extent(kDim), false);
      this->seek(kernel, query, key);
      for (Size row = 0; row < rows; ++row) {
        takeLogits(kernel, row, columns);
      }
      for (Size row = 0; row < rows; ++row) {
        takeWeights(kernel, row, columns);
      }
      Terms::joinColumns(scores_, rows, columns);
      multiply<Terms>(Base::asIs(scores_), values_.from(key / Terms::kPerWord, 0), result_, rows,
                      extent(kValueDim), columns, true);
    }
    this->seek(kernel, query, 0);
    for (Size row = 0; row < rows; ++row) {
      const ElementAt<0, true> at{{row, 0, 1, 0}};
      const Value total = sumAcrossLanes(rows_[row].total);
      // The maximum skips a NaN logit, but the total does not. A NaN total is therefore stored as
      // the maximum too, unless an infinite logit caused it.
      const Value largest = rows_[row].largest;
      const Value isRight = equal(total, total) + equal(largest, splat(infinity()));
      kernel.storeRow(at, where(isRight, largest, total), total);
      scaleResult(row, kernel.rowScale(at, largest, total));
    }
    unpack(result_, kernel.result.over(kQuery, kValueDim, query), rows, extent(kValueDim));
  }

  // Turns a row of scores into logits, raises its maximum, and rescales what has been summed so
  // far.
  template <class Kernel>
  void takeLogits(Kernel& kernel, Size row, Size columns) {
    float* scores = scores_.at(row, 0);
    Value largest = rows_[row].largest;
    Base::forColumns(row, columns, [&](auto at) {
      Value x = kernel.logit(at, loadFloats(scores + at.column));
      if constexpr (decltype(at)::kPartial) {
        x = selectLanes(0, at.lanes, x, splat(-infinity()));
      }
      storeFloats(scores + at.column, x);
      largest = map(native::larger, x, largest);
    });
    largest = acrossLanes(largest, native::larger);
    const Value shrink = exp(rows_[row].largest - shiftOf(largest));
    rows_[row] = {largest, rows_[row].total * shrink};
    scaleResult(row, shrink);
  }

  // Turns a row of logits into weights, and adds their exponentials to its total.
  template <class Kernel>
  void takeWeights(Kernel& kernel, Size row, Size columns) {
    float* scores = scores_.at(row, 0);
    const Value shift = shiftOf(rows_[row].largest);
    Value total = splat(0);
    Base::forColumns(row, columns, [&](auto at) {
      const Value power = exp(loadFloats(scores + at.column) - shift);
      total = total + power;
      storeFloats(scores + at.column, kernel.weight(at, power));
    });
    rows_[row].total = rows_[row].total + total;
  }

  void scaleResult(Size row, Value scale) const {
    float* result = result_.at(row, 0);
#pragma GCC unroll 8
    for (Size column = 0; column < Generated::kRoomForDim; column += kLanes) {
      storeFloats(result + column, loadFloats(result + column) * scale);
    }
  }

  Panels<kPanel> keys_ = this->allocatePanels(extent(kDim), extent(kKey));
  Panels<kPanel> values_ = this->allocatePanels(extent(kKey), extent(kValueDim));
  Panels<kHeadRow> queries_ = this->template allocatePanels<kHeadRow>(kQueries, 0);
  Panels<kHeadRow> result_ = this->template allocatePanels<kHeadRow>(kQueries, 0);
  Panels<kScoreRow> scores_ = this->template allocatePanels<kScoreRow>(kQueries, 0);
  Row* rows_ = this->template allocatePrivate<Row>(kQueries);
};

}  // namespace nvfuser_bench::runtime
