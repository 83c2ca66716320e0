// The CPU schedule of a scatter. It goes through the rows of the result, and adds up the terms in
// each row's bucket. So no two workers write one row, and the order of the additions is fixed.
#pragma once

#include "fusions/compiler/cpu/runtime/run.h"

namespace nvfuser_bench::runtime {

template <class Plan>
class Scatter : public Worker<Plan> {
  using Base = Worker<Plan>;

 public:
  using Base::arguments;
  using Base::Base;
  using Base::kInner;
  using Base::origin;
  using typename Base::Place;
  static constexpr bool kSliceInEachLane = false;
  static constexpr bool kSweepsAlongRuns = true;

  static Size valuesPerSweep() { return 0; }

  template <class Kernel>
  void runStep(Kernel& kernel, Size task) {
    const Size stepLength = arguments.tiling.stepLength;
    const Size steps = ceilDiv(arguments.extent[kInner], stepLength);
    origin.template locate<0, Plan::kKeptLoops>(arguments, task / steps);
    origin.index[kInner] = task % steps * stepLength;
    const Size length = smaller(stepLength, arguments.extent[kInner] - origin.index[kInner]);
    const Size begin = *bucketsAt(kBegins);
    const Size end = *bucketsAt(kEnds);

    const Pass<0, Plan> terms{origin, true};
    const Size last = tripCount<Plan::kKeptLoops, Plan::kOuterLoops>(arguments) - 1;
    for (Size member = begin; member < end; ++member) {
      terms.seek(kernel, placeOf(member), placeOf(smaller(member + 1, last)));
      terms.enter(kernel, 0, member - begin);
      terms.sweepRun(kernel, 0, length);
    }
    const Pass<1, Plan> results{origin, true};
    Place nextRow;
    nextRow.index[Plan::kKeptLoops - 1] = 1;
    results.seek(kernel, {}, nextRow);
    results.enter(kernel, 0, end - begin);
    results.sweepRun(kernel, 0, length);
  }

 private:
  static constexpr int kBegins = Plan::kTensors - 3;
  static constexpr int kEnds = Plan::kTensors - 2;
  static constexpr int kMembers = Plan::kTensors - 1;

  const Size* bucketsAt(int tensor) const {
    return static_cast<const Size*>(arguments.tensor[tensor].data) +
           origin.offsetIn(arguments.tensor[tensor]);
  }

  Place placeOf(Size member) const {
    Place place;
    place.template locate<Plan::kKeptLoops, Plan::kOuterLoops>(arguments,
                                                               bucketsAt(kMembers)[member]);
    return place;
  }
};

template <class Plan, class Kernel>
void run(Scatter<Plan>& tile, Kernel& kernel) {
  kernel.perSlice(Stage<0>{}, SliceAt{0, 1});
  kernel.perSlice(Stage<1>{}, SliceAt{0, 1});
  const Tiling& tiling = tile.arguments.tiling;
  tile.forTurns(tiling.tiles, tiling.splitLength, [&](Size task) { tile.runStep(kernel, task); });
  native::finishStreaming();
}

// Adds in two levels, which keeps the rounding error of a large bucket small. The first term of
// each level overwrites it, so an empty bucket touches neither.
template <class Plan>
class Reduction<Scatter<Plan>, Sum> : public Operand {
 public:
  explicit Reduction(Scatter<Plan>& tile)
      : values_(tile.arguments.tiling.stepLength / kLanes),
        recent_(tile.template allocatePrivate<Value>(values_)),
        settled_(tile.template allocatePrivate<Value>(values_)) {
    // A short last step leaves Values that no term writes.
    for (Size value = 0; value < values_ && !tile.onlyMeasures(); ++value) {
      recent_[value] = splat(0);
    }
  }

  void enter(Size /*column*/, Size termsSoFar) {
    hasRecent_ = termsSoFar % kTermsPerLevel != 0;
    hasSettled_ = termsSoFar >= kTermsPerLevel;
    for (Size value = 0; hasSettled_ && !hasRecent_ && value < values_; ++value) {
      settled_[value] =
          termsSoFar > kTermsPerLevel ? settled_[value] + recent_[value] : recent_[value];
    }
  }

  void add(const Cursor& at, Value x) {
    Value& sum = recent_[valueAt(at.column)];
    sum = hasRecent_ ? sum + x : x;
  }

  Sum total(const Cursor& at) const {
    const Value recent = hasRecent_ ? recent_[valueAt(at.column)] : splat(0);
    return {hasSettled_ ? settled_[valueAt(at.column)] + recent : recent};
  }

 private:
  static constexpr Size kTermsPerLevel = 256;

  Size values_;
  Value* recent_;
  Value* settled_;
  bool hasRecent_ = false;
  bool hasSettled_ = false;
};

}  // namespace nvfuser_bench::runtime
