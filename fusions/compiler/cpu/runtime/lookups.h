// The operands that have to do with indices: a gather's result, and the positions along an axis.
#pragma once

#include "fusions/compiler/cpu/runtime/operands.h"
#include "fusions/compiler/runtime/table.h"

namespace nvfuser_bench::runtime {

// The offset of a sweep's current element in a tensor, for each stage.
template <class Tile, int kTensor, Access kAccess>
class Offsets : public Operand {
 public:
  explicit Offsets(Tile& tile) : tile_(tile) {}

  template <int kStage, class Place>
  void seek(const Place& origin, const Place& here, const Place& /*ahead*/) {
    start_[kStage] = origin.offsetIn(tensor()) + here.offsetIn(tensor());
  }

  const auto& tensor() const { return tile_.arguments.tensor[kTensor]; }
  Size stride() const { return laneStride<kAccess>(tile_.arguments, kTensor); }

  template <class At>
  Size of(At at) const {
    return start_[At::kStage] + at.run * tensor().stride[Tile::kRun] + at.column * stride();
  }

 private:
  Tile& tile_;
  Size start_[Tile::Plan::kStages] = {};
};

// A position is its own offset, so it needs no memory. In place of an address, the tensor has the
// first position of the current chunk.
template <class Tile, int kTensor, Access kAccess>
class Positions : public Offsets<Tile, kTensor, kAccess> {
 public:
  using Offsets<Tile, kTensor, kAccess>::Offsets;

  template <class At>
  Value load(At at) const {
    const Size first = reinterpret_cast<Size>(this->tensor().data) + this->of(at);
    const Value start = splat(static_cast<float>(first));
    if constexpr (kAccess == Access::Repeated) {
      return start;
    }
    Floats lanes;
#pragma GCC unroll 16
    for (int lane = 0; lane < native::kWidth; ++lane) {
      lanes[lane] = lane;
    }
    return start + Value{lanes, lanes + native::kWidth} * splat(static_cast<float>(this->stride()));
  }
};

// `lanes` elements, each at an index of its own.
template <class T>
Packet<T> lookUpEach(const auto& table, Size offset, Size stride, Size indexOffset,
                     Size indexStride, int lanes) {
  T elements[kLanes] = {};
  for (int lane = 0; lane < lanes; ++lane) {
    if (const Size index = table.indexAt(indexOffset + lane * indexStride); table.has(index)) {
      elements[lane] = *table.address(index, offset + lane * stride);
    }
  }
  return Packet<T>::load(elements);
}

template <class Tile, int kTensor, class T, class Integer, int kCount, Access kAccess,
          Access kIndexAccess>
class Lookup : public Operand {
  using Plan = typename Tile::Plan;
  static constexpr bool kReadsRows = readsRows(kAccess, kIndexAccess);

 public:
  explicit Lookup(Tile& tile)
      : table_{tile.arguments},
        elements_(tile),
        indices_(tile),
        rows_(tile.template allocatePrivate<const T*>(Plan::kStages * kMostRuns)),
        rowsAhead_(tile.template allocatePrivate<const T*>(kMostRuns)) {
    const auto& tiling = tile.arguments.tiling;
    const Size step = smaller(Tile::kSweepsAlongRuns ? tiling.stepLength : tiling.tileWidth,
                              tile.arguments.extent[Tile::kInner]);
    lastColumn_ = ceilDiv<Size>(step, native::kWidth) * native::kWidth - 1;
    for (int loop = 0; loop < Tile::kInner; ++loop) {
      lastIndex_ += (tile.arguments.extent[loop] - 1) * table_.indices().stride[loop];
    }
  }

  template <int kStage, class Place>
  void seek(const Place& origin, const Place& here, Place ahead) {
    elements_.template seek<kStage>(origin, here, ahead);
    indices_.template seek<kStage>(origin, here, ahead);
    if constexpr (kReadsRows) {
      findRows<kStage>(here);
      // In a dense tensor, the columns past the end are the next row's. In a table they are not.
      if constexpr (!Tile::kSweepsAlongRuns) {
        const Size band = table_.arguments.tiling.tileWidth;
        const Size width = ceilDiv(table_.arguments.extent[Tile::kInner], band) * band;
        const Size column = origin.index[Tile::kInner] + ahead.index[Tile::kInner];
        ahead.index[Tile::kInner] -= column / width * width;
        ahead.index[Plan::kKeptLoops - 1] += column / width;
      }
      aim(ahead_[kStage], origin.offsetIn(table_.elements()) + ahead.offsetIn(table_.elements()),
          origin.offsetIn(table_.indices()) + ahead.offsetIn(table_.indices()));
      if constexpr (finishesAtOnce<Plan>()) {
        for (Size run = 0; run < table_.arguments.extent[Tile::kRun]; ++run) {
          rowsAhead_[run] = ahead_[kStage].row;
          prefetchNextRun<kStage>();
        }
      }
    }
  }

