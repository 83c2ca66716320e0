// The CUDA schedule whose lanes run along a reduced loop: rows, channels and pointwise kernels.
// A group of threads sweeps its own slice, taking the packets in turn.
#pragma once

#include "fusions/compiler/cuda/runtime/partial_sums.cuh"
#include "fusions/compiler/cuda/runtime/run.cuh"

namespace nvfuser_bench::runtime {

template <class Plan>
class Rows : public Block<Plan, 1> {
  using Base = Block<Plan, 1>;

 public:
  using Base::arguments;
  using typename Base::Index;
  using typename Base::Place;

  explicit Rows(const Arguments<Plan>& kernelArguments)
      : Base(kernelArguments),
        packetsPerRun_(static_cast<Index>(arguments.extent[Base::kInner]) / Plan::kLanes) {
    this->slices = static_cast<Index>(tripCount<0, Plan::kKeptLoops>(arguments));
    select();
  }

  bool selectNext() {
    this->tileIndex += blockCount() / Plan::kCluster;
    select();
    return this->hasTile();
  }

  // Where the sweeps of this thread end if its group has a slice.
  Index endOfAnySlice() const {
    const auto length = static_cast<Index>(arguments.tiling.splitLength);
    return smaller<Index>(packets(), (this->split + 1) * length);
  }

  static Index stride() { return Plan::kSliceThreads; }

  PacketPlace<Place, Index> locate(Index packet) const {
    Place place = this->slicePlace;
    if constexpr (Plan::kOneRun) {
      return {place, packet * Plan::kLanes};
    } else {
      const Index run = runOf(packet);
      place.template locate<Plan::kKeptLoops, Plan::kOuterLoops>(arguments, run);
      return {place, (packet - run * packetsPerRun_) * Plan::kLanes};
    }
  }

  static void spread(float value, float (&lanes)[1]) { lanes[0] = value; }

  template <class State>
  static State collect(const State (&lanes)[1]) {
    return lanes[0];
  }

 private:
  // A GPU has no integer divider, so this multiplies by a reciprocal that the host has computed.
  Index runOf(Index packet) const {
    using Bits = unsigned long long;
    if constexpr (Plan::kWideIndex) {
      return static_cast<Bits>(packet) / static_cast<Bits>(packetsPerRun_);
    } else {
      const Divisor& divisor = arguments.tiling.packetsPerRun;
      const Bits product =
          Bits{static_cast<unsigned>(packet)} * static_cast<unsigned>(divisor.multiplier);
      return static_cast<Index>(product >> static_cast<unsigned>(divisor.shift));
    }
  }

  Index packets() const {
    const auto runs = static_cast<Index>(tripCount<Plan::kKeptLoops, Plan::kOuterLoops>(arguments));
    return Plan::kOneRun ? packetsPerRun_ : runs * packetsPerRun_;
  }

  void select() {
    this->slice = this->tileIndex * Base::kGroups + Base::group();
    this->hasSlice = this->slice < this->slices;
    this->slicePlace.template locate<0, Plan::kKeptLoops>(arguments, this->slice);
    this->takeSplitOf(packets(), Base::rankInGroup(), this->hasSlice);
  }

  Index packetsPerRun_;
};

}  // namespace nvfuser_bench::runtime
