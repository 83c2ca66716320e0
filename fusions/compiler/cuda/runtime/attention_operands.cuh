// The tensors of an attention kernel: the matrices that it moves, and what generated code reads and
// writes for each score.
#pragma once

#include "fusions/compiler/cuda/runtime/attention_place.cuh"
#include "fusions/compiler/runtime/philox.h"

namespace nvfuser_bench::runtime {

template <class Tile, int kTensor>
class BatchedTensor {
 public:
  explicit BatchedTensor(Tile& tile) : tile_(tile) {}

  template <int kQueries, int kKeys>
  void draw(const ScoreTile& /*scores*/) const {}
  void fetchPerQuery(char* /*set*/, int /*first*/, int /*count*/) const {}

 protected:
  const auto& tensor() const { return tile_.arguments.tensor[kTensor]; }
  Size stride(int loop) const { return tensor().stride[loop]; }

  template <class T>
  T* start() const {
    return static_cast<T*>(tensor().data) + tile_.batch.offsetIn(tensor());
  }

  Tile& tile_;
};

// What the matrices of both kinds of block share. Each kind fetches them in its own way.
template <class Tile, int kTensor>
class StoredMatrix : public BatchedTensor<Tile, kTensor> {
 public:
  using BatchedTensor<Tile, kTensor>::BatchedTensor;

  template <int kLoop, class Sums>
  void store(const Sums& sums, int first) const {
    sums.store(this->template start<typename Tile::Element>() + first * this->stride(kLoop),
               this->stride(kLoop), this->tile_.extent(kLoop) - first);
  }
};

// A query's statistics, such as its largest logit, travel to shared memory with its row. The
// backward loop then neither computes their addresses for each score nor waits for them.
void fetchStatistics(auto& kernel, char* set, int first, int count) {
  kernel.forOperands([&](auto& operand) { operand.fetchPerQuery(set, first, count); });
}

// Scores past an end read the last element, and are discarded.
template <class Tile, int kTensor, class T, Access kAlongKeys, Access kAlongQueries>
class TileInput : public BatchedTensor<Tile, kTensor> {
 public:
  explicit TileInput(Tile& tile)
      : BatchedTensor<Tile, kTensor>(tile),
        statistic_(kIsFloatPerQuery ? tile.allocateStatistic() : 0) {}

  // Starts to copy the values of `count` queries to shared memory, one for each thread.
  void fetchPerQuery(char* set, int first, int count) const {
    if (const int row = threadIndex(); statistic_ != 0 && row < count) {
      startCopy<4>(set + row * Tile::kQueryPitch + statistic_, addressOf({first + row, 0, 0, 0}));
    }
  }

  float load(const ScoreAt& at) const {
    if (statistic_ != 0) {
      return *reinterpret_cast<const float*>(sharedMemory() + at.queryOffset + statistic_);
    }
    Packet<T, 1> packet;
    packet.load(addressOf(at));
    return packet[0];
  }

 private:
  static constexpr bool kIsFloatPerQuery =
      sizeof(T) == 4 && kAlongKeys == Access::Repeated && kAlongQueries != Access::Repeated;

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

  int statistic_;  // where the first query's value is in shared memory, or 0 if it is not there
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

// Read as a float, the bits are that multiple of the smallest subnormal, which spares a conversion.
inline float greater(Halfword a, float wholeNumber) {
  return greater(bitsToFloat(a.bits), wholeNumber * 0x1p-149f);
}

// A Philox block spans four lanes' scores, so each is drawn once, into shared memory.
template <class Tile, int kTensor, Access kAccess>
class TileRandom : public BatchedTensor<Tile, kTensor> {
 public:
  explicit TileRandom(Tile& tile)
      : BatchedTensor<Tile, kTensor>(tile), halfwords_(tile.allocateRandoms()) {}

  template <int kQueries, int kKeys>
  void draw(const ScoreTile& scores) const {
    constexpr int kPitch = 2 * kKeys + Tile::kRandomPadding;
    constexpr int kPerThread = Tile::Plan::kRandomsAligned ? kElementsPerCounter : 1;
    constexpr int kThreadsPerRow = kKeys / kPerThread;
    constexpr int kRowsAtOnce = Tile::kDrawingThreads / kThreadsPerRow;
    const int query = threadIndex() % Tile::kDrawingThreads / kThreadsPerRow;
    const int key = threadIndex() % kThreadsPerRow * kPerThread;
    Bits64 index = indexOf(scores.query + query, scores.key + key);
    char* to = halfwords_ + Tile::randomOffsetOf(scores) + query * kPitch + 2 * key;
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
    forget(bits);  // or the round keys would stay in registers
    return bits;
  }

  Bits64 indexOf(int query, int key) const {
    return this->tile_.batch.offsetIn(this->tensor()) + query * this->stride(Tile::kQuery) +
           key * laneStride<kAccess>(this->tile_.arguments, kTensor);
  }

  char* halfwords_;
};

}  // namespace nvfuser_bench::runtime
