// The order in which a worker runs the stages of its tiles.
#pragma once

#include "fusions/compiler/cpu/runtime/functions.h"
#include "fusions/compiler/cpu/runtime/inner_sums.h"
#include "fusions/compiler/cpu/runtime/lookups.h"
#include "fusions/compiler/cpu/runtime/random.h"
#include "fusions/compiler/runtime/stage.h"

namespace nvfuser_bench::runtime {

template <bool kIsSet>
struct Flag {
  static constexpr bool kValue = kIsSet;
};

// A pass is one stage applied to one tile. A sweep drives one pass, or several in lockstep. A pass
// that is not active has no tile yet, or none any more, and only prefetches.
template <int kStage, class Plan>
struct Pass {
  using Place = Position<Plan, Size>;
  static constexpr Stage<kStage> kTag{};

  Place origin;
  bool active;

  template <class Kernel>
  void seek(Kernel& kernel, const Place& here, const Place& ahead) const {
    kernel.forOperands(kTag, [&](auto& x) { x.template seek<kStage>(origin, here, ahead); });
  }

  template <class Kernel>
  void enter(Kernel& kernel, Size column, Size step) const {
    if (active) {
      kernel.forOperands(kTag, [=](auto& operand) { operand.enter(column, step); });
    }
  }

  template <bool kPartial, class Kernel>
  void visit(Kernel& kernel, Cursor cursor) const {
    if (__builtin_expect(active, true)) {
      kernel.perElement(kTag, ElementAt<kStage, kPartial>{cursor});
    }
  }

  template <int kValues = 1, class Kernel>
  void prefetch(Kernel& kernel, Size run, Size column) const {
    const ElementAt<kStage, false, kValues> at{{run, column, kLanes, 0}};
    kernel.forOperands(kTag, [&](auto& operand) { operand.prefetch(at); });
  }

  // Prefetches and visits `length` elements of one run.
  template <class Kernel>
  void sweepRun(Kernel& kernel, Size run, Size length) const {
    Size column = 0;
    for (; column + kLanes <= length; column += kLanes) {
      prefetch(kernel, run, column);
      visit<false>(kernel, {run, column, kLanes, 0});
    }
    if (column < length) {
      visit<true>(kernel, {run, column, static_cast<int>(length - column), 0});
    }
  }

  template <class Kernel>
  void prefetchNextRun(Kernel& kernel) const {
    kernel.forOperands(kTag, [](auto& operand) { operand.template prefetchNextRun<kStage>(); });
  }

