// Reduction states in which each lane accumulates on its own, and the functions that merge lanes.
#pragma once

#include "fusions/compiler/cpu/runtime/functions.h"
#include "fusions/compiler/cpu/runtime/packet.h"
// This header uses Value and its functions, so it must come last.
#include "fusions/compiler/runtime/reduction_states.h"

namespace nvfuser_bench::runtime {

template <class State>
State selectLanes(int first, int end, State inside, const State& outside) {
  inside.forFields(outside, [&](Value& x, Value y) { x = selectLanes(first, end, x, y); });
  return inside;
}

// Each of these leaves the reduction over all lanes in every lane.

inline Sum mergeLanes(const Sum& state) { return {sumAcrossLanes(state.total)}; }

// The test for NaN runs beside the merge, which keeps it out of each step of that serial chain.
inline Value largestOfLanes(Value x) {
  const Value ordered = acrossLanes(x, native::larger);
  return __builtin_expect(anyNotANumber(x), false) ? splat(notANumber()) : ordered;
}

inline Max mergeLanes(const Max& state) { return {largestOfLanes(state.largest)}; }

inline Exponentials mergeLanes(Exponentials state) {
  const Value largest = largestOfLanes(state.largest);
  state.moveTo(Exponentials::nearestFinite(largest));
  return {largest, state.pivot, sumAcrossLanes(state.total)};
}

inline Moments mergeLanes(Moments state) {
  const Value count = sumAcrossLanes(state.count);
  const Value some = where(count, count, splat(1.0f));
  state.moveTo(sumAcrossLanes(state.count * state.pivot + state.offsets) / some);
  return {count, state.pivot, sumAcrossLanes(state.offsets), sumAcrossLanes(state.squares)};
}

// Accumulates in two levels: values go into a short block, and blocks into the total. That keeps
// the rounding error of a long sum small.
template <class State>
struct Accumulator {
  static constexpr bool kCountsValues = __is_same(State, Moments);

  State total;
  State block;
  int values = 0;  // in the block; one count for all lanes saves registers and additions

  template <class At>
  void add(At at, Value x) {
    if constexpr (!kCountsValues) {
      State next = block;
      next.add(x);
      block = At::kPartial ? selectLanes(0, at.lanes, next, block) : next;
    } else if constexpr (At::kPartial) {
      endBlock();
      State next = total;
      next.anchor(x);
      next.add(x);
      total = selectLanes(0, at.lanes, next, total);
    } else {
      if (__builtin_expect(values++ == 0, false)) {
        total.anchor(x);
        block = total.emptied();
      }
      block.add(x);
    }
  }

  void endBlock() {
    if constexpr (!kCountsValues) {
      total.absorb(block);
      block = total.emptied();
    } else if (values > 0) {
      block.recount(splat(static_cast<float>(values)));
      total.absorb(block);
      values = 0;
    }
  }
};

// A variance is summed around a pivot. Moving that to the mean after 1, 2, 4, ... steps keeps it
// close at almost no cost.
inline bool recentresAt(Size step) { return step > 0 && (step & (step - 1)) == 0; }

}  // namespace nvfuser_bench::runtime
