// The gradients of attention. A worker takes whole heads of k and v, each with all the heads of q
// that share it, and computes each tile of scores again.
#pragma once

#include "fusions/compiler/cpu/runtime/attention_worker.h"

namespace nvfuser_bench::runtime {

struct Gradients {
  Value weight;
  Value score;
};

template <class Generated>
class AttentionBackward : public AttentionWorker<Generated> {
  using Base = AttentionWorker<Generated>;
  using Base::asIs;
  using Base::extent;
  using Base::kDim;
  using Base::kHeadRow;
  using Base::kKey;
  using Base::kKeys;
  using Base::kQueries;
  using Base::kQuery;
  using Base::kScoreRow;
  using Base::kValueDim;
  using Base::transposed;
  using typename Base::Terms;

 public:
  using Base::Base;

  template <class Kernel>
  void run(Kernel& kernel) {
    for (auto [head, end] = this->shareOf(this->arguments.tiling.tiles); head < end; ++head) {
      locateKeyHead(this->origin, this->arguments, head);
      Base::clear(keyGradient_, extent(kKey));
      Base::clear(valueGradient_, extent(kKey));
      for (Size member = 0; member < groupSize(this->arguments); ++member) {
        locateInGroup(this->origin, this->arguments, member);
        runQueryHead(kernel);
      }
      unpack(keyGradient_, kernel.kGradient.over(kKey, kDim), extent(kKey), extent(kDim));
      unpack(valueGradient_, kernel.vGradient.over(kKey, kValueDim), extent(kKey),
             extent(kValueDim));
    }
  }

 private:
  // A matrix that one product sums along its rows and another along its columns. With paired bf16
  // terms that takes two copies, each paired along the axis that is summed. Otherwise both are the
  // same memory.
  template <Size kRowStride>
  struct BothWays {
    Panels<kRowStride> alongRows;
    Panels<kRowStride> alongColumns;

    void join(Size rows, Size columns) const {
      Terms::joinRows(alongRows, alongColumns, rows, columns);
      Terms::joinColumns(alongRows, rows, columns);
    }

    void pack(auto from, Size rows, Size columns) const {
      runtime::pack(from, alongRows, rows, columns);
      join(rows, columns);
    }
  };

  template <class Kernel>
  void runQueryHead(Kernel& kernel) {
    queries_.pack(kernel.q.over(kQuery, kDim), extent(kQuery), extent(kDim));
    gradient_.pack(kernel.gradient.over(kQuery, kValueDim), extent(kQuery), extent(kValueDim));
    Base::clear(queryGradient_, extent(kQuery));
    for (Size key = 0; key < extent(kKey); key += kKeys) {
      runKeys(kernel, key, smaller(kKeys, extent(kKey) - key));
    }
    unpack(queryGradient_, kernel.qGradient.over(kQuery, kDim), extent(kQuery), extent(kDim));
  }

  template <class Kernel>
  void runKeys(Kernel& kernel, Size key, Size keys) {
    Base::packRight(kernel.k.over(kDim, kKey, 0, key), keyColumns_, extent(kDim), keys);
    Base::packRight(kernel.k.over(kKey, kDim, key), keyRows_, keys, extent(kDim));
    Base::packRight(kernel.v.over(kValueDim, kKey, 0, key), valueColumns_, extent(kValueDim), keys);
    const Size end = smaller(extent(kQuery), key + keys - this->lowest());
    for (Size query = Base::roundedStart(key - this->highest()); query < end; query += kQueries) {
      const Size rows = smaller(kQueries, end - query);
      runTile(kernel, query, key, rows, this->seenEnd(query + rows, key + keys) - key);
    }
  }

  template <class Kernel>
  void runTile(Kernel& kernel, Size query, Size key, Size rows, Size columns) {
    multiply<Terms>(asIs(queries_.alongRows.from(query, 0)), keyColumns_, weights_, rows, columns,
                    extent(kDim), false);
    multiply<Terms>(asIs(gradient_.alongRows.from(query, 0)), valueColumns_, scores_.alongRows,
                    rows, columns, extent(kValueDim), false);
    this->seek(kernel, query, key);
    for (Size row = 0; row < rows; ++row) {
      // Both tiles are overwritten in place. `weights` goes from scores to weights, and `scores`
      // from the weights' gradients to the scores' gradients.
      float* weights = weights_.at(row, 0);
      float* scores = scores_.alongRows.at(row, 0);
      Base::forColumns(row, columns, [&](auto at) {
        const Gradients both =
            kernel.gradients(at, loadFloats(weights + at.column), loadFloats(scores + at.column));
        storeFloats(weights + at.column, both.weight);
        storeFloats(scores + at.column, both.score);
      });
    }
    Terms::joinRows(weights_, weights_, rows, columns);
    scores_.join(rows, columns);
    const Size word = query / Terms::kPerWord;
    multiply<Terms>(transposed(weights_), gradient_.alongColumns.from(word, 0),
                    valueGradient_.from(key, 0), columns, extent(kValueDim), rows, true);
    multiply<Terms>(transposed(scores_.alongColumns), queries_.alongColumns.from(word, 0),
                    keyGradient_.from(key, 0), columns, extent(kDim), rows, true);
    multiply<Terms>(asIs(scores_.alongRows), keyRows_, queryGradient_.from(query, 0), rows,
                    extent(kDim), columns, true);
  }

  template <Size kRowStride>
  BothWays<kRowStride> allocateBothWays(Size rows) {
    const auto first = this->template allocatePanels<kRowStride>(rows, 0);
    return {first, Terms::kPerWord == 1
                       ? first
                       : this->template allocatePanels<kRowStride>(ceilDiv<Size>(rows, 2), 0)};
  }

  Panels<kHeadRow> allocateRows(Size rows) {
    return this->template allocatePanels<kHeadRow>(rows, 0);
  }

  BothWays<kHeadRow> queries_ = allocateBothWays<kHeadRow>(extent(kQuery));
  BothWays<kHeadRow> gradient_ = allocateBothWays<kHeadRow>(extent(kQuery));
  Panels<kHeadRow> queryGradient_ = allocateRows(extent(kQuery));
  Panels<kHeadRow> keyGradient_ = allocateRows(extent(kKey));
  Panels<kHeadRow> valueGradient_ = allocateRows(extent(kKey));
  Panels<kPanel> keyColumns_ = this->allocatePanels(extent(kDim), kKeys);
  Panels<kPanel> keyRows_ = this->allocatePanels(kKeys, extent(kDim));
  Panels<kPanel> valueColumns_ = this->allocatePanels(extent(kValueDim), kKeys);
  Panels<kScoreRow> weights_ = this->template allocatePanels<kScoreRow>(kQueries, 0);
  BothWays<kScoreRow> scores_ = allocateBothWays<kScoreRow>(kQueries);
};

}  // namespace nvfuser_bench::runtime
