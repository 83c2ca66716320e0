// The gradients of attention. A worker takes whole heads, and computes each tile of scores again.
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

 public:
  using Base::Base;

  template <class Kernel>
  void run(Kernel& kernel) {
    for (auto [head, end] = this->shareOf(this->arguments.tiling.tiles); head < end; ++head) {
      this->selectBatch(head);
      pack(kernel.q.over(kQuery, kDim), queries_, extent(kQuery), extent(kDim));
      pack(kernel.gradient.over(kQuery, kValueDim), gradient_, extent(kQuery), extent(kValueDim));
      Base::clear(queryGradient_, extent(kQuery));
      for (Size key = 0; key < extent(kKey); key += kKeys) {
        runKeys(kernel, key, smaller(kKeys, extent(kKey) - key));
      }
      unpack(queryGradient_, kernel.qGradient.over(kQuery, kDim), extent(kQuery), extent(kDim));
    }
  }

 private:
  template <class Kernel>
  void runKeys(Kernel& kernel, Size key, Size keys) {
    pack(kernel.k.over(kDim, kKey, 0, key), keyColumns_, extent(kDim), keys);
    pack(kernel.k.over(kKey, kDim, key), keyRows_, keys, extent(kDim));
    pack(kernel.v.over(kValueDim, kKey, 0, key), valueColumns_, extent(kValueDim), keys);
    Base::clear(keyGradient_, keys);
    Base::clear(valueGradient_, keys);
    const Size end = smaller(extent(kQuery), key + keys - this->lowest());
    for (Size query = Base::roundedStart(key - this->highest()); query < end; query += kQueries) {
      const Size rows = smaller(kQueries, end - query);
      runTile(kernel, query, key, rows, this->seenEnd(query + rows, key + keys) - key);
    }
    unpack(keyGradient_, kernel.kGradient.over(kKey, kDim, key), keys, extent(kDim));
    unpack(valueGradient_, kernel.vGradient.over(kKey, kValueDim, key), keys, extent(kValueDim));
  }

  template <class Kernel>
  void runTile(Kernel& kernel, Size query, Size key, Size rows, Size columns) {
    const auto queries = queries_.from(query, 0);
    const auto gradient = gradient_.from(query, 0);
    multiply(asIs(queries), keyColumns_, weights_, rows, columns, extent(kDim), false);
    multiply(asIs(gradient), valueColumns_, scores_, rows, columns, extent(kValueDim), false);
    this->seek(kernel, query, key);
    for (Size row = 0; row < rows; ++row) {
      // They come as the scores and the weights' gradients, and leave the other way round.
      float* weights = weights_.at(row, 0);
      float* scores = scores_.at(row, 0);
      Base::forColumns(row, columns, [&](auto at) {
        const Gradients both =
            kernel.gradients(at, loadFloats(weights + at.column), loadFloats(scores + at.column));
        storeFloats(weights + at.column, both.weight);
        storeFloats(scores + at.column, both.score);
      });
    }
    multiply(transposed(weights_), gradient, valueGradient_, columns, extent(kValueDim), rows,
             true);
    multiply(transposed(scores_), queries, keyGradient_, columns, extent(kDim), rows, true);
    multiply(asIs(scores_), keyRows_, queryGradient_.from(query, 0), rows, extent(kDim), columns,
             true);
  }

  Panels<kHeadRow> allocateRows(Size rows) {
    return this->template allocatePanels<kHeadRow>(rows, 0);
  }

  Panels<kHeadRow> queries_ = allocateRows(extent(kQuery));
  Panels<kHeadRow> gradient_ = allocateRows(extent(kQuery));
  Panels<kHeadRow> queryGradient_ = allocateRows(extent(kQuery));
  Panels<kHeadRow> keyGradient_ = allocateRows(kKeys);
  Panels<kHeadRow> valueGradient_ = allocateRows(kKeys);
  Panels<kPanel> keyColumns_ = this->allocatePanels(extent(kDim), kKeys);
  Panels<kPanel> keyRows_ = this->allocatePanels(kKeys, extent(kDim));
  Panels<kPanel> valueColumns_ = this->allocatePanels(extent(kValueDim), kKeys);
  Panels<kScoreRow> weights_ = this->template allocatePanels<kScoreRow>(kQueries, 0);
  Panels<kScoreRow> scores_ = this->template allocatePanels<kScoreRow>(kQueries, 0);
};

}  // namespace nvfuser_bench::runtime
