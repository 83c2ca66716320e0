// The types of a generated kernel's members: its tensors, kept values and reductions. Generated
// code loads from them and stores to them, and a sweep moves them along through the hooks of
// Operand.
#pragma once

#include "fusions/compiler/cpu/runtime/lane_states.h"
#include "fusions/compiler/cpu/runtime/line_writer.h"
#include "fusions/compiler/cpu/runtime/worker.h"

namespace nvfuser_bench::runtime {

// One Value's place within a step of a sweep.
struct Cursor {
  Size run;
  Size column;
  int lanes;
  Size serial;  // counts the Values of a sweep, in the same order in every stage
};

// The number of the Value that holds `column`. The division is unsigned, so that it takes one
// shift.
inline Size valueAt(Size column) { return static_cast<unsigned long>(column) / kLanes; }

template <int kStageIndex, bool kIsPartial, int kValueCount = 1>
struct ElementAt : Cursor {
  static constexpr int kStage = kStageIndex;
  static constexpr bool kPartial = kIsPartial;
  static constexpr int kValues = kValueCount;  // a prefetch may cover more than one
};

// Neighbouring slices of a tile, one in each lane. In a tile of one slice every lane has it.
struct SliceAt {
  Size first;
  int lanes;
};

// Only the plan of a band of columns has this constant.
template <class Plan>
constexpr bool finishesAtOnce() {
  return requires { requires Plan::kFinishesAtOnce != 0; };
}

// The hooks that a sweep calls on each operand. They do nothing unless a subclass hides them.
// open() and close() come before and after a stage's sweep. savePartial() and mergePartials() carry
// the totals of split slices from one launch to the next.
struct Operand {
  void open() {}
  // A step starts at `origin` + `here`, and prefetches at `origin` + `ahead`.
  template <int kStage, class Place>
  void seek(const Place& /*origin*/, const Place& /*here*/, const Place& /*ahead*/) {}
  template <class At>
  void prefetch(At /*at*/) const {}
  template <int kStage>
  void prefetchNextRun() {}
  // Called before and after each block of Values that go into the same accumulators.
  void enter(Size /*column*/, Size /*step*/) {}
  void leave(Size /*column*/) {}
  void close() {}
  void savePartial() {}
  void mergePartials() {}
  // Only transposed rows call these. move() is a turn to prefetch or write one Value of a tile.
  void move(auto /*stage*/, Size /*value*/) const {}
  void endTile() {}
  void endPart(Size /*part*/) {}
};

template <class Tile, int kTensor, class T, Access kAccess>
class ElementTensor : public Operand {
 public:
  explicit ElementTensor(Tile& tile)
      : tile_(tile), runStride_(tile.arguments.tensor[kTensor].stride[Tile::kRun]) {}

  template <int kStage, class Place>
  void seek(const Place& origin, const Place& here, const Place& ahead) {
    const auto& tensor = tile_.arguments.tensor[kTensor];
    start_[kStage] = static_cast<T*>(tensor.data) + origin.offsetIn(tensor) + here.offsetIn(tensor);
    lead_[kStage] = ahead.offsetIn(tensor) - here.offsetIn(tensor);
  }

  template <int kStage>
  void prefetchNextRun() {
    lead_[kStage] += runStride_;
  }

 protected:
  Size stride() const { return laneStride<kAccess>(tile_.arguments, kTensor); }

  template <class At>
  T* address(At at) const {
    return start_[At::kStage] + at.run * runStride_ + at.column * stride();
  }

  template <class At>
  void prefetchAhead(At at) const {
    const char* ahead = reinterpret_cast<const char*>(address(at) + lead_[At::kStage]);
#pragma GCC unroll 2
    for (unsigned line = 0; line < At::kValues * sizeof(Packet<T>); line += kCacheLine) {
      prefetchLine(ahead + line);
    }
  }

 private:
  Tile& tile_;
  Size runStride_;
  // Each stage has its own position, because several stages run at once on different tiles.
  T* start_[Tile::Plan::kStages] = {};
  Size lead_[Tile::Plan::kStages] = {};
};

// A worker's buffer for what one sweep hands to a later one, in the order in which sweeps visit it.
template <class Tile, class T>
class HeldValues {
 public:
  HeldValues(Tile& tile, bool isUsed)
      : packets_(tile.template allocatePrivate<Packet<T>>(isUsed ? tile.valuesPerSweep() : 0)) {}

  void write(const Cursor& at, const Packet<T>& packet) const {
    prefetch(at);
    packets_[at.serial].low = packet.low;
    packets_[at.serial].high = packet.high;
  }

