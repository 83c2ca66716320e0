// The CPU schedule whose lanes run along the kept loop, as for a channels-last batch norm. A tile
// is a band of neighbouring slices, and a step is a few of its runs. With a fold, each slice spans
// several adjacent columns. Small planes such as 7x7 then fill whole vectors and cache lines, and a
// slice's columns are merged after the sweep.
#pragma once

#include "fusions/compiler/cpu/runtime/run.h"

namespace nvfuser_bench::runtime {

template <class Plan>
class Columns : public Worker<Plan> {
  using Base = Worker<Plan>;

 public:
  using Base::arguments;
  using Base::kInner;
  using Base::kRun;
  using typename Base::Place;
  static constexpr bool kSliceInEachLane = true;
  static constexpr bool kSweepsAlongRuns = false;

  Columns(const Arguments<Plan>& kernelArguments, Size worker, Size workers)
      : Base(kernelArguments, worker, workers),
        bands_(ceilDiv(arguments.extent[kInner], slicesPerTile())),
        stepsPerLoop_(ceilDiv(arguments.extent[kRun], runsPerStep())),
        steps_(stepsPerLoop_ * tripCount<Plan::kKeptLoops, Plan::kOuterLoops - 1>(arguments)) {}

  Size tiles() const { return this->keptCount() * bands_; }
  Size fold() const { return arguments.tiling.fold; }
  Size copies() const { return arguments.tiling.copies; }
  Size slicesPerTile() const { return arguments.tiling.tileWidth; }
  Size slices() const { return slices_; }
  Size valuesPerRun() const { return ceilDiv<Size>(slicesPerTile() * fold() * copies(), kLanes); }
  Size valuesPerSweep() const {
    return (steps_ * runsPerStep() + Plan::kHasSpareRuns) * valuesPerRun();
  }

  Size slicesIn(Size tile) const {
    return smaller(slicesPerTile(), arguments.extent[kInner] - tile % bands_ * slicesPerTile());
  }

  void select(Size tile) {
    this->tileIndex = tile;
    this->origin.template locate<0, Plan::kKeptLoops>(arguments, tile / bands_);
    this->origin.index[kInner] = tile % bands_ * slicesPerTile();
    slices_ = slicesIn(tile);
  }

  template <class Kernel, class... Passes>
  void sweep(Kernel& kernel, const Passes&... passes) const {
    const Size begin = this->split * arguments.tiling.splitLength;
    // The runs that joining left over make one more step, which is a single shorter run.
    const Size limit = begin + arguments.tiling.splitLength;
    const Size end = limit < steps_ ? limit : steps_ + Plan::kHasSpareRuns;
    Place here = placeOf(begin);
    Place ahead = placeOf(begin + arguments.tiling.lookahead);
    for (Size index = 0; index < end - begin; ++index) {
      Step step{index, smaller(runsPerStep(), arguments.extent[kRun] - here.index[kRun]), length()};
      if (Plan::kHasSpareRuns && begin + index == steps_) {
        here.index[kRun] = arguments.extent[kRun];
        here.index[kInner] = 0;
        step = {index, 1, slices_ * arguments.tiling.spareRuns};
      }
      (passes.seek(kernel, here, ahead), ...);
      if constexpr (Plan::kFinishesAtOnce) {
        sweepAndFinish(kernel, step, passes...);
      } else if constexpr (kValueFillsLines) {
        sweepTogether(kernel, step, passes...);
      } else {
        sweepInBlocks(kernel, step, passes...);
      }
      advance(here);
      advance(ahead);
    }
  }

 private:
  // Streaming stores must finish one cache line before they start the next. A sweep can go down the
  // runs only if each Value of a 16-bit type is a whole line.
  static constexpr bool kValueFillsLines = sizeof(Packet<Half>) >= kCacheLine;

  static constexpr Size kValuesPerBlock = 256 / kLanes;

