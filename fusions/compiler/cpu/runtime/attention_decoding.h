// Attention of a few queries over many keys. Each key is used once, so it is packed just before
// that. A task takes one split of a head's keys, and a second launch merges the splits.
#pragma once

#include "fusions/compiler/cpu/runtime/attention_softmax.h"

namespace nvfuser_bench::runtime {

template <class Generated>
class AttentionDecoding : public OnlineSoftmax<Generated> {
  using Base = OnlineSoftmax<Generated>;
  using Base::extent;
  using Base::kDim;
  using Base::kKey;
  using Base::kQuery;
  using Base::kValueDim;
  using typename Base::Partial;
  using typename Base::Terms;

 public:
  AttentionDecoding(const Arguments<OneSweep<Generated>>& kernelArguments, Size worker,
                    Size workers)
      : Base(kernelArguments, worker, workers), worker_(worker), workers_(workers) {}

  // Workers take the tasks in turn, so that all get a part of the long sequences.
  template <class Kernel>
  void run(Kernel& kernel) {
    const Tiling& tiling = this->arguments.tiling;
    for (Size task = worker_; task < tiling.tiles; task += workers_) {
      this->selectBatch(task / tiling.splits);
      if (tiling.stage == 0) {
        sumSplit(kernel, task % tiling.splits);
      } else {
        mergeSplits(task);
      }
      if (tiling.splits == 1) {
        this->finish(kernel, 0, rows());
      } else {
        for (Size row = 0; row < rows(); ++row) {
          this->save(row, partials_[task * rows() + row]);
        }
      }
    }
  }

 private:
  static constexpr Size kStep = 64;

  Size rows() const { return extent(kQuery); }

  // The splits divide the keys that have weight, so they are even at any length.
  template <class Kernel>
  void sumSplit(Kernel& kernel, Size split) {
    const Size begin = Base::roundedStart(this->lowest());
    const Size end = this->seenEnd(rows(), this->keyCount(kernel));
    const Size steps = end > begin ? ceilDiv(end - begin, kStep) : 0;
    const Size splits = this->arguments.tiling.splits;
    this->start(kernel, 0, rows());
    for (Size step = steps * split / splits; step < steps * (split + 1) / splits; ++step) {
      const Size key = begin + step * kStep;
      const Size columns = smaller(kStep, end - key);
      Terms::packRight(kernel.k.over(kDim, kKey, 0, key), keys_, extent(kDim), columns);
      this->weigh(kernel, keys_, 0, key, rows(), columns);
      Terms::packRight(kernel.v.over(kKey, kValueDim, key), values_, columns, extent(kValueDim));
      this->addValues(values_, rows(), columns);
    }
  }

  void mergeSplits(Size head) {
    const Size splits = this->arguments.tiling.partials;
    this->reset(rows());
    for (Size task = head * splits; task < (head + 1) * splits; ++task) {
      for (Size row = 0; row < rows(); ++row) {
        this->merge(row, partials_[task * rows() + row]);
      }
    }
  }

  Size worker_;
  Size workers_;
  // Its place depends on the number of workers, so both launches must have the same.
  Partial* partials_ = this->template allocateShared<Partial>(
      this->arguments.tiling.partials > 1
          ? this->keptCount() * this->arguments.tiling.partials * rows()
          : 0);
  Panels<kPanel> keys_ = this->allocatePanels(extent(kDim), kStep);
  Panels<kPanel> values_ = this->allocatePanels(kStep, extent(kValueDim));
};

}  // namespace nvfuser_bench::runtime
