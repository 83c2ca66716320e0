// The CUDA schedule of a scatter. Each thread takes one packet of the result, and adds up the terms
// in its row's bucket. That needs no atomics, so the order of the additions is fixed.
#pragma once

#include "fusions/compiler/cuda/runtime/run.cuh"

namespace nvfuser_bench::runtime {

template <class Plan>
class Scatter : public Block<Plan, 1> {
  using Base = Block<Plan, 1>;

 public:
  using Base::arguments;
  using typename Base::Index;
  using typename Base::Place;
  using Where = PacketPlace<Place, Index>;

  explicit Scatter(const Arguments<Plan>& kernelArguments) : Base(kernelArguments) {
    const auto packets = static_cast<Index>(arguments.extent[Base::kInner]) / Plan::kLanes;
    const Index thread = this->tileIndex * Plan::kThreads + static_cast<Index>(threadIndex());
    const Index row = thread / packets;
    this->hasSlice = row < static_cast<Index>(tripCount<0, Plan::kKeptLoops>(arguments));
    this->slicePlace.template locate<0, Plan::kKeptLoops>(arguments, row);
    column_ = (thread - row * packets) * Plan::kLanes;
  }

  Index firstMember() const { return bucketsAt(Plan::kTensors - 3, 0); }
  Index endOfMembers() const { return bucketsAt(Plan::kTensors - 2, 0); }
  Where ofResult() const { return {this->slicePlace, column_}; }

  Where ofMember(Index member) const {
    Where where = ofResult();
    where.place.template locate<Plan::kKeptLoops, Plan::kOuterLoops>(
        arguments, bucketsAt(Plan::kTensors - 1, member));
    return where;
  }

  static void spread(float value, float (&lanes)[1]) { lanes[0] = value; }

 private:
  Index bucketsAt(int number, Index offset) const {
    const auto& tensor = arguments.tensor[number];
    return static_cast<Index>(
        static_cast<const Size*>(tensor.data)[this->slicePlace.offsetIn(tensor) + offset]);
  }

  Index column_;
};

// Adds in two levels, which keeps the rounding error of a large bucket small.
template <class Plan>
class Reduction<Scatter<Plan>, Sum> : public Operand {
 public:
  explicit Reduction(Scatter<Plan>& /*tile*/) {}

  void add(ElementAt at, float x) { recent_[at.lane] += x; }

  void endChunk() {
    if (++chunks_ % kChunksPerLevel == 0) {
#pragma unroll
      for (int lane = 0; lane < Plan::kLanes; ++lane) {
        settled_[lane] += recent_[lane];
        recent_[lane] = 0;
      }
    }
  }

  Sum total(ElementAt at) const { return {settled_[at.lane] + recent_[at.lane]}; }

 private:
  static constexpr unsigned kChunksPerLevel = 64;

  float recent_[Plan::kLanes] = {};
  float settled_[Plan::kLanes] = {};
  unsigned chunks_ = 0;
};

template <class Plan, class Kernel>
class Run<Scatter<Plan>, Kernel> {
  using Tile = Scatter<Plan>;
  using Index = typename Tile::Index;

 public:
  Run(Tile& tile, Kernel& kernel) : tile_(tile), kernel_(kernel) {}

  void allTiles() {
    awaitEarlierLaunch();
    if (!tile_.hasSlice) {
      return;
    }
    kernel_.forSliceInputs([&](auto& input) {
      input.fetchFor(tile_);
      input.takeFetched();
    });
    open(Stage<0>{});
    const Index end = tile_.endOfMembers();
#pragma unroll 1
    for (Index first = tile_.firstMember(); first < end; first += Plan::kItems) {
      addTerms(first, end);
    }
    open(Stage<1>{});
    fetch(Stage<1>{}, 0, tile_.ofResult());
    compute(Stage<1>{}, 0, tile_.ofResult());
  }

 private:
  // Starts the loads of several terms before it uses any, so that they overlap.
  void addTerms(Index first, Index end) {
    typename Tile::Where places[Plan::kItems];
#pragma unroll
    for (int item = 0; item < Plan::kItems; ++item) {
      places[item] = tile_.ofMember(smaller<Index>(first + item, end - 1));
    }
#pragma unroll
    for (int item = 0; item < Plan::kItems; ++item) {
      if (first + item < end) {
        fetch(Stage<0>{}, item, places[item]);
      }
    }
#pragma unroll
    for (int item = 0; item < Plan::kItems; ++item) {
      if (first + item < end) {
        compute(Stage<0>{}, item, places[item]);
      }
    }
    kernel_.forOperands(Stage<0>{}, [](auto& operand) { operand.endChunk(); });
  }

  void open(auto stage) {
    kernel_.perSlice(stage, SliceAt{});
    kernel_.forOperands(stage, [](auto& operand) { operand.open(); });
  }

  template <int kStage>
  void fetch(Stage<kStage> stage, int item, const typename Tile::Where& where) {
    kernel_.forOperands(stage, [&](auto& x) { x.template fetch<kStage>(item, where); });
  }

  void compute(auto stage, int item, const typename Tile::Where& where) {
    computePacket<Plan>(kernel_, stage, item, where);
  }

  Tile& tile_;
  Kernel& kernel_;
};

}  // namespace nvfuser_bench::runtime
