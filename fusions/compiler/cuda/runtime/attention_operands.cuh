// The tensors of an attention kernel: the matrices that it moves, and what generated code reads and
// writes for each score.
#pragma once

#include "fusions/compiler/cuda/runtime/attention_block.cuh"
#include "fusions/compiler/runtime/philox.h"

namespace nvfuser_bench::runtime {

template <class Tile, int kTensor>
class BatchedTensor {
 public:
  explicit BatchedTensor(Tile& tile) : tile_(tile) {}

  template <int kQueries, int kKeys>
  void draw(const ScoreTile& /*scores*/) const {}
  void fetchPerQuery(char* /*queries*/, int /*first*/, int /*count*/) const {}

 protected:
  const auto& tensor() const { return tile_.arguments.tensor[kTensor]; }
  Size stride(int loop) const { return tensor().stride[loop]; }

  template <class T>
  T* start() const {
    return static_cast<T*>(tensor().data) + tile_.batch.offsetIn(tensor());
  }

  Tile& tile_;
};

template <class Tile, int kTensor>
class Matrix : BatchedTensor<Tile, kTensor> {
  using T = typename Tile::Element;

 public:
  using BatchedTensor<Tile, kTensor>::BatchedTensor;

  // Says where the next fetch starts.
  void seek(int loop, int first) {
    rowStride_ = this->stride(loop);
    rowsLeft_ = this->tile_.extent(loop) - first - row();
    from_ = this->template start<T>() + (first + row()) * rowStride_ + column() * depthStride();
  }

  // Starts to copy the next rows to shared memory. Those past the end become zeros, and so does a
  // head's padding.
  template <int kRows>
  void fetch(char* tile) {
    int offset = row() * Tile::kPitch + 2 * column();
    forget(offset);  // otherwise the address of every copy would stay in a register
#pragma unroll
    for (int step = 0; step < kRows; step += kRowsAtOnce) {
#pragma unroll
      for (int depth = 0; depth < Tile::kDim; depth += kColumnsAtOnce) {
        if (isBefore(Tile::kDim, depth)) {
          copy(tile + offset + step * Tile::kPitch + 2 * depth, from_ + depth * depthStride(),
               (Tile::Plan::kWholeTiles || step < rowsLeft_) && isBefore(kHeadSize, depth));
        }
      }
      from_ += kRowsAtOnce * rowStride_;
    }
    rowsLeft_ -= kRows;
  }

  template <int kLoop, class Sums>
  void store(const Sums& sums, int first) const {
    sums.template store<kHeadSize>(this->template start<T>() + first * this->stride(kLoop),
                                   this->stride(kLoop), this->tile_.extent(kLoop) - first);
  }

  // Writes four neighbouring elements of a row.
  template <int kLoop>
  void storeFour(const float* elements, int row, int column) const {
    Packet<T, 4> packet;
    packet.set(elements);
    packet.store(this->template start<T>() + row * this->stride(kLoop) + column);
  }

 private:
  static constexpr int kHeadSize = Tile::Plan::kHeadSize;
  // Eight threads take one cache line. Each goes on along its row, which needs no new address.
  static constexpr int kThreadsPerRow = 8;
  static constexpr int kRowsAtOnce = AttentionLayout::kThreads / kThreadsPerRow;
  static constexpr int kColumnsAtOnce = 8 * kThreadsPerRow;
  static int row() { return threadIndex() / kThreadsPerRow; }
  static int column() { return threadIndex() % kThreadsPerRow * 8; }

  // True if this thread's part of the columns from `depth` on lies before `end`.
  static bool isBefore(int end, int depth) {
    return depth + kColumnsAtOnce <= end || depth + column() < end;
  }

