// The CPU schedule for dense rows of 2, 4 or 8 elements. One Value holds several whole rows, and
// goes through every stage in registers. A per-slice value is repeated in all lanes of its row.
#pragma once

#include <utility>

#include "fusions/compiler/cpu/runtime/run.h"

namespace nvfuser_bench::runtime {

template <class Plan>
class PackedRows : public Worker<Plan> {
  using Base = Worker<Plan>;

 public:
  using Base::arguments;
  using Base::Base;
  static constexpr int kRows = kLanes / Plan::kRowLength;
  static constexpr bool kSweepsAlongRuns = true;

  static Size valuesPerSweep() { return 1; }

  template <class Kernel>
  void runPart(Kernel& kernel) {
    const Size length = arguments.tiling.splitLength;
    const Size end = smaller(this->keptCount(), (this->tileIndex + 1) * length);
    Size& row = this->origin.index[0];
    for (row = this->tileIndex * length; row + kRows <= end; row += kRows) {
      runStagesFrom<0, false>(kernel, kRows);
    }
    if (row < end) {
      runStagesFrom<0, true>(kernel, static_cast<int>(end - row));
    }
    [&]<int... kStage>(std::integer_sequence<int, kStage...>) {
      (kernel.forOperands(Stage<kStage>{}, [](auto& operand) { operand.savePartial(); }), ...);
    }
    (std::make_integer_sequence<int, Plan::kSweeps>());
  }

 private:
  template <int kStage, bool kPartial, class Kernel>
  void runStagesFrom(Kernel& kernel, int rows) const {
    kernel.perSlice(Stage<kStage>{}, SliceAt{0, rows});
    if constexpr (kStage < Plan::kSweeps) {
      const Pass<kStage, Plan> pass{this->origin, true};
      typename Base::Place ahead;
      ahead.index[0] = arguments.tiling.lookahead;
      pass.seek(kernel, {}, ahead);
      pass.prefetch(kernel, 0, 0);
      pass.template visit<kPartial>(kernel, {0, 0, rows * Plan::kRowLength, 0});
    }
    if constexpr (kStage + 1 < Plan::kStages) {
      runStagesFrom<kStage + 1, kPartial>(kernel, rows);
    }
  }
};

template <class Plan, class Kernel>
void run(PackedRows<Plan>& tile, Kernel& kernel) {
  for (auto [part, end] = tile.shareOf(tile.arguments.tiling.parts); part < end; ++part) {
    tile.tileIndex = part;
    tile.runPart(kernel);
  }
  native::finishStreaming();
}

// Lane i of the result is lane `source(i)` of x.
template <class Source>
Value shuffled(Value x, Source /*source*/) {
  return [&]<int... kLane>(std::integer_sequence<int, kLane...>)->Value {
    return {__builtin_shufflevector(x.low, x.high, Source{}(kLane)...),
            __builtin_shufflevector(x.low, x.high, Source{}(kLane + native::kWidth)...)};
  }
  (std::make_integer_sequence<int, native::kWidth>());
}

// Combines the lanes whose numbers differ only in the bits from kFirst up to below kEnd.
template <int kFirst, int kEnd, class Combine>
Value butterfly(Value x, Combine combine) {
  if constexpr (kFirst < kEnd) {
    const Value other = shuffled(x, [](int lane) { return lane ^ kFirst; });
    return butterfly<2 * kFirst, kEnd>(combine(x, other), combine);
  } else {
    return x;
  }
}

template <int kFirst, int kEnd>
Value butterflySum(Value x) {
  return butterfly<kFirst, kEnd>(x, [](Value a, Value b) { return a + b; });
}

// An input that is the same for every row, such as a weight. It is loaded once and repeated across
// a Value.
template <class Plan, int kTensor, class T, Access kAccess, int kFirstStage>
class Input<PackedRows<Plan>, kTensor, T, kAccess, Reuse::Shared, kFirstStage> : public Operand {
 public:
  explicit Input(PackedRows<Plan>& tile) {
    if (!tile.onlyMeasures()) {
      const auto* row = static_cast<const T*>(tile.arguments.tensor[kTensor].data);
      const Size stride = laneStride<kAccess>(tile.arguments, kTensor);
      rows_ = shuffled(Packet<T>::gather(row, stride, Plan::kRowLength).decode(),
                       [](int lane) { return lane % Plan::kRowLength; });
    }
  }

  Value load(const Cursor& /*at*/) const { return rows_; }

 private:
  Value rows_ = splat(0);
};

template <class Plan, int kTensor, class T>
class SliceTensor<PackedRows<Plan>, kTensor, T> {
 public:
  explicit SliceTensor(PackedRows<Plan>& tile) : tile_(tile) {}

  Value load(SliceAt at) const {
    return shuffled(Packet<T>::loadFirst(address(), at.lanes).decode(),
                    [](int lane) { return lane / Plan::kRowLength; });
  }

  void store(SliceAt at, Value x) const {
    const Value firsts = shuffled(x, [](int lane) { return lane * Plan::kRowLength % kLanes; });
    Packet<T>::encode(firsts).storeFirst(address(), at.lanes);
  }

 private:
  T* address() const {
    return static_cast<T*>(tile_.arguments.tensor[kTensor].data) + tile_.origin.index[0];
  }

  PackedRows<Plan>& tile_;
};

template <class Plan>
class Slot<PackedRows<Plan>> : public SlotOfLanes {
 public:
  explicit Slot(PackedRows<Plan>& /*tile*/) {}
};

template <class Plan, class State>
class Reduction<PackedRows<Plan>, State> : public Operand {
  static constexpr int kLength = Plan::kRowLength;

 public:
  explicit Reduction(PackedRows<Plan>& /*tile*/) {}

  void add(const Cursor& /*at*/, Value x) {
    if constexpr (__is_same(State, Sum)) {
      total_ = {butterflySum<1, kLength>(x)};
    } else if constexpr (__is_same(State, Max)) {
      total_ = {largestInRows(x)};
    } else if constexpr (__is_same(State, Exponentials)) {
      const Value pivot = Exponentials::nearestFinite(largestInRows(x));
      total_ = {largestInRows(x), pivot, butterflySum<1, kLength>(exp(x - pivot))};
    } else {
      const Value mean = butterflySum<1, kLength>(x * splat(1.0f / kLength));
      const Value offset = x - mean;
      total_ = {splat(kLength), mean, butterflySum<1, kLength>(offset),
                butterflySum<1, kLength>(offset * offset)};
    }
  }

  const State& total(SliceAt /*at*/) const { return total_; }

 private:
  static Value largestInRows(Value x) {
    return butterfly<1, kLength>(x, [](Value a, Value b) { return maximum(a, b); });
  }

  State total_;
};

template <class Tile, int kTensor>
class PartialSums : public Operand {
  static constexpr int kLength = Tile::Plan::kRowLength;

 public:
  explicit PartialSums(Tile& tile) : tile_(tile) {}

  template <class At>
  void store(At at, Value x) {
    sums_ = sums_ + (At::kPartial ? selectLanes(0, at.lanes, x, splat(0)) : x);
  }

  void savePartial() {
    auto* parts = static_cast<float*>(tile_.arguments.tensor[kTensor].data);
    Packet<float>::encode(butterflySum<kLength, kLanes>(sums_))
        .storeFirst(parts + tile_.tileIndex * kLength, kLength);
    sums_ = splat(0);
  }

 private:
  Tile& tile_;
  Value sums_ = splat(0);
};

}  // namespace nvfuser_bench::runtime
