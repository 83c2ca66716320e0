// The CPU schedule whose lanes run along a reduced loop: rows, channels with large planes, and
// pointwise kernels. A tile is one slice, and a step is a stretch of one of its runs.
#pragma once

#include "fusions/compiler/cpu/runtime/run.h"

namespace nvfuser_bench::runtime {

template <class Plan>
class Rows : public Worker<Plan> {
  using Base = Worker<Plan>;

 public:
  using Base::arguments;
  using Base::kInner;
  using typename Base::Place;
  static constexpr bool kSliceInEachLane = false;
  static constexpr bool kSweepsAlongRuns = true;

  Rows(const Arguments<Plan>& kernelArguments, Size worker, Size workers)
      : Base(kernelArguments, worker, workers),
        stepsPerRun_(ceilDiv(arguments.extent[kInner], stepLength())),
        steps_(stepsPerRun_ * tripCount<Plan::kKeptLoops, Plan::kOuterLoops>(arguments)),
        firstAhead_(placeOf(arguments.tiling.lookahead)) {}

  Size tiles() const { return this->keptCount(); }
  static Size slicesPerTile() { return 1; }
  static Size slicesIn(Size /*tile*/) { return 1; }
  static Size slices() { return 1; }
  Size valuesPerSweep() const { return steps_ * ceilDiv<Size>(stepLength(), kLanes); }

  Size tilesPerPart() const { return ceilDiv(tiles(), arguments.tiling.parts); }

  // With partial sums, workers take whole parts.
  Share shareOf(Size tasks) const {
    if constexpr (Plan::kPartialSums == 0) {
      return Base::shareOf(tasks);
    }
    const Share parts = Base::shareOf(arguments.tiling.parts);
    return {parts.begin * tilesPerPart(), smaller(tasks, parts.end * tilesPerPart())};
  }

  // Moves to `tile`. Tiles mostly come in order, so the next one's indices are found by counting.
  // Dividing its number would take much of a short row's time.
  void select(Size tile) {
    this->tileIndex = tile;
    if (Plan::kKeptLoops == 1 || __builtin_expect(tile != followingTile_, false)) {
      following_.template locate<0, Plan::kKeptLoops>(arguments, tile);
    }
    this->origin = following_;
    followingTile_ = tile + 1;
#pragma GCC unroll 16
    for (int loop = Plan::kKeptLoops - 1; loop >= 0; --loop) {
      if (++following_.index[loop] < arguments.extent[loop]) {
        break;
      }
      following_.index[loop] = 0;
    }
  }

  template <class Kernel, class... Passes>
  void sweep(Kernel& kernel, const Passes&... passes) const {
    const Size begin = Plan::kSplit ? this->split * arguments.tiling.splitLength : 0;
    const Size end = Plan::kOneStep ? 1 : smaller(steps_, begin + arguments.tiling.splitLength);
    Place here = Plan::kSplit ? placeOf(begin) : Place{};
    Place ahead = Plan::kSplit ? placeOf(begin + arguments.tiling.lookahead) : firstAhead_;
    Size serial = 0;
    for (Size step = begin; step < end; ++step) {
      const Size left = arguments.extent[kInner] - here.index[kInner];
      const Size length = Plan::kStepIsRun ? left : smaller(stepLength(), left);
      (passes.seek(kernel, here, ahead), ...);
      (passes.enter(kernel, 0, step - begin), ...);
      Size column = 0;
      for (; column + kLanes <= length; column += kLanes, ++serial) {
        (passes.prefetch(kernel, 0, column), ...);
        (passes.template visit<false>(kernel, {0, column, kLanes, serial}), ...);
      }
      if (column < length) {
        const int lanes = static_cast<int>(length - column);
        (passes.prefetch(kernel, 0, column), ...);
        (passes.template visit<true>(kernel, {0, column, lanes, serial}), ...);
        ++serial;
      }
      (passes.leave(kernel, 0), ...);
      advance</*kMayLeaveTile=*/false>(here);
      advance</*kMayLeaveTile=*/(Plan::kStages > 1)>(ahead);
    }
  }

 private:
  static constexpr int kNextSlice = Plan::kKeptLoops - 1;

  Size stepLength() const { return arguments.tiling.stepLength; }

  // Where `step` starts, relative to the tile. Steps past its end lie in the tiles that follow,
  // which lets prefetching run ahead into them.
  Place placeOf(Size step) const {
    Place place;
    if (steps_ > 0) {
      place.index[kNextSlice] = step / steps_;
      place.template locate<Plan::kKeptLoops, Plan::kOuterLoops>(arguments,
                                                                 step % steps_ / stepsPerRun_);
      place.index[kInner] = Plan::kStepIsRun ? 0 : step % stepsPerRun_ * stepLength();
    }
    return place;
  }

