// The CPU schedule for short rows. A tile is kLanes rows, which are transposed in the first-level
// cache, so that each row has a lane. Every vector is then full whatever the rows' length, no lanes
// need merging, and the division or root that ends a stage serves all the rows at once.
//
// The loops are those of a band of columns: a run is one element of each row.
#pragma once

#include "fusions/compiler/cpu/runtime/transposed_tensors.h"

namespace nvfuser_bench::runtime {

template <class Plan>
class TransposedRows : public Worker<Plan> {
  using Base = Worker<Plan>;

 public:
  using Base::arguments;
  using Base::Base;
  using Base::kInner;
  using Base::kRun;
  using Base::origin;
  static constexpr bool kSliceInEachLane = true;
  static constexpr bool kSweepsAlongRuns = false;

  Size length() const { return arguments.extent[kRun]; }
  Size valuesPerSweep() const { return length(); }
  static Size slicesPerTile() { return kLanes; }
  Size rowsFromOrigin() const { return arguments.extent[kInner] - origin.index[kInner]; }
  int slices() const { return static_cast<int>(smaller<Size>(kLanes, rowsFromOrigin())); }

  template <class Kernel>
  void runPart(Kernel& kernel, Size part) {
    const Size bands = ceilDiv<Size>(arguments.extent[kInner], kLanes);
    const Size tiles = bands * this->keptCount();
    const Size end = tiles * (part + 1) / arguments.tiling.parts;
    Size& tile = this->tileIndex;
    for (tile = tiles * part / arguments.tiling.parts; tile < end;) {
      origin.template locate<0, Plan::kKeptLoops>(arguments, tile / bands);
      origin.index[kInner] = tile % bands * kLanes;
      for (; tile < end && rowsFromOrigin() > 0; ++tile, origin.index[kInner] += kLanes) {
        moved_ = 0;
        runStages<0, Plan::kStages>(*this, kernel);
        forAllOperands(kernel, [](auto& operand, auto) { operand.endTile(); });
      }
    }
    forAllOperands(kernel, [=](auto& operand, auto) { operand.endPart(part); });
  }

  template <class Kernel, class Pass>
  void sweep(Kernel& kernel, const Pass& pass) {
    pass.seek(kernel, {}, {});
    Size run = 0;
    for (Size step = 0; run < length(); ++step) {
      const Size end = step == 0 ? smaller(kFirstStep, length()) : length();
      pass.enter(kernel, 0, step);
      for (; run < end; ++run) {
        moveTraffic(kernel);
        pass.template visit<false>(kernel, {run, 0, kLanes, run});
      }
      pass.leave(kernel, 0);
    }
  }

 private:
  // A variance starts with the first element as its pivot, and takes the mean after this many.
  static constexpr Size kFirstStep = 12;

  template <class Kernel>
  static void forAllOperands(Kernel& kernel, auto visit) {
    [&]<int... kStage>(std::integer_sequence<int, kStage...>) {
      (kernel.forOperands(Stage<kStage>{}, [&](auto& each) { visit(each, Stage<kStage>{}); }), ...);
    }
    (std::make_integer_sequence<int, Plan::kSweeps>());
  }

  // Prefetches a Value of a later tile, and writes one of the last tile. This is spread evenly over
  // all sweeps, so that memory works while they compute.
  template <class Kernel>
  void moveTraffic(Kernel& kernel) {
    if (--visitsToWait_ < 0) {
      visitsToWait_ = Plan::kSweeps - 1;
      forAllOperands(kernel, [&](auto& each, auto stage) { each.move(stage, moved_); });
      ++moved_;
    }
  }

  int visitsToWait_ = 0;
  Size moved_ = 0;
};

template <class Plan, class Kernel>
void run(TransposedRows<Plan>& tile, Kernel& kernel) {
  for (auto [part, end] = tile.shareOf(tile.arguments.tiling.parts); part < end; ++part) {
    tile.runPart(kernel, part);
  }
  native::finishStreaming();
}

template <class Plan>
class Slot<TransposedRows<Plan>> : public SlotOfLanes {
 public:
  explicit Slot(TransposedRows<Plan>& /*tile*/) {}
};

template <class Plan, class State>
class Reduction<TransposedRows<Plan>, State> : public Operand {
 public:
  explicit Reduction(TransposedRows<Plan>& /*tile*/) {}

  void enter(Size /*column*/, Size step) {
    if (step == 0) {
      lanes_ = {};
    } else {
      lanes_.total.recentre();
    }
  }

  void add(auto at, Value x) { lanes_.add(at, x); }
  void leave(Size /*column*/) { lanes_.endBlock(); }
  const State& total(SliceAt /*at*/) const { return lanes_.total; }

 private:
  Accumulator<State> lanes_;
};

// Column sums across the rows of one part. Each lane has sums of its own until the part ends.
template <class Tile, int kTensor>
class PartialSums : public Operand {
 public:
  explicit PartialSums(Tile& tile)
      : tile_(tile), sums_(tile.template allocatePrivate<float>(tile.length() * kLanes)) {
    for (Size run = 0; run < tile.length() && !tile.onlyMeasures(); ++run) {
      storeFloats(sums_ + run * kLanes, splat(0));
    }
  }

  void store(const Cursor& at, Value x) const {
    if (__builtin_expect(tile_.slices() < kLanes, false)) {
      x = selectLanes(0, tile_.slices(), x, splat(0));
    }
    storeFloats(sums_ + at.run * kLanes, loadFloats(sums_ + at.run * kLanes) + x);
  }

  void endPart(Size part) const {
    auto* parts = static_cast<float*>(tile_.arguments.tensor[kTensor].data);
    for (Size run = 0; run < tile_.length(); ++run) {
      parts[part * tile_.length() + run] = sumAcrossLanes(loadFloats(sums_ + run * kLanes)).low[0];
      storeFloats(sums_ + run * kLanes, splat(0));
    }
  }

 private:
  Tile& tile_;
  float* sums_;
};

}  // namespace nvfuser_bench::runtime
