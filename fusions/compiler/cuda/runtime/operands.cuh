// The tensors that generated code reads and writes. Each is an Operand, whose functions run.cuh
// calls at fixed points of a sweep. A kind of operand overrides only those that it needs.
#pragma once

#include "fusions/compiler/cuda/runtime/block.cuh"

namespace nvfuser_bench::runtime {

// Sweeps are unrolled over the item and the lane, so arrays indexed by them stay in registers.
struct ElementAt {
  int item;
  int lane;
};

struct SliceAt {};

struct Operand {
  void open() {}
  // Called for a whole batch of packets before any is used, so that their loads overlap.
  template <int kStage, class Where>
  void fetch(int /*item*/, const Where& /*where*/) {}
  // Called before and after the lanes of one packet are computed.
  template <class Where>
  void enter(int /*item*/, const Where& /*where*/) {}
  template <class Where>
  void leave(int /*item*/, const Where& /*where*/) {}
  void endChunk() {}
  void close() {}
  void post(auto& /*mailbox*/) {}
  void receive(auto& /*mailbox*/) {}
  // Starts to copy a packet to shared memory, once kStage has read the one that was there.
  template <int kStage, class Where>
  void refill(int /*item*/, const Where& /*where*/) {}
  // Called after the block's last tile.
  void finish() {}
  void savePartial() {}
  void mergePartials() {}
  void saveTotal() {}
  void loadTotal() {}
};

template <class Tile, int kTensor, class T, Access kAccess>
class ElementTensor : public Operand {
 public:
  explicit ElementTensor(Tile& tile) : arguments_(tile.arguments) {}

 protected:
  using Plan = typename Tile::Plan;

  Size stride() const { return laneStride<kAccess>(arguments_, kTensor); }

  template <class Where>
  T* address(const Where& where) const {
    const auto& tensor = arguments_.tensor[kTensor];
    const auto column = where.column * static_cast<typename Tile::Index>(stride());
    return static_cast<T*>(tensor.data) + (where.place.offsetIn(tensor) + column);
  }

 private:
  const Arguments<Plan>& arguments_;
};

// A staged input comes through shared memory, where each thread has places of its own.
template <class Tile, int kTensor, class T, Access kAccess, Reuse kReuse, int kFirstStage,
          int kLastStage>
class Input : public ElementTensor<Tile, kTensor, T, kAccess> {
  using Plan = typename Tile::Plan;
  static constexpr int kLanes = kAccess == Access::Repeated ? 1 : Plan::kLanes;
  static constexpr int kBytes = kLanes * sizeof(T);
  static constexpr bool kIsCached = kReuse == Reuse::Shared || kReuse == Reuse::ReadOnly;
  static constexpr bool kStaged =
      Plan::kStaged && !kIsCached && kAccess == Access::Contiguous && kBytes >= 4;
  static constexpr bool kStaysInShared = kStaged && Plan::kHoldsInShared;
  static constexpr int kLastRead = kStaysInShared ? kLastStage : kFirstStage;

 public:
  explicit Input(Tile& tile)
      : ElementTensor<Tile, kTensor, T, kAccess>(tile),
        staging_(kStaged ? tile.reserveStaging(kBytes) : nullptr) {}

  template <int kStage, class Where>
  void fetch(int item, const Where& where) {
    if constexpr (kStaysInShared) {
      return;
    } else if constexpr (kReuse == Reuse::Held && kStage > kFirstStage) {
      items_[item].forgetOrigin();
    } else if constexpr (kStaged) {
      items_[item].loadStaged(staged(item));
    } else if constexpr (!kIsCached) {
      read(item, where);
    }
  }

  template <int kStage, class Where>
  void refill(int item, const Where& where) {
    if constexpr (kStaged && kStage == kLastRead) {
      Packet<T, kLanes>::stage(staged(item), this->address(where));
    }
  }

  // Inputs in shared memory or a cache are loaded just before use. Earlier would only cost
  // registers.
  template <class Where>
  void enter(int item, const Where& where) {
    if constexpr (kStaysInShared) {
      items_[item].loadStaged(staged(item));
    } else if constexpr (kIsCached) {
      read(item, where);
    }
  }

