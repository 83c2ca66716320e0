// The CUDA schedule whose lanes run along the kept loop. A tile is a band of neighbouring slices.
// To sweep it, threads form rows that each read one run, so a thread stays on the same columns.
// With a fold, each slice spans that many adjacent columns, and a 7x7 plane is read 16 bytes at a
// time although its own length is odd.
#pragma once

#include "fusions/compiler/cuda/runtime/run.cuh"

namespace nvfuser_bench::runtime {

template <class Plan>
class Columns : public Block<Plan, Plan::kLanes> {
  using Base = Block<Plan, Plan::kLanes>;
  static constexpr int kLanes = Plan::kLanes;

 public:
  using Base::arguments;
  using Base::kInner;
  using typename Base::Index;
  using typename Base::Place;

  explicit Columns(const Arguments<Plan>& kernelArguments)
      : Base(kernelArguments),
        fold_(Plan::kFolds ? static_cast<int>(arguments.tiling.fold) : 1),
        rowThreads_(static_cast<int>(arguments.tiling.tileWidth) * fold_ / kLanes),
        rows_(Plan::kThreads / rowThreads_),
        column_(static_cast<int>(threadIndex()) % rowThreads_ * kLanes) {
    const auto width = static_cast<Index>(arguments.tiling.tileWidth);
    const auto extent = static_cast<Index>(arguments.extent[kInner]);
    const Index bands = ceilDiv(extent, width);
    const Index kept = this->tileIndex / bands;
    origin_.template locate<0, Plan::kKeptLoops>(arguments, kept);
    origin_.index[kInner] = this->tileIndex % bands * width;
    const Index slicesHere = smaller(width, extent - origin_.index[kInner]);

    this->slices = static_cast<Index>(tripCount<0, Plan::kKeptLoops>(arguments)) * extent;
    this->slicePlace = origin_;
    this->slicePlace.index[kInner] += Base::group();
    this->slice = kept * extent + this->slicePlace.index[kInner];
    this->hasSlice = Base::group() < slicesHere;

    const int row = static_cast<int>(threadIndex()) / rowThreads_;
    sweeps_ = row < rows_ && column_ < slicesHere * fold_;
    const auto runs = static_cast<Index>(tripCount<Plan::kKeptLoops, Plan::kOuterLoops>(arguments));
    this->takeSplitOf(runs, row, sweeps_);
  }

  Index stride() const { return rows_; }

  PacketPlace<Place, Index> locate(Index run) const {
    Place place = origin_;
    place.template locate<Plan::kKeptLoops, Plan::kOuterLoops>(arguments, run);
    return {place, column_};
  }

  // Every thread of the block must call this.
  void spread(float value, float (&lanes)[kLanes]) const {
    float* slices = Base::template scratch<float>();
    syncBlock();
    if (this->leadsGroup()) {
      slices[Base::group()] = value;
    }
    syncBlock();
#pragma unroll
    for (int lane = 0; lane < kLanes; ++lane) {
      lanes[lane] = sweeps_ ? slices[(column_ + lane) / fold_] : 0;
    }
  }

  // Gives each thread a part of its group's slice. Every thread of the block must call this.
  template <class State>
  State collect(const State (&lanes)[kLanes]) const {
    // By lane first, so that a warp writes to distinct banks.
    State* states = Base::template scratch<State>();
    syncBlock();
#pragma unroll
    for (int lane = 0; lane < kLanes; ++lane) {
      states[lane * Plan::kThreads + threadIndex()] = lanes[lane];
    }
    syncBlock();
    State part;
    const int entries = this->hasSlice ? rows_ * fold_ : 0;
    for (int entry = Base::rankInGroup(); entry < entries; entry += Plan::kSliceThreads) {
      const int column = Base::group() * fold_ + entry % fold_;
      const int thread = entry / fold_ * rowThreads_ + column / kLanes;
      part.merge(states[column % kLanes * Plan::kThreads + thread]);
    }
    return part;
  }

 private:
  int fold_;
  int rowThreads_;
  int rows_;
  int column_;  // the first of this thread's, within the tile
  bool sweeps_;
  Place origin_;
};

}  // namespace nvfuser_bench::runtime
