// A matrix that all threads of a block copy to padded rows in shared memory, for mma.sync.
#pragma once

#include "fusions/compiler/cuda/runtime/attention_layout.h"
#include "fusions/compiler/cuda/runtime/attention_operands.cuh"

namespace nvfuser_bench::runtime {

template <class Tile, int kTensor>
class Matrix : public StoredMatrix<Tile, kTensor> {
  using T = typename Tile::Element;

 public:
  using StoredMatrix<Tile, kTensor>::StoredMatrix;

  // Says where the next fetch starts.
  void seek(int loop, int first) {
    rowStride_ = this->stride(loop);
    rowsLeft_ = this->tile_.extent(loop) - first - row();
    from_ = this->template start<T>() + (first + row()) * rowStride_ + column() * depthStride();
  }

  // Starts to copy the next rows to shared memory. Those past the end become zeros.
  template <int kRows>
  void fetch(char* tile) {
    int offset = row() * Tile::kPitch + 2 * column();
    forget(offset);  // or the address of every copy would stay in a register
#pragma unroll
    for (int step = 0; step < kRows; step += kRowsAtOnce) {
#pragma unroll
      for (int depth = 0; depth < Tile::Plan::kDim; depth += 8 * kThreadsPerRow) {
        copy(tile + offset + step * Tile::kPitch + 2 * depth, from_ + depth * depthStride(),
             step < rowsLeft_);
      }
      from_ += kRowsAtOnce * rowStride_;
    }
    rowsLeft_ -= kRows;
  }

 private:
  // Eight threads take one cache line. Each goes on along its row, which needs no new address.
  static constexpr int kThreadsPerRow = 8;
  static constexpr int kRowsAtOnce = AttentionLayout::kThreads / kThreadsPerRow;
  static int row() { return threadIndex() / kThreadsPerRow; }
  static int column() { return threadIndex() % kThreadsPerRow * 8; }

  // Eight elements.
  void copy(char* to, const T* from, bool isInside) const {
    if constexpr (!Tile::Plan::kMatricesAligned) {
      Packet<T, 8> packet{};
      if (isInside) {
        packet.gather(from, depthStride());
      }
      storeShared(to, packet.word);
    } else if constexpr (Tile::Plan::kWholeTiles) {
      startCopy<16>(to, from);
    } else {
      startCopyOrZeros(to, from, isInside);
    }
  }

  // The two head sizes may be one axis or two.
  Size depthStride() const {
    return Tile::Plan::kMatricesAligned
               ? 1
               : this->stride(Tile::kDepth) | this->stride(Tile::kDepth + 1);
  }

  // This thread's place.
  const T* from_ = nullptr;
  Size rowStride_ = 0;
  int rowsLeft_ = 0;
};

}  // namespace nvfuser_bench::runtime