  template <class Kernel>
  void leave(Kernel& kernel, Size column) const {
    if (active) {
      kernel.forOperands(kTag, [=](auto& operand) { operand.leave(column); });
    }
  }
};

template <class Tile, class Kernel, int kStage>
void openStage(Tile& tile, Kernel& kernel, Stage<kStage> stage) {
  for (Size first = 0; first < tile.slices(); first += kLanes) {
    const int lanes = static_cast<int>(smaller<Size>(kLanes, tile.slices() - first));
    kernel.perSlice(stage, SliceAt{first, lanes});
  }
  kernel.forOperands(stage, [](auto& operand) { operand.open(); });
}

template <class Kernel, int kStage>
void closeStage(Kernel& kernel, Stage<kStage> stage) {
  kernel.forOperands(stage, [](auto& operand) { operand.close(); });
}

template <class Tile, class Kernel, int kStage>
void runStage(Tile& tile, Kernel& kernel, Stage<kStage> stage) {
  openStage(tile, kernel, stage);
  if constexpr (kStage < Tile::Plan::kSweeps) {
    tile.sweep(kernel, Pass<kStage, typename Tile::Plan>{tile.origin, true});
  }
  closeStage(kernel, stage);
}

// Runs the stages [kFirst, kEnd) on the current tile.
template <int kFirst, int kEnd, class Tile, class Kernel>
void runStages(Tile& tile, Kernel& kernel) {
  if constexpr (kFirst < kEnd) {
    runStage(tile, kernel, Stage<kFirst>{});
    runStages<kFirst + 1, kEnd>(tile, kernel);
  }
}

// For split slices, where each launch runs one stage. It first merges the partial totals that the
// earlier launches left.
template <int kStage, class Tile, class Kernel>
void runSplitStage(Tile& tile, Kernel& kernel) {
  constexpr Stage<kStage> kTag;
  if (kStage == tile.arguments.tiling.stage) {
    runStage(tile, kernel, kTag);
    kernel.forOperands(kTag, [](auto& operand) { operand.savePartial(); });
  } else if constexpr (kStage + 1 < Tile::Plan::kStages) {
    kernel.forOperands(kTag, [](auto& operand) { operand.mergePartials(); });
    runSplitStage<kStage + 1>(tile, kernel);
  }
}

// Starts at the worker's own first tile. An inactive pass still prefetches, and would otherwise
// pull in cache lines that another worker is writing.
template <class Tile>
void selectFirst(Tile& tile, Share share) {
  if (share.begin < share.end) {
    tile.select(share.begin);
  }
}

// The first stage mostly reads and the last mostly writes. Run in turn, each would leave half of
// the memory system idle. So one sweep runs the last stage of the previous tile together with the
// first stage of the next.
template <class Tile, class Kernel>
void runOverlapped(Tile& tile, Kernel& kernel) {
  using Plan = typename Tile::Plan;
  constexpr int kLast = Plan::kStages - 1;
  auto [next, end] = tile.shareOf(tile.tiles());
  selectFirst(tile, {next, end});
  bool pending = false;
  while (pending || next < end) {
    const auto previous = tile.origin;
    const bool starts = next < end && (!pending || tile.slicesIn(next) == tile.slices());
    if (starts) {
      tile.select(next++);
      openStage(tile, kernel, Stage<0>{});
    }
    tile.sweep(kernel, Pass<kLast, Plan>{previous, pending}, Pass<0, Plan>{tile.origin, starts});
    if (starts) {
      closeStage(kernel, Stage<0>{});
      runStages<1, kLast>(tile, kernel);
      openStage(tile, kernel, Stage<kLast>{});
    }
    pending = starts;
  }
}

// One sweep runs all three stages, each on a tile of its own. The middle stage, such as a softmax's
// exponentials, then computes while the others wait for memory. The per-slice work that ends two
// stages overlaps too.
template <class Tile, class Kernel>
void runPipelined(Tile& tile, Kernel& kernel) {
  using Plan = typename Tile::Plan;
  auto [next, end] = tile.shareOf(tile.tiles());
  selectFirst(tile, {next, end});
  Pass<0, Plan> first{tile.origin, false};
  Pass<1, Plan> middle{tile.origin, false};
  Pass<2, Plan> last{tile.origin, false};
  const auto handOn = [&]<int kStage>(const Pass<kStage, Plan>& from, Pass<kStage + 1, Plan>& to) {
    to = {from.origin, from.active};
    if (from.active) {
      tile.origin = from.origin;
      closeStage(kernel, from.kTag);
      openStage(tile, kernel, to.kTag);
    }
  };
  while (next < end || middle.active || last.active) {
    first.active = next < end;
    if (first.active) {
      tile.select(next++);
      first.origin = tile.origin;
      openStage(tile, kernel, first.kTag);
    }
    tile.sweep(kernel, last, middle, first);
    handOn(middle, last);  // Before the next line replaces the first stage's totals.
    handOn(first, middle);
  }
}

template <class Tile, class Kernel>
void run(Tile& tile, Kernel& kernel) {
  using Plan = typename Tile::Plan;
  if constexpr (Plan::kPipelined) {
    runPipelined(tile, kernel);
  } else if constexpr (!Plan::kSplit && Plan::kStages > 1 && Plan::kSweeps == Plan::kStages) {
    runOverlapped(tile, kernel);
  } else {
    const Size splits = Plan::kSplit ? tile.arguments.tiling.splits : 1;
    for (auto [task, end] = tile.shareOf(tile.tiles() * splits); task < end; ++task) {
      tile.split = task % splits;
      tile.select(task / splits);
      if constexpr (Plan::kSplit) {
        runSplitStage<0>(tile, kernel);
      } else {
        runStages<0, Plan::kStages>(tile, kernel);
      }
    }
  }
  native::finishStreaming();
}

}  // namespace nvfuser_bench::runtime

// Defines a kernel's entry point, which returns the size of its workspace. Inlining everything lets
// the compiler keep the operands' members in registers.
#define NVFUSER_KERNEL(name)                                            \
  extern "C" __attribute__((flatten, visibility("default"))) Size name( \
      const Arguments<Plan>* arguments, Size worker, Size workers) {    \
    Tile tile(*arguments, worker, workers);                             \
    Kernel kernel{tile};                                                \
    if (!tile.onlyMeasures()) {                                         \
      run(tile, kernel);                                                \
    }                                                                   \
    return tile.workspaceBytes();                                       \
  }