  struct Step {
    Size index;
    Size runs;
    Size length;  // of each run
  };

  Size runsPerStep() const { return arguments.tiling.stepLength; }
  Size length() const { return slices_ * fold() * copies(); }

  template <class Visit>
  static void forValuesOfRun(Size length, Visit visit) {
    Size column = 0;
    for (; column + kLanes <= length; column += kLanes) {
      visit(Flag<false>{}, column, kLanes);
    }
    if (column < length) {
      visit(Flag<true>{}, column, static_cast<int>(length - column));
    }
  }

  // Prefetches kValues Values at column `ahead` of a later step, and moves on along its runs.
  template <int kValues, class Kernel, class... Passes>
  void prefetch(Kernel& kernel, Size& ahead, const Passes&... passes) const {
    (passes.template prefetch<kValues>(kernel, 0, ahead), ...);
    ahead += kValues * kLanes;
    if (__builtin_expect(ahead >= length(), false)) {
      ahead = 0;
      (passes.prefetchNextRun(kernel), ...);
    }
  }

  // Takes one Value's columns down all runs of the step, so that their accumulators and slots stay
  // in registers. Prefetches still go along each run, since memory is faster in that order.
  template <class Kernel, class... Passes>
  void sweepTogether(Kernel& kernel, Step step, const Passes&... passes) const {
    Size serial = step.index * runsPerStep() * valuesPerRun();
    Size ahead = 0;
    forValuesOfRun(step.length, [&](auto partial, Size column, int lanes) {
      (passes.enter(kernel, column, step.index), ...);
      Size run = 0;
      do {
        if constexpr (Plan::kPrefetchesFar) {
          prefetch<1>(kernel, ahead, passes...);
        }
        (passes.template visit<partial.kValue>(kernel, {run, column, lanes, serial}), ...);
        ++serial;
      } while (++run < step.runs);
      (passes.leave(kernel, column), ...);
    });
  }

  // Takes one Value's columns down all runs, and finishes their slices. Each visit prefetches its
  // own place in a later tile, since looked-up runs do not follow each other in memory.
  template <class Kernel>
  void sweepAndFinish(Kernel& kernel, Step step, const Pass<0, Plan>& pass) const {
    forValuesOfRun(step.length, [&](auto partial, Size column, int lanes) {
      pass.enter(kernel, column, 0);
      for (Size run = 0; run < step.runs; ++run) {
        pass.prefetch(kernel, run, column);
        pass.template visit<partial.kValue>(kernel, {run, column, lanes, 0});
      }
      kernel.perSlice(Stage<1>{}, SliceAt{column, lanes});
    });
  }

  // A rectangle of a step: `values` neighbouring Values in each of its runs.
  struct Block {
    Step step;
    Size values;
    Cursor first;
  };

  // With narrow vectors the passes take turns, a block of columns at a time. The block's slots and
  // accumulators then stay in the first-level cache, which those of a whole band would overflow.
  template <class Kernel, class... Passes>
  void sweepInBlocks(Kernel& kernel, Step step, const Passes&... passes) const {
    Size ahead = 0;
    // Prefetches two Values at a time, spread evenly over the visits. After a burst, memory would
    // sit idle.
    const Size visitsPerPrefetch = 2 * (Size{passes.active} + ...);
    Size visitsLeft = 0;
    const auto prefetchInTurn = [&] {
      if (Plan::kPrefetchesFar && --visitsLeft < 0) {
        visitsLeft = visitsPerPrefetch - 1;
        prefetch<2>(kernel, ahead, passes...);
      }
    };
    Block block{step, 0, {0, 0, kLanes, step.index * runsPerStep() * valuesPerRun()}};
    for (Size left = step.length / kLanes; left > 0; left -= block.values) {
      block.values = smaller(left, kValuesPerBlock);
      (sweepBlock<false>(kernel, block, passes, prefetchInTurn), ...);
      block.first.column += block.values * kLanes;
      block.first.serial += block.values * step.runs;
    }
    if (block.first.column < step.length) {
      block.values = 1;
      block.first.lanes = static_cast<int>(step.length - block.first.column);
      (sweepBlock<true>(kernel, block, passes, prefetchInTurn), ...);
    }
  }

