// The operands that have to do with indices: a gather's result, and the positions along an axis.
#pragma once

#include "fusions/compiler/cuda/runtime/operands.cuh"
#include "fusions/compiler/runtime/table.h"

namespace nvfuser_bench::runtime {

// The offset of a packet's first element in a tensor.
template <Access kAccess, class Plan, class Where>
auto offsetOfPacket(const Arguments<Plan>& arguments, int tensor, const Where& where) {
  using Index = decltype(where.column);
  return where.place.offsetIn(arguments.tensor[tensor]) +
         where.column * static_cast<Index>(laneStride<kAccess>(arguments, tensor));
}

// A position is its own offset, so it needs no memory. In place of an address, the tensor has the
// first position of the current chunk.
template <class Tile, int kTensor, Access kAccess>
class Positions : public Operand {
 public:
  explicit Positions(Tile& tile) : arguments_(tile.arguments) {}

  template <class Where>
  void enter(int /*item*/, const Where& where) {
    const auto start = reinterpret_cast<Size>(arguments_.tensor[kTensor].data);
    first_ = static_cast<float>(static_cast<typename Tile::Index>(start) +
                                offsetOfPacket<kAccess>(arguments_, kTensor, where));
  }

  float load(ElementAt at) const {
    return first_ + static_cast<float>(at.lane * laneStride<kAccess>(arguments_, kTensor));
  }

 private:
  const Arguments<typename Tile::Plan>& arguments_;
  float first_ = 0;
};

template <class Tile, int kTensor, class T, class Integer, int kCount, Access kAccess,
          Access kIndexAccess>
class Lookup : public Operand {
  using Plan = typename Tile::Plan;
  static constexpr bool kReadsRows = readsRows(kAccess, kIndexAccess);

 public:
  explicit Lookup(Tile& tile) : table_{tile.arguments} {}

  template <int kStage, class Where>
  void fetch(int item, const Where& where) {
    const auto& arguments = table_.arguments;
    const Size offset = offsetOfPacket<kAccess>(arguments, kTensor, where);
    const Size indexOffset = offsetOfPacket<kIndexAccess>(arguments, kTensor + 1, where);
    items_[item] = {};
#pragma unroll
    for (int lane = 0; lane < (kReadsRows ? 1 : Plan::kLanes); ++lane) {
      const Size index =
          table_.indexAt(indexOffset + lane * laneStride<kIndexAccess>(arguments, kTensor + 1));
      if (table_.has(index)) {
        const T* from =
            table_.address(index, offset + lane * laneStride<kAccess>(arguments, kTensor));
        kReadsRows ? items_[item].load(from) : items_[item].loadLane(lane, from);
      }
    }
  }

  float load(ElementAt at) const { return items_[at.item][at.lane]; }

 private:
  Table<Plan, kTensor, T, Integer, kCount> table_;
  Packet<T, Plan::kLanes> items_[Plan::kItems];
};

// A gather with one result for each slice. Like a SliceTensor, it is loaded one tile ahead.
template <class Tile, int kTensor, class T, class Integer, int kCount>
class SliceLookup {
 public:
  explicit SliceLookup(Tile& tile) : table_{tile.arguments} {}

  void fetchFor(const Tile& tile) {
    fetched_ = {};
    const Size index =
        tile.hasSlice ? table_.indexAt(tile.slicePlace.offsetIn(table_.indices())) : -1;
    if (table_.has(index)) {
      fetched_.load(table_.address(index, tile.slicePlace.offsetIn(table_.elements())));
    }
  }

  void takeFetched() { current_ = fetched_; }
  float load(SliceAt /*at*/) const { return current_[0]; }

 private:
  Table<typename Tile::Plan, kTensor, T, Integer, kCount> table_;
  Packet<T, 1> fetched_{};
  Packet<T, 1> current_{};
};

}  // namespace nvfuser_bench::runtime
