// The online softmax (Dao, 2023) of one tile of queries, which takes the keys a tile at a time.
#pragma once

#include "fusions/compiler/cpu/runtime/attention_worker.h"

namespace nvfuser_bench::runtime {

template <class Generated>
class OnlineSoftmax : public AttentionWorker<Generated> {
  using Base = AttentionWorker<Generated>;

 public:
  using Base::Base;

 protected:
  using Base::extent;
  using Base::kHeadRow;
  using Base::kKey;
  using Base::kQueries;
  using Base::kQuery;
  using Base::kScoreRow;
  using Base::kValueDim;

  // The running statistics of one query's softmax.
  struct Row {
    Value largest;
    Value total;  // a partial sum in each lane
  };

  // All that one query has summed over some of the keys.
  struct Partial {
    Row row;
    float result[Generated::kRoomForDim];
  };

  // The keys of the current head that lie before its sequence's length.
  template <class Kernel>
  Size keyCount(Kernel& kernel) const {
    if constexpr (Generated::kHasLengths) {
      this->seek(kernel, 0, 0);
      return keysBefore(laneOf(kernel.length(startOf(0)), 0), extent(kKey));
    }
    return extent(kKey);
  }

  void reset(Size rows) {
    Base::clear(result_, rows);
    for (Size row = 0; row < rows; ++row) {
      rows_[row] = {splat(-infinity()), splat(0)};
    }
  }

  // Turns the scores of `rows` queries from `query` on, and `columns` keys from `key` on, into
  // weights. The caller then adds the values times those to the result.
  template <class Kernel>
  void weigh(Kernel& kernel, Size query, Size key, Size rows, Size columns) {
    this->seek(kernel, query, key);
    for (Size row = 0; row < rows; ++row) {
      takeLogits(kernel, row, columns);
    }
    for (Size row = 0; row < rows; ++row) {
      takeWeights(kernel, row, columns);
    }
  }

  void save(Size row, Partial& partial) const {
    partial.row = rows_[row];
    __builtin_memcpy(partial.result, result_.at(row, 0), sizeof(partial.result));
  }

  void merge(Size row, const Partial& partial) {
    raiseLargest(row, map(native::larger, partial.row.largest, rows_[row].largest));
    const Value shrink = exp(partial.row.largest - shiftOf(rows_[row].largest));
    rows_[row].total = multiplyAdd(partial.row.total, shrink, rows_[row].total);
    float* result = result_.at(row, 0);
    for (Size column = 0; column < Generated::kRoomForDim; column += kLanes) {
      storeFloats(result + column, multiplyAdd(loadFloats(partial.result + column), shrink,
                                               loadFloats(result + column)));
    }
  }

  template <class Kernel>
  void finish(Kernel& kernel, Size query, Size rows) {
    this->seek(kernel, query, 0);
    for (Size row = 0; row < rows; ++row) {
      const ElementAt<0, true> at = startOf(row);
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

  Panels<kHeadRow> queries_ = this->template allocatePanels<kHeadRow>(kQueries, 0);
  Panels<kHeadRow> result_ = this->template allocatePanels<kHeadRow>(kQueries, 0);
  Panels<kScoreRow> scores_ = this->template allocatePanels<kScoreRow>(kQueries, 0);

 private:
  static ElementAt<0, true> startOf(Size row) { return {{row, 0, 1, 0}}; }

  // What is subtracted from the logits. It stays finite, so a wholly masked row gives 0 and not
  // NaN.
  static Value shiftOf(Value largest) { return maximum(largest, splat(-0x1.fffffep127f)); }

  // What a row has summed so far shrinks when it meets a larger logit.
  void raiseLargest(Size row, Value largest) {
    const Value shrink = exp(rows_[row].largest - shiftOf(largest));
    rows_[row] = {largest, rows_[row].total * shrink};
    scaleResult(row, shrink);
  }

  // Turns a row of scores into logits, and follows their maximum.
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
    raiseLargest(row, acrossLanes(largest, native::larger));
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

  Row* rows_ = this->template allocatePrivate<Row>(kQueries);
};

}  // namespace nvfuser_bench::runtime
