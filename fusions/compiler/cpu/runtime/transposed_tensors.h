// The inputs, random numbers and outputs of transposed rows. Each passes through a tile of floats
// in the first-level cache.
#pragma once

#include "fusions/compiler/cpu/runtime/quads.h"
#include "fusions/compiler/cpu/runtime/run.h"

namespace nvfuser_bench::runtime {

template <class Plan>
class TransposedRows;

// An input that is the same for all rows, such as a weight, needs no tile.
template <Access kAccess>
concept MovesAcrossRows = kAccess != Access::Repeated;

// One tile of a tensor as floats, both as dense rows and as a Value for each column.
template <class Plan, int kTensor>
class TransposedTile : public Operand {
  using Tile = TransposedRows<Plan>;

 public:
  explicit TransposedTile(Tile& tile)
      : tile_(tile),
        rows_(tile.template allocatePrivate<float>((tile.length() + 1) * kLanes)),
        columns_(tile.template allocatePrivate<float>((tile.length() + kQuad) * kLanes)),
        valueStride_(columnStride() != 1 ? columnStride() : rowStride() * kLanes / tile.length()) {}

  Value load(const Cursor& at) const { return loadFloats(columns_ + at.run * kLanes); }

 protected:
  const auto& tensor() const { return tile_.arguments.tensor[kTensor]; }
  Size start() const { return tile_.origin.offsetIn(tensor()); }
  Size rowStride() const { return tensor().stride[Tile::kInner]; }
  Size columnStride() const { return tensor().stride[Tile::kRun]; }
  bool isDense() const { return rowStride() == tile_.length() && columnStride() == 1; }

  // The offset of the tile that is prefetched. It can lie at the next position of the outer loops.
  Size ahead() const {
    const Size extent = tile_.arguments.extent[Tile::kInner];
    const Size rows = tile_.arguments.tiling.lookahead;
    return start() + (rows < tile_.rowsFromOrigin()
                          ? rows * rowStride()
                          : (rows - extent) * rowStride() + tensor().stride[Plan::kKeptLoops - 1]);
  }

  // Prefetches a Value's worth of the tile at `offset`. Where rows have gaps, that misses a part.
  template <class T>
  void prefetchValue(Size offset, Size value) const {
    Packet<T>::prefetchFar(tensor().data, (offset + value * valueStride_) * sizeof(T));
  }

  // True for the first stage that asks about the current tile.
  bool meetsNewTile() { return std::exchange(tileIndex_, tile_.tileIndex) != tile_.tileIndex; }

  // Calls visit(partial, offset in the tensor, place in rows_, lanes) for each contiguous piece of
  // the tile.
  void forPieces(auto visit) const {
    const Size length = isDense() ? tile_.length() * tile_.slices() : tile_.length();
    for (Size row = 0; row < (isDense() ? 1 : tile_.slices()); ++row) {
      const Size offset = start() + row * rowStride();
      Size done = 0;
      for (; done + kLanes <= length; done += kLanes) {
        visit(Flag<false>{}, offset + done, rows_ + row * length + done, kLanes);
      }
      if (done < length) {
        visit(Flag<true>{}, offset + done, rows_ + row * length + done,
              static_cast<int>(length - done));
      }
    }
  }

  void transposeRows() const {
    // Lanes without a row must not depend on old data: one lane's large value moves the pivots of
    // the others' exponentials.
    for (Size spare = tile_.slices() * tile_.length(); spare < kLanes * tile_.length();
         spare += kLanes) {
      storeFloats(rows_ + spare, splat(0));
    }
    rowsToColumns(rows_, tile_.length(), tile_.length(), columns_);
  }

  Tile& tile_;
  float* rows_;
  float* columns_;