  // The last stage goes along each run, so that it writes whole lines. The others go down the runs.
  template <bool kPartial, class Kernel, int kStage>
  static void sweepBlock(Kernel& kernel, const Block& block, const Pass<kStage, Plan>& pass,
                         const auto& prefetch) {
    if (!pass.active) {
      return;
    }
    const auto columnOf = [&](Size value) { return block.first.column + value * kLanes; };
    const auto visit = [&](Size run, Size value) {
      prefetch();
      pass.template visit<kPartial>(kernel, {run, columnOf(value), block.first.lanes,
                                             block.first.serial + run * block.values + value});
    };
    if constexpr (kStage == Plan::kStages - 1) {
      for (Size run = 0; run < block.step.runs; ++run) {
        for (Size value = 0; value < block.values; ++value) {
          pass.enter(kernel, columnOf(value), block.step.index);
          visit(run, value);
        }
      }
    } else {
      for (Size value = 0; value < block.values; ++value) {
        pass.enter(kernel, columnOf(value), block.step.index);
        for (Size run = 0; run < block.step.runs; ++run) {
          visit(run, value);
        }
        pass.leave(kernel, columnOf(value));
      }
    }
  }

  // Where `step` starts, relative to the tile. Steps past its end lie in the tiles that follow,
  // which lets prefetching run ahead into them.
  Place placeOf(Size step) const {
    Place place;
    if constexpr (Plan::kOuterLoops > 1) {
      place.template locate<Plan::kKeptLoops, Plan::kOuterLoops - 1>(arguments,
                                                                     step % steps_ / stepsPerLoop_);
    }
    place.index[kRun] = step % stepsPerLoop_ * runsPerStep();
    place.index[kInner] = step / steps_ * slicesPerTile();
    return place;
  }

  void advance(Place& place) const {
    if (this->advanceRun(place, runsPerStep())) {
      place.index[kInner] += slicesPerTile();
    }
  }

  Size bands_;
  Size stepsPerLoop_;
  Size steps_;
  Size slices_ = 0;
};

// Slices of only a few runs are finished inside the sweep, each Value's as soon as it is summed.
// The totals then stay in registers, and the stores overlap with the loads.
template <class Plan, class Kernel>
requires(Plan::kFinishesAtOnce != 0) void run(Columns<Plan>& tile, Kernel& kernel) {
  for (auto [task, end] = tile.shareOf(tile.tiles()); task < end; ++task) {
    tile.select(task);
    runStage(tile, kernel, Stage<0>{});
  }
  native::finishStreaming();
}

template <class Plan>
class Slot<Columns<Plan>> : public Operand {
 public:
  explicit Slot(Columns<Plan>& tile)
      : tile_(tile),
        fold_(tile.fold()),
        columns_(tile.template allocatePrivate<float>((tile.valuesPerRun() + 1) * kLanes)) {}

  void set(SliceAt at, Value x) {
    if (fold_ == 1) {
      Packet<float>::encode(x).store(columns_ + at.first);
      return;
    }
    // Each slice's last store runs over into the next slice's columns, which are written later.
    for (int lane = 0; lane < at.lanes; ++lane) {
      const auto repeated = Packet<float>::encode(splat(laneOf(x, lane)));
      for (Size column = 0; column < fold_; column += kLanes) {
        repeated.store(columns_ + (at.first + lane) * fold_ + column);
      }
    }
  }

  void open() {
    // Where short runs are joined, the slices repeat along the joined run.
    for (Size column = tile_.slices(); column < tile_.slices() * tile_.copies(); ++column) {
      columns_[column] = columns_[column - tile_.slices()];
    }
  }

