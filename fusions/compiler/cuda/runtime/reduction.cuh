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

  void savePartial() { save(tile_.split); }
  void saveTotal() { save(partials()); }

  void loadTotal() {
    if (tile_.hasSlice) {
      total_ = read(partials());
    }
  }

  void mergePartials() {
    State merged;
    const int count = tile_.hasSlice ? partials() : 0;
#pragma unroll 4
    for (int split = Tile::rankInGroup(); split < count; split += Plan::kSliceThreads) {
      merged.merge(read(split));
    }
    total_ = merged;
  }

 private:
  int partials() const { return static_cast<int>(tile_.arguments.tiling.partials); }

  // The workspace holds, for each reduction and slice, its partials and then its total.
  float* entry(Size index) const {
    const Size slice = static_cast<Size>(number_) * tile_.slices + tile_.slice;
    return static_cast<float*>(tile_.arguments.workspace) +
           (slice * (partials() + 1) + index) * kMaxStateFloats;
  }

  void save(Size index) {
    if (tile_.leadsGroup()) {
      Stored stored{};
      int field = 0;
      total_.forFields(total_, [&](float x, float) { stored.word[field++] = floatToBits(x); });
      stored.store(entry(index));
    }
  }

  State read(Size index) const {
    Stored stored;
    stored.load(entry(index));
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
