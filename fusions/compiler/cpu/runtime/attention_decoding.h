// Attention of a few queries over many keys, which is bound by memory. A task takes one split of a
// head's keys, and a second launch merges the splits.
#pragma once

#include "fusions/compiler/cpu/runtime/attention_softmax.h"
#include "fusions/compiler/cpu/runtime/thin_products.h"

namespace nvfuser_bench::runtime {

template <class Generated>
class AttentionDecoding : public OnlineSoftmax<Generated> {
  using Base = OnlineSoftmax<Generated>;
  using Base::extent;
  using Base::kDim;
  using Base::kHeadRow;
  using Base::kKey;
  using Base::kQuery;
  using Base::kValueDim;
  using Base::queries_;
  using Base::result_;
  using Base::scores_;
  using typename Base::Partial;

 public:
  using Base::Base;

  // Workers take the tasks in turn, so that all get a part of the long sequences.
  template <class Kernel>
  void run(Kernel& kernel) {
    const Tiling& tiling = this->arguments.tiling;
    this->forTurns(tiling.tiles, 1, [&](Size task) {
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
    });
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
    // The products take whole blocks of rows, so the queries are padded with zeros.
    const Size paddedRows = ceilDiv<Size>(rows(), kThinRows) * kThinRows;
    Base::clear(queries_, paddedRows);
    pack(kernel.q.over(kQuery, kDim), queries_, rows(), extent(kDim));
    this->reset(paddedRows);
    for (Size step = steps * split / splits; step < steps * (split + 1) / splits; ++step) {
      const Size key = begin + step * kStep;
      addKeys(kernel, key, smaller(kStep, end - key));
    }
  }

  // Each product prefetches the next one's operand, so memory is busy all the time.
  template <class Kernel>
  void addKeys(Kernel& kernel, Size key, Size count) {
    const auto k = kernel.k.over(kKey, kDim, key);
    const auto v = kernel.v.over(kKey, kValueDim, key);
    const auto keys = inWholePanels(k, count, extent(kDim));
    for (Size row = 0; row < rows(); row += kThinRows) {
      multiplyThinByRows(queries_.from(row, 0), keys, scores_.from(row, 0), count, extent(kDim), v);
    }
    this->weigh(kernel, 0, key, rows(), count);
    const auto values = inWholePanels(v, count, extent(kValueDim));
    const auto nextKeys = kernel.k.over(kKey, kDim, smaller(key + count, extent(kKey) - 1));
    for (Size row = 0; row < rows(); row += kThinRows) {
      addThinProduct(scores_.from(row, 0), values, result_.from(row, 0), count, extent(kValueDim),
                     nextKeys);
    }
  }

  // Returns `matrix` if the products can read it in place, and otherwise a padded copy.
  auto inWholePanels(auto matrix, Size count, Size columns) const {
    if constexpr (Generated::kReadsInPlace) {
      return matrix;
    } else {
      pack(matrix, copy_, count, columns);
      return Strided<float>{copy_.data, kHeadRow, 1};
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

  // Its place depends on the number of workers, so both launches must have the same.
  Partial* partials_ = this->template allocateShared<Partial>(
      this->arguments.tiling.partials > 1
          ? this->keptCount() * this->arguments.tiling.partials * rows()
          : 0);
  Panels<kHeadRow> copy_ = this->template allocatePanels<kHeadRow>(kStep, 0);
};

}  // namespace nvfuser_bench::runtime