  float load(ElementAt at) const { return items_[at.item][at.lane % kLanes]; }

 private:
  char* staged(int item) const { return staging_ + item * Plan::kThreads * kBytes; }

  template <class Where>
  void read(int item, const Where& where) {
    if constexpr (kAccess == Access::Strided) {
      items_[item].gather(this->address(where), this->stride());
    } else if constexpr (kReuse == Reuse::ReadOnly) {
      items_[item].loadUnchanging(this->address(where));
    } else {
      items_[item].load(this->address(where));
    }
  }

  char* staging_;
  Packet<T, kLanes> items_[Plan::kItems];
};

template <class Tile, int kTensor, class T, Access kAccess>
class Output : public ElementTensor<Tile, kTensor, T, kAccess> {
  using Plan = typename Tile::Plan;

 public:
  using ElementTensor<Tile, kTensor, T, kAccess>::ElementTensor;

  void store(ElementAt at, float x) { lanes_[at.lane] = x; }

  template <class Where>
  void leave(int /*item*/, const Where& where) {
    Packet<T, Plan::kLanes> packet;
    packet.set(lanes_);
    if constexpr (kAccess == Access::Contiguous) {
      packet.store(this->address(where));
    } else {
      packet.scatter(this->address(where), this->stride());
    }
  }

 private:
  float lanes_[Plan::kLanes];
};

template <class Tile, class T, int kFirstStage>
class Kept : public Operand {
  using Plan = typename Tile::Plan;

 public:
  explicit Kept(Tile& /*tile*/) {}

  template <int kStage, class Where>
  void fetch(int item, const Where& /*where*/) {
    if constexpr (kStage > kFirstStage) {
      items_[item].forgetOrigin();
    }
  }

  void store(ElementAt at, float x) {
    lanes_[at.lane] = x;
    if (at.lane == Plan::kLanes - 1) {
      items_[at.item].set(lanes_);
    }
  }

  float load(ElementAt at) const { return items_[at.item][at.lane]; }

 private:
  float lanes_[Plan::kLanes];
  Packet<T, Plan::kLanes> items_[Plan::kItems];
};

// A mask takes one bit for each element.
template <class Tile, int kFirstStage>
class Kept<Tile, Bool, kFirstStage> : public Operand {
  using Plan = typename Tile::Plan;

 public:
  explicit Kept(Tile& /*tile*/) {}

  template <int kStage, class Where>
  void fetch(int item, const Where& /*where*/) {
    if constexpr (kStage > kFirstStage) {
      forget(words_[position({item, 0}) / 32]);
    }
  }

  void store(ElementAt at, float x) {
    unsigned& word = words_[position(at) / 32];
    word = (position(at) % 32 == 0 ? 0 : word) | (x != 0 ? 1U << position(at) % 32 : 0);
    forget(word);
  }

  float load(ElementAt at) const {
    return words_[position(at) / 32] >> position(at) % 32 & 1 ? 1.0f : 0.0f;
  }

 private:
  static int position(ElementAt at) { return at.item * Plan::kLanes + at.lane; }

  unsigned words_[ceilDiv(Plan::kItems * Plan::kLanes, 32)];
};

template <class Tile, int kTensor, class T>
class SliceTensor {
 public:
  explicit SliceTensor(Tile& tile) : tile_(tile) {}

  // Loads the value one tile ahead of its use. Otherwise each stage would start by waiting for it.
  void fetchFor(const Tile& tile) {
    if (tile.hasSlice) {
      fetched_.load(address(tile));
    }
  }

  void takeFetched() { current_ = fetched_; }
  float load(SliceAt /*at*/) const { return current_[0]; }

  void store(SliceAt /*at*/, float x) const {
    if (tile_.leadsGroup() && tile_.split == 0) {
      Packet<T, 1> packet;
      packet.set(&x);
      packet.store(address(tile_));
    }
  }

 private:
  static T* address(const Tile& tile) {
    const auto& tensor = tile.arguments.tensor[kTensor];
    return static_cast<T*>(tensor.data) + tile.slicePlace.offsetIn(tensor);
  }

  Tile& tile_;
  Packet<T, 1> fetched_{};
  Packet<T, 1> current_{};
};

}  // namespace nvfuser_bench::runtime
