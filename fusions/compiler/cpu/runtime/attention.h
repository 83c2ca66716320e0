// Forward attention. A worker packs a head's keys and values once, and passes over them for each
// tile of queries, in every head of q that shares them.
#pragma once

#include "fusions/compiler/cpu/runtime/attention_softmax.h"

namespace nvfuser_bench::runtime {

template <class Generated>
class Attention : public OnlineSoftmax<Generated> {
  using Base = OnlineSoftmax<Generated>;
  using Base::extent;
  using Base::kDim;
  using Base::kKey;
  using Base::kKeys;
  using Base::kQueries;
  using Base::kQuery;
  using Base::kValueDim;
  using Base::queries_;
  using Base::result_;
  using Base::scores_;
  using typename Base::Terms;

 public:
  using Base::Base;

  template <class Kernel>
  void run(Kernel& kernel) {
    const Size tiles = ceilDiv(extent(kQuery), kQueries);
    const auto [begin, end] = this->shareOf(this->arguments.tiling.tiles);
    Size keys = 0;
    for (Size task = begin; task < end; ++task) {
      this->selectBatch(task / tiles);
      if (task == begin || task % (tiles * groupSize(this->arguments)) == 0) {
        keys = this->keyCount(kernel);
        Base::packRight(kernel.k.over(kDim, kKey), keys_, extent(kDim), keys);
        Base::packRight(kernel.v.over(kKey, kValueDim), values_, keys, extent(kValueDim));
      }
      // Takes tiles from both ends in turn. Under a causal mask late queries see more keys, so this
      // gives equal work to workers that share a head.
      const Size turn = task % tiles;
      runTile(kernel, (turn % 2 == 0 ? turn / 2 : tiles - 1 - turn / 2) * kQueries, keys);
    }
  }

 private:
  template <class Kernel>
  void runTile(Kernel& kernel, Size query, Size keys) {
    const Size rows = smaller(kQueries, extent(kQuery) - query);
    Base::packLeft(kernel.q.over(kQuery, kDim, query), queries_, rows, extent(kDim));
    this->reset(rows);
    const Size end = this->seenEnd(query + rows, keys);
    for (Size key = Base::roundedStart(query + this->lowest()); key < end; key += kKeys) {
      const Size columns = smaller(kKeys, end - key);
      multiply<Terms>(Base::asIs(queries_), keys_.from(0, key), scores_, rows, columns,
                      extent(kDim), false);
      this->weigh(kernel, query, key, rows, columns);
      Terms::joinColumns(scores_, rows, columns);
      multiply<Terms>(Base::asIs(scores_), values_.from(key / Terms::kPerWord, 0), result_, rows,
                      extent(kValueDim), columns, true);
    }
    this->finish(kernel, query, rows);
  }

  Panels<kPanel> keys_ = this->allocatePanels(extent(kDim), extent(kKey));
  Panels<kPanel> values_ = this->allocatePanels(extent(kKey), extent(kValueDim));
};

}  // namespace nvfuser_bench::runtime