  // Eight elements.
  void copy(char* to, const T* from, bool isInside) const {
    if constexpr (!Tile::Plan::kMatricesAligned) {
      Packet<T, 8> packet{};
      if (isInside) {
        packet.gather(from, depthStride());
      }
      storeShared(to, packet.word);
    } else if constexpr (Tile::Plan::kWholeTiles && kHeadSize == Tile::kDim) {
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

template <class T>
constexpr bool kIsFloat = false;
template <>
inline constexpr bool kIsFloat<float> = true;

// Scores past an end read the last element, and are discarded.
template <class Tile, int kTensor, class T, Access kAlongKeys, Access kAlongQueries>
class TileInput : public BatchedTensor<Tile, kTensor> {
 public:
  explicit TileInput(Tile& tile)
      : BatchedTensor<Tile, kTensor>(tile),
        besideQuery_(kIsFloatPerQuery ? tile.allocateBesideQuery() : 0) {}

  // Starts to copy the values of `count` queries to the ends of their rows in shared memory.
  void fetchPerQuery(char* queries, int first, int count) const {
    if (const int row = threadIndex(); besideQuery_ != 0 && row < count) {
      startCopy<4>(queries + row * Tile::kPitch + besideQuery_, addressOf({first + row, 0, 0, 0}));
    }
  }

  float load(const ScoreAt& at) const {
    if (besideQuery_ != 0) {
      return *reinterpret_cast<const float*>(sharedMemory() + at.queryOffset + besideQuery_);
    }
    Packet<T, 1> packet;
    packet.load(addressOf(at));
    return packet[0];
  }

 private:
  static constexpr bool kIsFloatPerQuery =
      kIsFloat<T> && kAlongKeys == Access::Repeated && kAlongQueries != Access::Repeated;

  const T* addressOf(const ScoreAt& at) const {
    return this->template start<T>() +
           offsetAlong<kAlongQueries>(Tile::kQuery, at.query, at.queryStep) +
           offsetAlong<kAlongKeys>(Tile::kKey, at.key, at.keyStep);
  }

  // In whole tiles along a contiguous axis, `step` becomes a constant of the load instruction.
  template <Access kAccess>
  Size offsetAlong(int loop, int first, int step) const {
    const Size index = Tile::Plan::kWholeTiles
                           ? Size{first} + step
                           : smaller(first + step, this->tile_.extent(loop) - 1);
    return kAccess == Access::Strided      ? index * this->stride(loop)
           : kAccess == Access::Contiguous ? index
                                           : 0;
  }

  int besideQuery_;  // 0 unless the values are in shared memory
};

template <class Tile, int kTensor, class T, Access kAlongKeys, Access kAlongQueries>
struct TilePositions : BatchedTensor<Tile, kTensor> {
  using BatchedTensor<Tile, kTensor>::BatchedTensor;

  float load(const ScoreAt& at) const {
    constexpr bool kOfQueries = kAlongQueries != Access::Repeated;
    return static_cast<float>(kOfQueries ? at.query : at.key) +
           static_cast<float>(kOfQueries ? at.queryStep : at.keyStep);
  }
};

// One value for each query.
template <class Tile, int kTensor, class T, Access kAccess>
struct TileOutput : BatchedTensor<Tile, kTensor> {
  using BatchedTensor<Tile, kTensor>::BatchedTensor;

  void store(const ScoreAt& at, float x) const {
    Packet<T, 1> packet;
    packet.set(&x);
    packet.store(this->template start<T>() +
                 (at.query + at.queryStep) * this->stride(Tile::kQuery));
  }
};

// A random number below 65536. All that dropout does with it is to compare it with a whole number.
struct Halfword {
  unsigned bits;
};

// The bits of a small integer n, read as a float, are n * 2^-149. Comparing that spares a
// conversion.
inline float greater(Halfword a, float wholeNumber) {
  return greater(bitsToFloat(a.bits), wholeNumber * 0x1p-149f);
}

// One Philox call gives the numbers for the scores of four lanes. So that no call is made four
// times, the thread block draws a whole tile of numbers into shared memory.
template <class Tile, int kTensor, Access kAccess>
class TileRandom : public BatchedTensor<Tile, kTensor> {
 public:
  explicit TileRandom(Tile& tile)
      : BatchedTensor<Tile, kTensor>(tile), halfwords_(tile.allocateRandoms()) {}

  template <int kQueries, int kKeys>
  void draw(const ScoreTile& scores) const {
    constexpr int kPitch = 2 * kKeys + AttentionLayout::kPadding;
    constexpr int kPerThread = Tile::Plan::kRandomsAligned ? kElementsPerCounter : 1;
    constexpr int kThreadsPerRow = kKeys / kPerThread;
    constexpr int kRowsAtOnce = AttentionLayout::kThreads / kThreadsPerRow;
    const int query = threadIndex() / kThreadsPerRow;
    const int key = threadIndex() % kThreadsPerRow * kPerThread;
    Bits64 index = indexOf(scores.query + query, scores.key + key);
    char* to = halfwords_ + scores.set * Tile::kRandomBytes + query * kPitch + 2 * key;
#pragma unroll 2
    for (int step = 0; step < kQueries; step += kRowsAtOnce) {
      if constexpr (Tile::Plan::kRandomsAligned) {
        unsigned words[4];
        PhiloxBlock(seed(), index / kElementsPerCounter).copyTo(words);
        storeShared(to + step * kPitch, words);
      } else {
        *reinterpret_cast<unsigned short*>(to + step * kPitch) =
            static_cast<unsigned short>(randomElement(seed(), index));
      }
      index += kRowsAtOnce * this->stride(Tile::kQuery);
    }
  }

  Halfword load(const ScoreAt& at) const {
    if constexpr (kAccess == Access::Repeated) {
      return {static_cast<unsigned>(randomElement(seed(), indexOf(at.query + at.queryStep, 0)))};
    }
    return {*reinterpret_cast<const unsigned short*>(halfwords_ + at.randomOffset)};
  }

 private:
  Bits64 seed() const {
    auto bits = reinterpret_cast<Bits64>(this->tensor().data);
    forget(bits);  // otherwise Philox's round keys would stay in registers
    return bits;
  }

  Bits64 indexOf(int query, int key) const {
    return this->tile_.batch.offsetIn(this->tensor()) + query * this->stride(Tile::kQuery) +
           key * laneStride<kAccess>(this->tile_.arguments, kTensor);
  }

  char* halfwords_;
};

}  // namespace nvfuser_bench::runtime
