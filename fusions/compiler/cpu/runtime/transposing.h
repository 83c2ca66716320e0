// The CPU schedule of a pointwise kernel whose tensors disagree about which axis is contiguous.
// Lanes run along the rows of a tile. A tensor that is contiguous down its columns passes through a
// buffer in the core's cache, so that memory still sees whole cache lines.
#pragma once

#include "fusions/compiler/cpu/runtime/matrix.h"
#include "fusions/compiler/cpu/runtime/run.h"

namespace nvfuser_bench::runtime {

template <class Plan>
class Transposing : public Worker<Plan> {
  using Base = Worker<Plan>;

 public:
  using Base::arguments;
  using Base::Base;
  using Base::kInner;
  using Base::kRun;
  using Base::origin;
  static constexpr bool kSliceInEachLane = false;
  static constexpr bool kSweepsAlongRuns = true;

  static Size valuesPerSweep() { return 0; }
  static Size slices() { return 1; }

  Size rows() const {
    return smaller<Size>(Plan::kTileRows, arguments.extent[kRun] - origin.index[kRun]);
  }
  Size columns() const {
    return smaller<Size>(Plan::kTileColumns, arguments.extent[kInner] - origin.index[kInner]);
  }

  // Tiles go down first, so the rows that are prefetched past a tile's end belong to the next.
  void select(Size tile) {
    const Size down = ceilDiv<Size>(arguments.extent[kRun], Plan::kTileRows);
    const Size across = ceilDiv<Size>(arguments.extent[kInner], Plan::kTileColumns);
    origin.template locate<0, Plan::kKeptLoops>(arguments, tile / down / across);
    origin.index[kRun] = tile % down * Plan::kTileRows;
    origin.index[kInner] = tile / down % across * Plan::kTileColumns;
  }

  template <class Kernel>
  void sweep(Kernel& kernel, const Pass<0, Plan>& pass) const {
    typename Base::Place ahead;
    ahead.index[kRun] = arguments.tiling.lookahead;
    pass.seek(kernel, {}, ahead);
    for (Size row = 0; row < rows(); ++row) {
      pass.sweepRun(kernel, row, columns());
    }
  }
};

template <class Plan, class Kernel>
void run(Transposing<Plan>& tile, Kernel& kernel) {
  for (auto [task, end] = tile.shareOf(tile.arguments.tiling.tiles); task < end; ++task) {
    tile.select(task);
    runStage(tile, kernel, Stage<0>{});
  }
  native::finishStreaming();
}

template <class Tile, int kTensor, class T>
class TransposedTensor : public Operand {
 public:
  explicit TransposedTensor(Tile& tile)
      : tile_(tile),
        buffer_{tile.template allocatePrivate<float>(Tile::Plan::kTileRows * kPitch)} {}

 protected:
  static constexpr Size kPitch = Tile::Plan::kTileColumns + kRowPadding;

  // The current tile in the tensor.
  Strided<T> inMemory() const {
    const auto& tensor = tile_.arguments.tensor[kTensor];
    return {static_cast<T*>(tensor.data) + tile_.origin.offsetIn(tensor), 1,
            tensor.stride[Tile::kInner]};
  }

  float* inBuffer(Size row, Size column) const { return buffer_.data + row * kPitch + column; }

  Tile& tile_;
  Panels<kPitch> buffer_;
};

template <class Tile, int kTensor, class T>
class TransposedInput : public TransposedTensor<Tile, kTensor, T> {
 public:
  using TransposedTensor<Tile, kTensor, T>::TransposedTensor;

  void open() { pack(this->inMemory(), this->buffer_, this->tile_.rows(), this->tile_.columns()); }
  Value load(const Cursor& at) const { return loadFloats(this->inBuffer(at.run, at.column)); }
};

template <class Tile, int kTensor, class T>
class TransposedOutput : public TransposedTensor<Tile, kTensor, T> {
 public:
  using TransposedTensor<Tile, kTensor, T>::TransposedTensor;

  void store(const Cursor& at, Value x) const { storeFloats(this->inBuffer(at.run, at.column), x); }

  // Turns around a few columns at a time, and then writes each as one run.
  void close() const {
    const Strided<T> to = this->inMemory().transposed();
    const Size rows = this->tile_.rows();
    const Size columns = this->tile_.columns();
    for (Size first = 0; first < columns; first += native::kWidth) {
      Floats runs[native::kWidth][Tile::Plan::kTileRows / native::kWidth];
      for (Size row = 0; row < ceilDiv<Size>(rows, kLanes) * kLanes; row += native::kWidth) {
        turnBlock(row, first, runs);
      }
      for (Size column = 0; column < smaller<Size>(native::kWidth, columns - first); ++column) {
        writeRun(to, first + column, runs[column], rows);
      }
    }
  }

 private:
  void turnBlock(Size row, Size column, auto& runs) const {
    Floats block[native::kWidth];
#pragma GCC unroll 16
    for (int i = 0; i < native::kWidth; ++i) {
      __builtin_memcpy(block + i, this->inBuffer(row + i, column), sizeof(Floats));
    }
    transpose(block);
#pragma GCC unroll 16
    for (int i = 0; i < native::kWidth; ++i) {
      runs[i][row / native::kWidth] = block[i];
    }
  }

  static void writeRun(const Strided<T>& to, Size run, const Floats* vectors, Size length) {
    T* start = to.data + run * to.rowStride;
    // A streaming store pays only where it fills whole cache lines.
    const bool streams = Tile::Plan::kStreamsStores && to.rowStride * sizeof(T) % kCacheLine == 0;
    for (Size first = 0; first < length; first += kLanes, vectors += 2) {
      const auto packet = Packet<T>::encode({vectors[0], vectors[1]});
      if (first + kLanes > length) {
        packet.storeFirst(start + first, static_cast<int>(length - first));
      } else if (streams) {
        packet.streamIfAligned(start + first);
      } else {
        to.prefetch(run + native::kWidth, first);
        packet.store(start + first);
      }
    }
  }
};

}  // namespace nvfuser_bench::runtime