  Value read(const Cursor& at) const {
    prefetch(at);
    return packets_[at.serial].decode();
  }

 private:
  void prefetch(const Cursor& at) const {
    if constexpr (Tile::Plan::kHeldFarAway) {
      Packet<T>::prefetchNear(packets_ + at.serial, 2048);
    }
  }

  Packet<T>* packets_;
};

// An input that varies within a slice. If it is held, but not in place, its first stage copies it
// to a dense buffer for the later ones. In place, runs that lie far apart could crowd into a few
// cache sets.
template <class Tile, int kTensor, class T, Access kAccess, Reuse kReuse, int kFirstStage>
class Input : public ElementTensor<Tile, kTensor, T, kAccess> {
 public:
  explicit Input(Tile& tile)
      : ElementTensor<Tile, kTensor, T, kAccess>(tile), held_(tile, kCopied) {}

  template <class At>
  void prefetch(At at) const {
    if constexpr (comesFromMemory(At::kStage)) {
      this->prefetchAhead(at);
    }
  }

  template <class At>
  Value load(At at) {
    if constexpr (kCopied && At::kStage > kFirstStage) {
      return held_.read(at);
    } else if constexpr (kAccess == Access::Repeated) {
      return Packet<T>::loadRepeated(this->address(at));
    } else {
      const Packet<T> packet = read(at);
      if constexpr (kCopied) {
        held_.write(at, packet);
      }
      return packet.decode();
    }
  }

 private:
  static constexpr bool kCopied = kReuse == Reuse::Held && kAccess != Access::Repeated &&
                                  !(Tile::Plan::kHeldInPlace && kAccess == Access::Contiguous);

  static constexpr bool comesFromMemory(int stage) {
    return kAccess == Access::Contiguous && kReuse != Reuse::Shared &&
           !(kReuse == Reuse::Held && stage > kFirstStage);
  }

  template <class At>
  Packet<T> read(At at) const {
    const T* from = this->address(at);
    if constexpr (Tile::Plan::kNearLeadBytes > 0 && comesFromMemory(At::kStage)) {
      Packet<T>::prefetchNear(from, Tile::Plan::kNearLeadBytes);
    }
    if constexpr (kAccess == Access::Strided) {
      return Packet<T>::gather(from, this->stride(), at.lanes);
    } else {
      return At::kPartial ? Packet<T>::loadFirst(from, at.lanes) : Packet<T>::load(from);
    }
  }

  HeldValues<Tile, T> held_;
};

template <class Tile, int kTensor, class T, Access kAccess>
class Output : public ElementTensor<Tile, kTensor, T, kAccess> {
 public:
  explicit Output(Tile& tile) : ElementTensor<Tile, kTensor, T, kAccess>(tile), writers_(tile) {}

  template <class At>
  void prefetch(At at) const {
    if constexpr (kAccess == Access::Contiguous && !streams(At::kStage) && !kRealigns) {
      this->prefetchAhead(at);
    }
  }

  template <class At>
  void store(At at, Value x) {
    store(at, Packet<T>::encode(x));
  }

  template <class At>
  void store(At at, const Packet<T>& packet) {
    T* to = this->address(at);
    if constexpr (kAccess != Access::Contiguous) {
      packet.scatter(to, this->stride(), at.lanes);
    } else if constexpr (kRealigns) {
      writers_[at.run].template store<At::kPartial>(to, packet, at.lanes);
    } else if constexpr (At::kPartial) {
      packet.storeFirst(to, at.lanes);
    } else if constexpr (streams(At::kStage)) {
      packet.streamIfAligned(to);
    } else {
      packet.store(to);
    }
  }

 private:
  static constexpr bool kRealigns = Tile::Plan::kRealignsStores && kAccess == Access::Contiguous &&
                                    kHasLineWriter<T> &&
                                    (kVectorFillsLine || Tile::Plan::kHasOneOutput);

  // Without AVX-512 a cache line takes several streaming stores, which are slow if a store to
  // another line comes between them. So such a kernel streams only a single output, written along
  // its runs.
  static constexpr bool streams(int stage) {
    using Plan = typename Tile::Plan;
    const bool finishesLines =
        Tile::kSweepsAlongRuns || stage == Plan::kStages - 1 || sizeof(Packet<T>) >= kCacheLine;
    return Plan::kStreamsStores && (kVectorFillsLine || (Plan::kHasOneOutput && finishesLines));
  }

  LineWriters<Tile, T, kRealigns> writers_;
};

// A value that one stage keeps for later ones. It is always kept as float32, since converting to a
// narrower type would take longer than moving the extra bytes.
template <class Tile, class T, int kFirstStage>
class Kept : public Operand {
 public:
  explicit Kept(Tile& tile) : held_(tile, true) {}

