// The operands that pass values between a slice's elements and the slice as a whole.
#pragma once

#include "fusions/compiler/cuda/runtime/mailbox.cuh"
#include "fusions/compiler/cuda/runtime/operands.cuh"

namespace nvfuser_bench::runtime {

// Hands a per-slice value to the lanes that sweep that slice.
template <class Tile>
class Slot : public Operand {
 public:
  explicit Slot(Tile& tile) : tile_(tile) {}

  void set(SliceAt /*at*/, float x) { value_ = x; }
  void open() { tile_.spread(value_, lanes_); }
  float get(ElementAt at) const { return lanes_[at.lane % Tile::kStates]; }

 private:
  Tile& tile_;
  float value_ = 0;
  float lanes_[Tile::kStates];
};

template <class Tile, class State>
class Reduction : public Operand {
  using Plan = typename Tile::Plan;
  using Stored = Packet<float, kMaxStateFloats>;

 public:
  explicit Reduction(Tile& tile) : tile_(tile), number_(tile.reductions++) {}

  void open() {
#pragma unroll
    for (State& state : lanes_) {
      state = State{};
    }
  }

  void add(ElementAt at, float x) {
    State& state = lanes_[at.lane % Tile::kStates];
    if (at.item == 0 && at.lane < Tile::kStates) {
      state.anchor(x);
    }
    state.add(x);
  }

  void endChunk() {
#pragma unroll
    for (State& state : lanes_) {
      state.recentre();
    }
  }

  void close() { total_ = tile_.collect(lanes_); }
  void post(Mailbox<Tile>& mailbox) { mailbox.post(total_); }
  void receive(Mailbox<Tile>& mailbox) { mailbox.read(total_); }
  const State& total(SliceAt /*at*/) const { return total_; }

  void savePartial() {
    if (tile_.leadsGroup()) {
      write(tile_.slice, tile_.split, total_);
    }
  }

  void mergePartials() {
    total_ = shareOfPartials<Plan::kSliceThreads>(tile_.slice, tile_.hasSlice);
  }

  // The work of a merge launch, which ignores the tiles and gives each slice a warp or a whole
  // block.
  void saveTotal() {
    constexpr int kWarps = Plan::kMergeThreads / kWarpThreads;
    const Size slice = Size{blockIndex()} * (Plan::kThreads / Plan::kMergeThreads) +
                       threadIndex() / Plan::kMergeThreads;
    const bool hasSlice = slice < tile_.slices;
    State merged = mergeInWarp<kWarpThreads>(shareOfPartials<Plan::kMergeThreads>(slice, hasSlice));
    if constexpr (kWarps > 1) {
      State* ofWarps = Tile::template scratch<State>();
      syncBlock();
      if (threadIndex() % kWarpThreads == 0) {
        ofWarps[threadIndex() / kWarpThreads] = merged;
      }
      syncBlock();
      merged = mergeInWarp<kWarps>(ofWarps[threadIndex() % kWarps]);
    }
    if (hasSlice && threadIndex() % Plan::kMergeThreads == 0) {
      write(slice, partials(), merged);
    }
  }

  void loadTotal() {
    if (tile_.hasSlice) {
      Stored stored;
      stored.load(entry(tile_.slice, partials()));
      total_ = stateIn(stored);
    }
  }

 private:
  int partials() const { return static_cast<int>(tile_.arguments.tiling.partials); }

  // The workspace holds, for each reduction and slice, its partials and then its total.
  float* entry(Size slice, Size index) const {
    const Size row = static_cast<Size>(number_) * tile_.slices + slice;
    return static_cast<float*>(tile_.arguments.workspace) +
           (row * (partials() + 1) + index) * kMaxStateFloats;
  }

  // kThreads neighbouring threads share the partials of one slice. Returns this thread's share,
  // merged.
  template <int kThreads>
  State shareOfPartials(Size slice, bool hasSlice) const {
    State merged;
    const int count = hasSlice ? partials() : 0;
#pragma unroll 1
    for (int first = threadIndex() % kThreads; first < count;
         first += kPartialsPerTrip * kThreads) {
      Stored stored[kPartialsPerTrip];
#pragma unroll
      for (int i = 0; i < kPartialsPerTrip; ++i) {
        // Unguarded, so that the loads are in flight together.
        stored[i].load(entry(slice, smaller(first + i * kThreads, count - 1)));
      }
#pragma unroll
      for (int i = 0; i < kPartialsPerTrip; ++i) {
        merged.merge(first + i * kThreads < count ? stateIn(stored[i]) : State{});
      }
    }
    return merged;
  }

  void write(Size slice, Size index, State state) const {
    Stored stored{};
    int field = 0;
    state.forFields(state, [&](float x, float) { stored.word[field++] = floatToBits(x); });
    stored.store(entry(slice, index));
  }

  static State stateIn(const Stored& stored) {
    State state;
    int field = 0;
    state.forFields(state, [&](float& x, float) { x = stored[field++]; });
    return state;
  }

  Tile& tile_;
  int number_;
  State lanes_[Tile::kStates];
  State total_;
};

}  // namespace nvfuser_bench::runtime