  template <int kStage>
  void prefetchNextRun() {
    if constexpr (kReadsRows) {
      Ahead& ahead = ahead_[kStage];
      aim(ahead, ahead.element + table_.elements().stride[Tile::kRun],
          ahead.index + table_.indices().stride[Tile::kRun]);
    }
  }

  template <class At>
  void prefetch(At at) const {
    if constexpr (kReadsRows) {
      const T* row = finishesAtOnce<Plan>() ? rowsAhead_[at.run] : ahead_[At::kStage].row;
      for (int value = 0; value < At::kValues; ++value) {
        Packet<T>::prefetchNear(row + at.column + value * kLanes, 0);
      }
    }
  }

  template <class At>
  Value load(At at) const {
    return loadPacket(at).decode();
  }

  template <class At>
  Packet<T> loadPacket(At at) const {
    if constexpr (!kReadsRows) {
      return lookUpEach<T>(table_, elements_.of(at), elements_.stride(), indices_.of(at),
                           indices_.stride(), at.lanes);
    }
    const T* row = rows_[At::kStage * kMostRuns + (kMostRuns > 1 ? at.run : 0)];
    if (__builtin_expect(row == nullptr, false)) {
      return Packet<T>::encode(splat(0));
    }
    const T* from = row + at.column;
    if constexpr (Plan::kNearLeadBytes > 0) {
      Packet<T>::prefetchNear(from, Plan::kNearLeadBytes);
    }
    return At::kPartial ? Packet<T>::loadFirst(from, at.lanes) : Packet<T>::load(from);
  }

 private:
  static constexpr Size kMostRuns = Tile::kSweepsAlongRuns ? 1 : kMostRunsPerStep;

  // Where the current step prefetches: the offsets in the table and in the indices, and the row.
  struct Ahead {
    Size element = 0;
    Size index = 0;
    const T* row = nullptr;
  };

  // Looks up the row of each run of a step. An index out of range has none.
  template <int kStage, class Place>
  void findRows(const Place& here) {
    const auto& arguments = table_.arguments;
    // A step past the last run is that of a band's spare runs, which count as one.
    const Size left = arguments.extent[Tile::kRun] - here.index[Tile::kRun];
    const Size runs = kMostRuns == 1 || left == 0 ? 1 : smaller(arguments.tiling.stepLength, left);
    for (Size run = 0; run < runs; ++run) {
      const ElementAt<kStage, false> start{{run, 0, kLanes, 0}};
      const Size index = table_.indexAt(indices_.of(start));
      rows_[kStage * kMostRuns + run] =
          table_.has(index) ? table_.address(index, elements_.of(start)) : nullptr;
    }
  }

  void aim(Ahead& ahead, Size element, Size index) const {
    const Size row = table_.indexAt(smaller(index, lastIndex_));
    ahead = {element, index, table_.address(table_.has(row) ? row : 0, element)};
    // Unless the row starts on a cache line, it ends in one that no Value's prefetch reaches.
    __builtin_prefetch(ahead.row + lastColumn_);
  }

  Table<Plan, kTensor, T, Integer, kCount> table_;
  Offsets<Tile, kTensor, kAccess> elements_;
  Offsets<Tile, kTensor + 1, kIndexAccess> indices_;
  // In the workspace: an array that a loop indexes would keep the whole kernel out of registers.
  const T** rows_;
  const T** rowsAhead_;  // for a sweep that prefetches in all runs of a step at once
  Ahead ahead_[Plan::kStages];
  Size lastColumn_;     // that a step's loads touch, whether masked or not
  Size lastIndex_ = 0;  // the offset of the last index, past which no prefetch may read
};

// A gather with one result for each slice.
template <class Tile, int kTensor, class T, class Integer, int kCount>
class SliceLookup {
 public:
  explicit SliceLookup(Tile& tile) : tile_(tile), table_{tile.arguments} {}

  Value load(SliceAt at) const {
    const auto strideOf = [](const auto& tensor) { return tensor.stride[Tile::kInner]; };
    const auto startIn = [&](const auto& tensor) {
      return tile_.origin.offsetIn(tensor) + at.first * strideOf(tensor);
    };
    const Value x = lookUpEach<T>(table_, startIn(table_.elements()), strideOf(table_.elements()),
                                  startIn(table_.indices()), strideOf(table_.indices()), at.lanes)
                        .decode();
    return Tile::kSliceInEachLane ? x : splat(x.low[0]);
  }

 private:
  Tile& tile_;
  Table<typename Tile::Plan, kTensor, T, Integer, kCount> table_;
};

}  // namespace nvfuser_bench::runtime