  void store(const Cursor& at, Value x) const { held_.write(at, Packet<float>::encode(x)); }
  Value load(const Cursor& at) const { return held_.read(at); }

 private:
  HeldValues<Tile, float> held_;
};

// A tensor with one element for each slice, such as a batch norm's weight or running mean.
template <class Tile, int kTensor, class T>
class SliceTensor {
 public:
  explicit SliceTensor(Tile& tile) : tile_(tile) {}

  Value load(SliceAt at) const {
    if constexpr (!Tile::kSliceInEachLane) {
      return Packet<T>::loadRepeated(address(at));
    } else if (stride() == 1) {
      return Packet<T>::loadFirst(address(at), at.lanes).decode();
    } else {
      return Packet<T>::gather(address(at), stride(), at.lanes).decode();
    }
  }

  void store(SliceAt at, Value x) const {
    if (tile_.split != 0) {
      return;
    }
    if (Tile::kSliceInEachLane && stride() == 1 && at.lanes == kLanes) {
      const auto packet = Packet<T>::encode(x);
      if constexpr (finishesAtOnce<typename Tile::Plan>() && !streams()) {
        Packet<T>::prefetchFar(address(at), kStoreLeadBytes);
      }
      streams() ? packet.streamIfAligned(address(at)) : packet.store(address(at));
    } else if (!Tile::kSliceInEachLane) {
      // A masked store would wait for every line that its whole vector touches.
      const auto first = Packet<T>::encode(x).low[0];
      __builtin_memcpy(address(at), &first, sizeof(T));
    } else if (stride() == 1) {
      Packet<T>::encode(x).storeFirst(address(at), at.lanes);
    } else {
      Packet<T>::encode(x).scatter(address(at), stride(), at.lanes);
    }
  }

 private:
  static constexpr int kStoreLeadBytes = 4096;

  static constexpr bool streams() {
    return finishesAtOnce<typename Tile::Plan>() && Tile::Plan::kStreamsStores;
  }

  Size stride() const { return tile_.arguments.tensor[kTensor].stride[Tile::kInner]; }

  T* address(SliceAt at) const {
    const auto& tensor = tile_.arguments.tensor[kTensor];
    return static_cast<T*>(tensor.data) + tile_.origin.offsetIn(tensor) + at.first * stride();
  }

  Tile& tile_;
};

// The finished states of a tile's slices, and their exchange between the parts of a split slice.
template <class Tile, class State>
class Totals : public Operand {
 public:
  explicit Totals(Tile& tile)
      : tile_(tile),
        length_(ceilDiv<Size>(tile.slicesPerTile(), kLanes)),
        totals_(tile.template allocatePrivate<State>(length_)),
        partials_(tile.template allocateShared<State>(
            Tile::Plan::kSplit ? tile.tiles() * tile.arguments.tiling.partials * length_ : 0)) {}

  const State& total(SliceAt at) const { return totals_[at.first / kLanes]; }

  void savePartial() {
    for (Size i = 0; i < length_; ++i) {
      partial(tile_.split)[i] = totals_[i];
    }
  }

  void mergePartials() {
    for (Size i = 0; i < length_; ++i) {
      State merged;
      for (Size split = 0; split < tile_.arguments.tiling.partials; ++split) {
        merged.merge(partial(split)[i]);
      }
      totals_[i] = merged;
    }
  }

 protected:
  Tile& tile() const { return tile_; }
  State* totals() const { return totals_; }

 private:
  State* partial(Size split) const {
    return partials_ + (tile_.tileIndex * tile_.arguments.tiling.partials + split) * length_;
  }

  Tile& tile_;
  Size length_;
  State* totals_;
  State* partials_;
};

// Hands a per-slice value to a sweep. Schedules with several slices in a Value specialise it.
template <class Tile>
class Slot : public Operand {
 public:
  explicit Slot(Tile& /*tile*/) {}

  void set(SliceAt /*at*/, Value x) { value_ = x.low; }
  Value get(const Cursor& /*at*/) const { return {value_, value_}; }

 private:
  Floats value_{};
};

// A slot of a tile that is one Value wide, in which lanes belong to different slices.
class SlotOfLanes : public Operand {
 public:
  void set(SliceAt /*at*/, Value x) { value_ = x; }
  Value get(const Cursor& /*at*/) const { return value_; }

 private:
  Value value_{};
};

// Accumulates over a sweep. Each schedule specialises it.
template <class Tile, class State>
class Reduction;

}  // namespace nvfuser_bench::runtime
