// The CUDA schedule of a pointwise kernel whose tensors disagree about which axis is contiguous. A
// block takes a square tile, and its lanes run along the rows. A tensor that is contiguous down the
// columns passes through shared memory, so that its accesses are coalesced too.
#pragma once

#include "fusions/compiler/cuda/runtime/run.cuh"

namespace nvfuser_bench::runtime {

template <class Plan>
class Transposing : public Block<Plan, 1> {
  using Base = Block<Plan, 1>;
  static constexpr int kSide = Plan::kSide;
  static constexpr int kPacketsPerRow = kSide / Plan::kLanes;

 public:
  using Base::arguments;
  using Base::kInner;
  using typename Base::Index;
  using typename Base::Place;
  static constexpr int kRows = kInner - 1;
  // With an odd pitch, the elements of a column fall into different banks.
  using Square = float[kSide][kSide + 1];

  explicit Transposing(const Arguments<Plan>& kernelArguments) : Base(kernelArguments) {
    const auto rows = static_cast<Index>(arguments.extent[kRows]);
    const auto columns = static_cast<Index>(arguments.extent[kInner]);
    const Index across = ceilDiv<Index>(columns, kSide);
    const Index down = ceilDiv<Index>(rows, kSide);
    Place& origin = this->slicePlace;
    origin.template locate<0, Plan::kKeptLoops>(arguments, this->tileIndex / across / down);
    origin.index[kRows] = this->tileIndex / across % down * kSide;
    origin.index[kInner] = this->tileIndex % across * kSide;
    rowsHere_ = static_cast<int>(smaller<Index>(kSide, rows - origin.index[kRows]));
    columnsHere_ = static_cast<int>(smaller<Index>(kSide, columns - origin.index[kInner]));
    this->hasSlice = true;
    this->begin = threadIndex();
  }

  static Index stride() { return Plan::kThreads; }
  static int rowOf(unsigned packet) { return packet / kPacketsPerRow; }
  static int columnOf(unsigned packet) { return packet % kPacketsPerRow * Plan::kLanes; }
  bool has(int row, int column) const { return row < rowsHere_ && column < columnsHere_; }
  bool sweeps(Index packet) const { return has(rowOf(packet), columnOf(packet)); }

  PacketPlace<Place, Index> locate(Index packet) const {
    Place place = this->slicePlace;
    place.index[kRows] += rowOf(packet);
    return {place, columnOf(packet)};
  }

  static void spread(float value, float (&lanes)[1]) { lanes[0] = value; }
  Square& allocateSquare() { return reinterpret_cast<Square*>(sharedMemory())[squares_++]; }

 private:
  int rowsHere_;
  int columnsHere_;
  int squares_ = 0;
};

template <class Tile, int kTensor, class T>
class TransposedTensor : public Operand {
 public:
  explicit TransposedTensor(Tile& tile) : tile_(tile), square_(tile.allocateSquare()) {}

 protected:
  using Plan = typename Tile::Plan;
  static constexpr int kLanes = Plan::kCrossLanes;

  float& inSquare(ElementAt at) const {
    const unsigned packet = threadIndex() + at.item * Plan::kThreads;
    return square_[Tile::rowOf(packet)][Tile::columnOf(packet) + at.lane];
  }

  // Visits this thread's packets down the columns: their address, first row and column.
  void forPacketsInMemory(auto visit) const {
    constexpr int kPerColumn = Plan::kSide / kLanes;
    const auto& tensor = tile_.arguments.tensor[kTensor];
    const Size origin = tile_.slicePlace.offsetIn(tensor);
#pragma unroll
    for (int first = 0; first < Plan::kSide * kPerColumn; first += Plan::kThreads) {
      const int row = (first + threadIndex()) % kPerColumn * kLanes;
      const int column = (first + threadIndex()) / kPerColumn;
      if (tile_.has(row, column)) {
        Size offset = origin + column * tensor.stride[Tile::kInner] + row;
        forget(offset);  // Otherwise the compiler cuts a 16-byte store into four.
        visit(static_cast<T*>(tensor.data) + offset, row, column);
      }
    }
  }

  Tile& tile_;
  typename Tile::Square& square_;
};

template <class Tile, int kTensor, class T>
class TransposedInput : public TransposedTensor<Tile, kTensor, T> {
  using Base = TransposedTensor<Tile, kTensor, T>;

 public:
  using Base::Base;

  void open() {
    this->forPacketsInMemory([&](const T* from, int row, int column) {
      Packet<T, Base::kLanes> packet;
      packet.load(from);
#pragma unroll
      for (int lane = 0; lane < Base::kLanes; ++lane) {
        this->square_[row + lane][column] = packet[lane];
      }
    });
    syncBlock();
  }

  float load(ElementAt at) const { return this->inSquare(at); }
};

template <class Tile, int kTensor, class T>
class TransposedOutput : public TransposedTensor<Tile, kTensor, T> {
  using Base = TransposedTensor<Tile, kTensor, T>;

 public:
  using Base::Base;

  void store(ElementAt at, float x) { this->inSquare(at) = x; }

  void close() {
    syncBlock();
    this->forPacketsInMemory([&](T* to, int row, int column) {
      float lanes[Base::kLanes];
#pragma unroll
      for (int lane = 0; lane < Base::kLanes; ++lane) {
        lanes[lane] = this->square_[row + lane][column];
      }
      Packet<T, Base::kLanes> packet;
      packet.set(lanes);
      packet.store(to);
    });
  }
};

}  // namespace nvfuser_bench::runtime