  // Where a place only counts runs, the compiler can turn its offsets into running pointers.
  template <bool kMayLeaveTile>
  void advance(Place& place) const {
    if constexpr (!Plan::kStepIsRun) {
      place.index[kInner] += stepLength();
      if (place.index[kInner] < arguments.extent[kInner]) {
        return;
      }
      place.index[kInner] = 0;
    }
    if constexpr (!kMayLeaveTile && Plan::kOuterLoops == 1) {
      ++place.index[Base::kRun];
    } else {
      place.index[kNextSlice] += this->advanceRun(place, 1);
    }
  }

  Size stepsPerRun_;
  Size steps_;
  Place firstAhead_;
  Place following_;  // the origin of the tile after the last one selected
  Size followingTile_ = -1;
};

template <class Plan, class State>
class Reduction<Rows<Plan>, State> : public Totals<Rows<Plan>, State> {
 public:
  using Totals<Rows<Plan>, State>::Totals;

  void open() {
    lanes_.total = State{};
    hasSettled_ = false;
    if constexpr (__is_same(State, Exponentials)) {
      lanes_.block = State{};  // which still has the pivot of the last slice
    }
  }

  void enter(Size /*column*/, Size step) {
    if (kSettles && step > 0 && step % kStepsPerStretch == 0) {
      if (hasSettled_) {
        lanes_.total.merge(settled_);
      }
      settled_ = lanes_.total;
      hasSettled_ = true;
      lanes_.total = State{};
    }
    if (recentresAt(step % kStepsPerStretch)) {
      lanes_.total.recentre();
    }
  }

  template <class At>
  void add(At at, Value x) {
    if (kLanes < kWidestLanes && lanes_.values == kValuesPerBlock) {
      lanes_.endBlock();
      lanes_.total.recentre();
    }
    lanes_.add(at, x);
  }

  void leave(Size /*column*/) { lanes_.endBlock(); }

  void close() {
    if (kSettles && hasSettled_) {
      lanes_.total.merge(settled_);
    }
    *this->totals() = mergeLanes(lanes_.total);
  }

 private:
  // A sum has a third level: every kStepsPerStretch steps its total moves to `settled_`. Short runs
  // make many steps, and one long chain of additions would lose the last digits.
  static constexpr bool kSettles = !__is_same(State, Max) && !Plan::kOneStep;
  // A variance finds a new pivot in each stretch, which a longer one pays for.
  static constexpr int kStepsPerStretch = __is_same(State, Moments) ? 256 : 64;
  // With AVX-512 a step has at most this many Values. Narrower Values make longer steps, which are
  // cut into blocks of this length, so that a variance does not keep a poor pivot for long.
  static constexpr int kValuesPerBlock = 64;
  static constexpr int kWidestLanes = 32;

  State settled_;
  bool hasSettled_ = false;
  Accumulator<State> lanes_;
};

// Column sums across the slices of one part. They are added up in a private row, which stays in the
// cache. The part's last slice writes them to the part's row of the output.
template <class Tile, int kTensor>
class PartialSums : public Operand {
  using Plan = typename Tile::Plan;

 public:
  explicit PartialSums(Tile& tile)
      : tile_(tile),
        length_(tripCount<Plan::kKeptLoops, Plan::kOuterLoops + 1>(tile.arguments)),
        private_(tile.template allocatePrivate<float>(length_)) {}

  void open() {
    if (slicesLeft_ == 0) {
      slicesLeft_ = smaller(tile_.tilesPerPart(), tile_.tiles() - tile_.tileIndex);
      __builtin_memset(private_, 0, length_ * sizeof(float));
    }
    target_ = --slicesLeft_ > 0 ? private_
                                : static_cast<float*>(tensor().data) +
                                      tile_.tileIndex / tile_.tilesPerPart() * length_;
  }

  template <int kStage, class Place>
  void seek(const Place& /*origin*/, const Place& here, const Place& /*ahead*/) {
    start_ = here.offsetIn(tensor());
  }

  template <class At>
  void store(At at, Value x) const {
    using Floats32 = Packet<float>;
    const float* from = private_ + start_ + at.column;
    float* to = target_ + start_ + at.column;
    if constexpr (At::kPartial) {
      Floats32::encode(Floats32::loadFirst(from, at.lanes).decode() + x).storeFirst(to, at.lanes);
    } else {
      Floats32::encode(Floats32::load(from).decode() + x).store(to);
    }
  }

 private:
  const auto& tensor() const { return tile_.arguments.tensor[kTensor]; }

  Tile& tile_;
  Size length_;
  float* private_;
  Size slicesLeft_ = 0;  // of the current part
  float* target_ = nullptr;
  Size start_ = 0;
};

}  // namespace nvfuser_bench::runtime