 private:
  Size valueStride_;
  Size tileIndex_ = -1;
};

template <class Plan, int kTensor, class T, Access kAccess, Reuse kReuse, int kFirstStage>
requires MovesAcrossRows<kAccess>
class Input<TransposedRows<Plan>, kTensor, T, kAccess, kReuse, kFirstStage>
    : public TransposedTile<Plan, kTensor> {
 public:
  using TransposedTile<Plan, kTensor>::TransposedTile;

  void open() {
    if (!this->meetsNewTile()) {
      return;
    }
    const auto& tile = this->tile_;
    if (this->columnStride() != 1) {
      for (Size run = 0; run < tile.length(); ++run) {
        const T* from = data() + this->start() + run * this->columnStride();
        const auto column = kAccess != Access::Contiguous
                                ? Packet<T>::gather(from, this->rowStride(), tile.slices())
                            : tile.slices() < kLanes ? Packet<T>::loadFirst(from, tile.slices())
                                                     : Packet<T>::load(from);
        storeFloats(this->columns_ + run * kLanes, column.decode());
      }
    } else if (__is_same(T, float) && tile.rowsFromOrigin() >= kLanes + kQuad) {
      // The rows that follow make it safe to read whole quads.
      rowsToColumns(reinterpret_cast<const float*>(data() + this->start()), this->rowStride(),
                    tile.length(), this->columns_);
    } else {
      this->forPieces([&](auto partial, Size offset, float* to, int lanes) {
        const T* from = data() + offset;
        const auto piece =
            partial.kValue ? Packet<T>::loadFirst(from, lanes) : Packet<T>::load(from);
        storeFloats(to, piece.decode());
      });
      this->transposeRows();
    }
    ahead_ = this->ahead();
  }

  template <int kStage>
  void move(Stage<kStage> /*stage*/, Size value) const {
    if constexpr (kStage == kFirstStage && kReuse != Reuse::Shared) {
      this->template prefetchValue<T>(ahead_, value);
    }
  }

 private:
  const T* data() const { return static_cast<const T*>(this->tensor().data); }

  Size ahead_ = 0;
};

template <class Plan, int kTensor>
class Random<TransposedRows<Plan>, kTensor, Access::Strided>
    : public TransposedTile<Plan, kTensor> {
 public:
  explicit Random(TransposedRows<Plan>& tile)
      : TransposedTile<Plan, kTensor>(tile), numbers_(tile) {}

  void open() {
    if (this->meetsNewTile()) {
      this->forPieces([&](auto /*partial*/, Size index, float* to, int /*lanes*/) {
        storeFloats(to, numbers_.consecutive(index));
      });
      this->transposeRows();
    }
  }

 private:
  Random<TransposedRows<Plan>, kTensor, Access::Contiguous> numbers_;
};

template <class Plan, int kTensor, class T, Access kAccess>
class Output<TransposedRows<Plan>, kTensor, T, kAccess> : public TransposedTile<Plan, kTensor> {
 public:
  using TransposedTile<Plan, kTensor>::TransposedTile;

  void store(const Cursor& at, Value x) const { storeFloats(this->columns_ + at.run * kLanes, x); }

  // A whole, dense tile waits in rows_, and is written during the sweeps of the next.
  void endTile() {
    if constexpr (kAccess == Access::Contiguous) {
      return writeColumns();
    }
    columnsToRows(this->columns_, this->tile_.length(), this->rows_);
    waiting_ = this->isDense() && this->tile_.slices() == kLanes ? data() + this->start() : nullptr;
    if (waiting_ == nullptr) {
      this->forPieces([&](auto partial, Size offset, const float* from, int lanes) {
        const auto piece = Packet<T>::encode(loadFloats(from));
        partial.kValue ? piece.storeFirst(data() + offset, lanes) : piece.store(data() + offset);
      });
    }
  }

  void open() { ahead_ = this->ahead(); }

  void move(auto /*stage*/, Size value) const {
    if (!kStreams || !this->isDense()) {
      this->template prefetchValue<T>(ahead_, value);
    }
    if (waiting_ != nullptr) {
      const auto piece = Packet<T>::encode(loadFloats(this->rows_ + value * kLanes));
      T* to = waiting_ + value * kLanes;
      kStreams ? piece.streamIfAligned(to) : piece.store(to);
    }
  }

  void endPart(Size /*part*/) {
    for (Size value = 0; value < this->tile_.length(); ++value) {
      move(0, value);
    }
    waiting_ = nullptr;
  }

 private:
  static constexpr bool kStreams =
      Plan::kStreamsStores && (kVectorFillsLine || Plan::kHasOneOutput);

  T* data() const { return static_cast<T*>(this->tensor().data); }

  // For a tensor that is contiguous across the rows, and so needs no transposing.
  void writeColumns() const {
    for (Size run = 0; run < this->tile_.length(); ++run) {
      T* to = data() + this->start() + run * this->columnStride();
      const auto column = Packet<T>::encode(loadFloats(this->columns_ + run * kLanes));
      this->tile_.slices() < kLanes ? column.storeFirst(to, this->tile_.slices())
                                    : column.store(to);
    }
  }

  T* waiting_ = nullptr;
  Size ahead_ = 0;
};

}  // namespace nvfuser_bench::runtime
