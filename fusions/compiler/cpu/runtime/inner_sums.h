// Sums over a part of a slice, such as over each channel of a group norm's group. A sweep takes
// them on its way, and only stores them.
#pragma once

#include "fusions/compiler/cpu/runtime/operands.h"

namespace nvfuser_bench::runtime {

template <class Tile, int kTensor>
class InnerSums;

// Along rows, each run has a sum.
template <class Tile, int kTensor>
requires(Tile::kSweepsAlongRuns) class InnerSums<Tile, kTensor> : public Operand {
 public:
  explicit InnerSums(Tile& tile) : tile_(tile) {}

  template <int kStage, class Place>
  void seek(const Place& origin, const Place& here, const Place& /*ahead*/) {
    const auto& tensor = tile_.arguments.tensor[kTensor];
    target_ = static_cast<float*>(tensor.data) + origin.offsetIn(tensor) + here.offsetIn(tensor);
    startsRun_ = here.index[Tile::kInner] == 0;
  }

  void enter(Size /*column*/, Size /*step*/) { step_ = splat(0); }

  template <class At>
  void store(At at, Value x) {
    step_ = step_ + (At::kPartial ? selectLanes(0, at.lanes, x, splat(0)) : x);
  }

  void leave(Size /*column*/) const {
    *target_ = sumAcrossLanes(step_).low[0] + (startsRun_ ? 0 : *target_);
  }

 private:
  Tile& tile_;
  float* target_ = nullptr;
  bool startsRun_ = true;
  Value step_{};
};

// In a band, each column has a sum.
template <class Tile, int kTensor>
requires(!Tile::kSweepsAlongRuns) class InnerSums<Tile, kTensor> : public Operand {
 public:
  explicit InnerSums(Tile& tile)
      : tile_(tile), columns_(tile.template allocatePrivate<float>(tile.valuesPerRun() * kLanes)) {}

  void enter(Size column, Size step) {
    if (step == 0) {
      storeFloats(columns_ + column, splat(0));
    }
    step_ = splat(0);
  }

  void store(const Cursor& /*at*/, Value x) { step_ = step_ + x; }
  void leave(Size column) const {
    storeFloats(columns_ + column, loadFloats(columns_ + column) + step_);
  }

  void close() const {
    const auto& tensor = tile_.arguments.tensor[kTensor];
    __builtin_memcpy(static_cast<float*>(tensor.data) + tile_.origin.offsetIn(tensor), columns_,
                     tile_.slices() * tile_.fold() * sizeof(float));
  }

 private:
  Tile& tile_;
  float* columns_;
  Value step_{};
};

}  // namespace nvfuser_bench::runtime
