// The CUDA schedule whose lanes run along the kept loop. A tile is a band of neighbouring slices.
// To sweep it, threads form rows that each read one run, so a thread stays on the same columns.
// With a fold of N, each slice spans N adjacent columns. That lets 7x7 planes be read 16 bytes at a
// time, although 49 is odd.
//
// The band's shape is compiled in. A GPU has no divider, and dividing by a size that is only known
// at run time takes about 20 instructions.
#pragma once

#include "fusions/compiler/cuda/runtime/run.cuh"

namespace nvfuser_bench::runtime {

template <class Plan>
class Columns : public Block<Plan, Plan::kLanes> {
  using Base = Block<Plan, Plan::kLanes>;
  static constexpr int kLanes = Plan::kLanes;
  static constexpr int kFold = Plan::kFold;
  static constexpr int kRowThreads = Plan::kTileWidth * kFold / kLanes;
  static constexpr int kRows = Plan::kThreads / kRowThreads;
  static constexpr bool kJoinsLanes = statesToCollect(kLanes, kFold) < kLanes;
  static constexpr int kPitch = Plan::kThreads + SharedLayout::kScratchPadding;

 public:
  using Base::arguments;
  using Base::kInner;
  using typename Base::Index;
  using typename Base::Place;

  explicit Columns(const Arguments<Plan>& kernelArguments) : Base(kernelArguments) {
    constexpr Index kWidth = Plan::kTileWidth;
    const auto extent = static_cast<Index>(arguments.extent[kInner]);
    const Index bands = ceilDiv(extent, kWidth);
    const Index kept = this->tileIndex / bands;
    origin_.template locate<0, Plan::kKeptLoops>(arguments, kept);
    origin_.index[kInner] = (this->tileIndex - kept * bands) * kWidth;
    const Index slicesHere = smaller(kWidth, extent - origin_.index[kInner]);

    this->slices = static_cast<Index>(tripCount<0, Plan::kKeptLoops>(arguments)) * extent;
    this->slicePlace = origin_;
    this->slicePlace.index[kInner] += Base::group();
    this->slice = kept * extent + this->slicePlace.index[kInner];
    this->hasSlice = Base::group() < slicesHere;

    const int row = threadIndex() / kRowThreads;
    const auto runs = static_cast<Index>(tripCount<Plan::kKeptLoops, Plan::kOuterLoops>(arguments));
    this->takeSplitOf(runs, row, row < kRows && column() < slicesHere * kFold);
  }

  static Index stride() { return kRows; }

  PacketPlace<Place, Index> locate(Index run) const {
    Place place = origin_;
    place.template locate<Plan::kKeptLoops, Plan::kOuterLoops>(arguments, run);
    return {place, column()};
  }

  // Every thread of the block must call this.
  void spread(float value, float (&lanes)[kLanes]) const {
    float* slices = Base::template scratch<float>();
    syncBlock();
    if (this->leadsGroup()) {
      slices[Base::group()] = value;
    }
    syncBlock();
    const auto valueOf = [&](unsigned lane) { return slices[(column() + lane) / kFold]; };
#pragma unroll
    for (int lane = 0; lane < kLanes; ++lane) {
      if constexpr (kJoinsLanes) {
        lanes[lane] = lane < lanesInFirstSlice() ? valueOf(0) : valueOf(kLanes - 1);
      } else {
        lanes[lane] = valueOf(lane);
      }
    }
  }

  // Gives each thread a part of its group's slice. Every thread of the block must call this.
  template <class State>
  State collect(const State (&lanes)[kLanes]) const {
    if constexpr (kJoinsLanes) {
      return collectJoined(lanes);
    } else {
      publish(lanes);
      return gather<State, kRows * kFold>([&](unsigned entry) {
        const unsigned own = Base::group() * kFold + entry % kFold;
        return published<State>(entry / kFold * kRowThreads + own / kLanes, own % kLanes);
      });
    }
  }

 private:
  // The first of this thread's columns, counted within the tile.
  static int column() { return threadIndex() % kRowThreads * kLanes; }
  static int lanesInFirstSlice() { return kFold - static_cast<unsigned>(column()) % kFold; }

  template <class State>
  static State& published(unsigned thread, unsigned number) {
    return Base::template scratch<State>()[number * kPitch + thread];
  }

  template <class State, int kCount>
  static void publish(const State (&states)[kCount]) {
    syncBlock();
#pragma unroll
    for (int number = 0; number < kCount; ++number) {
      published<State>(threadIndex(), number) = states[number];
    }
    syncBlock();
  }

  // The threads of a group share their slice's entries. Returns this thread's share, merged.
  template <class State, int kEntries>
  State gather(auto entryAt) const {
    State part;
#pragma unroll
    for (int first = 0; first < kEntries; first += Plan::kSliceThreads) {
      if (const unsigned entry = first + Base::rankInGroup(); this->hasSlice && entry < kEntries) {
        if (first == 0) {
          part = entryAt(entry);
        } else {
          part.merge(entryAt(entry));
        }
      }
    }
    return part;
  }

  // A packet lies in at most two wide slices, so a thread joins its lanes into two states first.
  template <class State>
  State collectJoined(const State (&lanes)[kLanes]) const {
    State pair[2] = {lanes[0], lanes[kLanes - 1]};
    pair[0].recentre();
    pair[1].recentre();
#pragma unroll
    for (int lane = 1; lane < kLanes; ++lane) {
      if (lane < lanesInFirstSlice()) {
        pair[0].mergeSmaller(lanes[lane]);
      } else if (lane < kLanes - 1) {
        pair[1].mergeSmaller(lanes[lane]);
      }
    }
    publish(pair);
    constexpr int kMostThreads = ceilDiv(kFold - 1, kLanes) + 1;  // that a slice has in one row
    const unsigned begin = Base::group() * kFold;
    return gather<State, kRows * kMostThreads>([&](unsigned entry) {
      const unsigned thread = begin / kLanes + entry % kMostThreads;
      return thread * kLanes < begin + kFold
                 ? published<State>(entry / kMostThreads * kRowThreads + thread,
                                    thread * kLanes < begin ? 1 : 0)
                 : State{};
    });
  }

  Place origin_;
};

}  // namespace nvfuser_bench::runtime