  void enter(Size column, Size /*step*/) {
    value_ = Packet<float>::load(columns_ + column).decode();
  }

  Value get(const Cursor& /*at*/) const { return value_; }

 private:
  Columns<Plan>& tile_;
  Size fold_;
  float* columns_;
  Value value_{};
};

template <class Plan, class State>
requires(Plan::kFinishesAtOnce != 0) class Reduction<Columns<Plan>, State> : public Operand {
 public:
  explicit Reduction(Columns<Plan>& /*tile*/) {}

  void enter(Size /*column*/, Size /*step*/) { total_ = State{}; }
  void add(const Cursor& /*at*/, Value x) { total_.add(x); }
  const State& total(SliceAt /*at*/) const { return total_; }

 private:
  State total_;
};

template <class Plan, class State>
class Reduction<Columns<Plan>, State> : public Totals<Columns<Plan>, State> {
 public:
  explicit Reduction(Columns<Plan>& tile)
      : Totals<Columns<Plan>, State>(tile),
        columns_(tile.template allocatePrivate<State>(tile.valuesPerRun())) {}

  void enter(Size column, Size step) {
    State& total = columns_[valueAt(column)];
    if (step == 0) {
      total = State{};
    } else if (recentresAt(step)) {
      total.recentre();
    }
    block_ = total.emptied();
    values_ = 0;
    anchored_ = step > 0;
  }

  void add(const Cursor& at, Value x) {
    lanes_ = at.lanes;
    if (__builtin_expect(!anchored_, false)) {
      block_.anchor(x);
      columns_[at.column / kLanes].anchor(x);
      anchored_ = true;
    }
    block_.add(x);
    ++values_;
  }

  void leave(Size column) {
    block_.recount(splat(static_cast<float>(values_)));
    State& total = columns_[valueAt(column)];
    // Only in the step of spare runs do the lanes past a partial Value's end belong to a slice.
    if (Plan::kHasSpareRuns && lanes_ < kLanes) {
      block_ = selectLanes(0, lanes_, block_, total.emptied());
    }
    total.absorb(block_);
  }

  void close() {
    const Size slices = this->tile().slices();
    for (Size first = 0; first < slices; first += kLanes) {
      const int lanes = static_cast<int>(smaller<Size>(kLanes, slices - first));
      this->totals()[first / kLanes] =
          this->tile().fold() == 1 ? mergeCopies(first) : foldSlices({first, lanes});
    }
  }

 private:
  // Merges the states that the slices from `first` on have in each of the joined runs.
  State mergeCopies(Size first) const {
    State merged = columns_[valueAt(first)];
    for (Size copy = 1; copy < this->tile().copies(); ++copy) {
      const Size start = first + copy * this->tile().slices();
      const Size next = smaller(valueAt(start) + 1, this->tile().valuesPerRun() - 1);
      State shifted = columns_[valueAt(start)];
      shifted.forFields(columns_[next],
                        [&](Value& x, Value y) { x = lanesFrom(start % kLanes, x, y); });
      merged.merge(shifted);
    }
    return merged;
  }

  // Merges each slice's adjacent columns into one lane.
  State foldSlices(SliceAt at) const {
    State slices;
    for (int lane = 0; lane < at.lanes; ++lane) {
      const Size begin = (at.first + lane) * this->tile().fold();
      const Size end = begin + this->tile().fold();
      State merged;
      for (Size start = begin / kLanes * kLanes; start < end; start += kLanes) {
        merged.merge(selectLanes(static_cast<int>(begin - start), static_cast<int>(end - start),
                                 columns_[start / kLanes], State{}));
      }
      slices = selectLanes(lane, lane + 1, mergeLanes(merged), slices);
    }
    return slices;
  }

  State* columns_;
  State block_;
  int values_ = 0;
  int lanes_ = kLanes;
  bool anchored_ = false;
};

}  // namespace nvfuser_bench::runtime
