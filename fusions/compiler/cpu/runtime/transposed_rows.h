// The CPU schedule for short rows. A tile is kLanes rows, which are transposed in the first-level
// cache, so that each row has a lane. Every vector is then full whatever the rows' length, no lanes
// need merging, and the division or root that ends a stage serves all the rows at once.
//
// The loops are those of a band of columns: a run is one element of each row.
#pragma once

#include "fusions/compiler/cpu/runtime/quads.h"
#include "fusions/compiler/cpu/runtime/run.h"

namespace nvfuser_bench::runtime {

template <class Plan>
class TransposedRows : public Worker<Plan> {
  using Base = Worker<Plan>;

 public:
  using Base::arguments;
  using Base::Base;
  using Base::kInner;
  using Base::kRun;
  using Base::origin;
  static constexpr bool kSliceInEachLane = true;
  static constexpr bool kSweepsAlongRuns = false;

  Size length() const { return arguments.extent[kRun]; }
  Size valuesPerSweep() const { return length(); }
  static Size slicesPerTile() { return kLanes; }
  Size rowsFromOrigin() const { return arguments.extent[kInner] - origin.index[kInner]; }
  int slices() const { return static_cast<int>(smaller<Size>(kLanes, rowsFromOrigin())); }

  template <class Kernel>
  void runPart(Kernel& kernel, Size part) {
    const Size bands = ceilDiv<Size>(arguments.extent[kInner], kLanes);
    const Size tiles = bands * this->keptCount();
    const Size end = tiles * (part + 1) / arguments.tiling.parts;
    Size& tile = this->tileIndex;
    for (tile = tiles * part / arguments.tiling.parts; tile < end;) {
      origin.template locate<0, Plan::kKeptLoops>(arguments, tile / bands);
      origin.index[kInner] = tile % bands * kLanes;
      for (; tile < end && rowsFromOrigin() > 0; ++tile, origin.index[kInner] += kLanes) {
        moved_ = 0;
        runStages<0, Plan::kStages>(*this, kernel);
        forAllOperands(kernel, [](auto& operand, auto) { operand.endTile(); });
      }
    }
    forAllOperands(kernel, [=](auto& operand, auto) { operand.endPart(part); });
  }

  template <class Kernel, class Pass>
  void sweep(Kernel& kernel, const Pass& pass) {
    pass.seek(kernel, {}, {});
    Size run = 0;
    for (Size step = 0; run < length(); ++step) {
      const Size end = step == 0 ? smaller(kFirstStep, length()) : length();
      pass.enter(kernel, 0, step);
      for (; run < end; ++run) {
        moveTraffic(kernel);
        pass.template visit<false>(kernel, {run, 0, kLanes, run});
      }
      pass.leave(kernel, 0);
    }
  }

 private:
  // A variance starts with the first element as its pivot, and takes the mean after this many.
  static constexpr Size kFirstStep = 12;

  template <class Kernel>
  static void forAllOperands(Kernel& kernel, auto visit) {
    [&]<int... kStage>(std::integer_sequence<int, kStage...>) {
      (kernel.forOperands(Stage<kStage>{}, [&](auto& each) { visit(each, Stage<kStage>{}); }), ...);
    }
    (std::make_integer_sequence<int, Plan::kSweeps>());
  }

  // Prefetches a Value of a later tile, and writes one of the last tile. This is spread evenly over
  // all sweeps, so that memory works while they compute.
  template <class Kernel>
  void moveTraffic(Kernel& kernel) {
    if (--visitsToWait_ < 0) {
      visitsToWait_ = Plan::kSweeps - 1;
      forAllOperands(kernel, [&](auto& each, auto stage) { each.move(stage, moved_); });
      ++moved_;
    }
  }

  int visitsToWait_ = 0;
  Size moved_ = 0;
};

template <class Plan, class Kernel>
void run(TransposedRows<Plan>& tile, Kernel& kernel) {
  for (auto [part, end] = tile.shareOf(tile.arguments.tiling.parts); part < end; ++part) {
    tile.runPart(kernel, part);
  }
  native::finishStreaming();
}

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
requires(
    kAccess !=
    Access::Repeated) class Input<TransposedRows<Plan>, kTensor, T, kAccess, kReuse, kFirstStage>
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

template <class Plan>
class Slot<TransposedRows<Plan>> : public SlotOfLanes {
 public:
  explicit Slot(TransposedRows<Plan>& /*tile*/) {}
};

template <class Plan, class State>
class Reduction<TransposedRows<Plan>, State> : public Operand {
 public:
  explicit Reduction(TransposedRows<Plan>& /*tile*/) {}

  void enter(Size /*column*/, Size step) {
    if (step == 0) {
      lanes_ = {};
    } else {
      lanes_.total.recentre();
    }
  }

  void add(auto at, Value x) { lanes_.add(at, x); }
  void leave(Size /*column*/) { lanes_.endBlock(); }
  const State& total(SliceAt /*at*/) const { return lanes_.total; }

 private:
  Accumulator<State> lanes_;
};

// Column sums across the rows of one part. Each lane has sums of its own until the part ends.
template <class Tile, int kTensor>
class PartialSums : public Operand {
 public:
  explicit PartialSums(Tile& tile)
      : tile_(tile), sums_(tile.template allocatePrivate<float>(tile.length() * kLanes)) {
    for (Size run = 0; run < tile.length() && !tile.onlyMeasures(); ++run) {
      storeFloats(sums_ + run * kLanes, splat(0));
    }
  }

  void store(const Cursor& at, Value x) const {
    if (__builtin_expect(tile_.slices() < kLanes, false)) {
      x = selectLanes(0, tile_.slices(), x, splat(0));
    }
    storeFloats(sums_ + at.run * kLanes, loadFloats(sums_ + at.run * kLanes) + x);
  }

  void endPart(Size part) const {
    auto* parts = static_cast<float*>(tile_.arguments.tensor[kTensor].data);
    for (Size run = 0; run < tile_.length(); ++run) {
      parts[part * tile_.length() + run] = sumAcrossLanes(loadFloats(sums_ + run * kLanes)).low[0];
      storeFloats(sums_ + run * kLanes, splat(0));
    }
  }

 private:
  Tile& tile_;
  float* sums_;
};

}  // namespace nvfuser_bench::runtime
