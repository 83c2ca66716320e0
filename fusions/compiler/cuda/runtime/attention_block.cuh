// What both directions of attention share: a block's place, and the tensors that it moves.
#pragma once

#include "fusions/compiler/codegen/runtime/philox.h"
#include "fusions/compiler/cuda/runtime/attention_layout.h"
#include "fusions/compiler/cuda/runtime/fragments.cuh"

namespace nvfuser_bench::runtime {

// One score. Its place is a part that differs between lanes plus a constant, which keeps the
// arithmetic out of the loops.
struct ScoreAt {
  int query;
  int key;
  int queryStep;
  int keyStep;
  int randomOffset = 0;  // in a tile of random numbers, in bytes
};

// Where a tile of scores starts, and which set of shared memory serves it.
struct ScoreTile {
  int query;
  int key;
  int set;
};

struct Span {
  int begin;
  int end;
};

// Also says that every warp is done with what the next copies will overwrite.
inline void awaitTiles() {
  endCopyGroup();
  awaitCopies<0>();
  syncBlock();
}

template <class PlanType, bool kIsBackward>
class AttentionBlock {
 public:
  using Plan = PlanType;
  using Element = typename Plan::Element;
  static constexpr int kDepth = Plan::kKeptLoops;
  static constexpr int kQuery = kDepth + 2;
  static constexpr int kKey = kDepth + 3;
  static constexpr AttentionLayout layout() {
    return {Plan::kDim, Plan::kRowTiles, Plan::kStreamedRows, Plan::kRandoms, kIsBackward};
  }
  static constexpr int kPitch = layout().pitch();
  static constexpr int kOwn = layout().ownRows();
  static constexpr int kStreamed = layout().streamedRows;
  static constexpr int kRandomBytes = layout().randomBytes();
  static constexpr int kSets = layout().sets();

  template <int kColumns>
  using Sums = Fragments<Element, kPitch, Plan::kRowTiles, kColumns>;

  explicit AttentionBlock(const Arguments<Plan>& kernelArguments) : arguments(kernelArguments) {
    batch.template locate<0, Plan::kKeptLoops>(
        arguments, blockIndex() / static_cast<unsigned>(arguments.tiling.tiles));
  }

  float count(int index) const { return static_cast<float>(arguments.count[index]); }
  int extent(int loop) const { return static_cast<int>(arguments.extent[loop]); }
  char* allocateRandoms() {
    constexpr int kStart = layout().randomStart();
    return sharedMemory() + kStart + kSets * kRandomBytes * randoms_++;
  }

  const Arguments<Plan>& arguments;
  Position<Plan, Size> batch;

 protected:
  int tileIndex() const { return blockIndex() % static_cast<unsigned>(arguments.tiling.tiles); }
  static int warpRow() { return threadIndex() / 32 * 16 * Plan::kRowTiles; }
  static char* ownTile(int index) { return sharedMemory() + index * kOwn * kPitch; }
  static char* streamedTile(int index) { return ownTile(kSets) + index * kStreamed * kPitch; }

  // The rows of loop kOther that the block's own rows from `first` on can give weight to.
  template <int kOther>
  Span streamedSpan(int first) const {
    const int lowest = static_cast<int>(arguments.count[Plan::kCounts - 2]);
    const int highest = static_cast<int>(arguments.count[Plan::kCounts - 1]);
    const int begin = first + (kOther == kKey ? lowest : -highest);
    return {begin > 0 ? begin / kStreamed * kStreamed : 0,
            smaller(extent(kOther), first + kOwn + (kOther == kKey ? highest : -lowest))};
  }

  // Random tiles hold rows of keys, whichever the block's own rows are.
  template <bool kOwnsKeys>
  static ScoreAt scoreAt(const ScoreTile& tile, int own, int column) {
    const int row = warpRow() + laneIndex() / 4;
    const int first = laneIndex() % 4 * 2;
    const ScoreAt at =
        kOwnsKeys ? ScoreAt{first, row, column, 8 * own} : ScoreAt{row, first, 8 * own, column};
    constexpr int kRandomPitch = 2 * (kOwnsKeys ? kOwn : kStreamed) + AttentionLayout::kPadding;
    return {tile.query + at.query, tile.key + at.key, at.queryStep, at.keyStep,
            tile.set * kRandomBytes + (at.query + at.queryStep) * kRandomPitch +
                2 * (at.key + at.keyStep)};
  }

  template <bool kOwnsKeys, class Kernel>
  static void drawRandoms(Kernel& kernel, const ScoreTile& tile) {
    kernel.forOperands([&](auto& operand) {
      operand.template draw<kOwnsKeys ? kStreamed : kOwn, kOwnsKeys ? kOwn : kStreamed>(tile);
    });
  }

 private:
  int randoms_ = 0;
};

template <class Tile, int kTensor>
class BatchedTensor {
 public:
  explicit BatchedTensor(Tile& tile) : tile_(tile) {}

  template <int kQueries, int kKeys>
  void draw(const ScoreTile& /*scores*/) const {}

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

  // Starts to copy rows to shared memory. Those past the end become zeros.
  template <int kLoop, int kRows>
  void fetch(char* to, int first) const {
    constexpr int kPerRow = Tile::Plan::kDim / 8;
    constexpr int kRowsAtOnce = AttentionLayout::kThreads / kPerRow;
    const int row = threadIndex() / kPerRow;
    const int column = threadIndex() % kPerRow * 8;
    const int left = this->tile_.extent(kLoop) - first - row;
    const T* from =
        this->template start<T>() + (first + row) * this->stride(kLoop) + column * depthStride();
    to += row * Tile::kPitch + 2 * column;
#pragma unroll
    for (int step = 0; step < kRows; step += kRowsAtOnce) {
      if (Tile::Plan::kMatricesAligned && step < left) {
        startCopy<16>(to + step * Tile::kPitch, from);
      } else {
        Packet<T, 8> packet{};
        if (step < left) {
          packet.gather(from, depthStride());
        }
        storeShared(to + step * Tile::kPitch, packet.word);
      }
      from += kRowsAtOnce * this->stride(kLoop);
    }
  }

  template <int kLoop, class Sums>
  void store(const Sums& sums, int first) const {
    sums.store(this->template start<T>() + first * this->stride(kLoop), this->stride(kLoop),
               this->tile_.extent(kLoop) - first);
  }

 private:
  // The two head sizes may be one axis or two.
  Size depthStride() const {
    return Tile::Plan::kMatricesAligned
               ? 1
               : this->stride(Tile::kDepth) | this->stride(Tile::kDepth + 1);
  }
};

// Scores past an end read the last element, and are discarded.
template <class Tile, int kTensor, class T, Access kAccess, bool kAlongQueries>
class TileInput : public BatchedTensor<Tile, kTensor> {
 public:
  using BatchedTensor<Tile, kTensor>::BatchedTensor;

  float load(const ScoreAt& at) const {
    const T* from = this->template start<T>();
    if constexpr (kAlongQueries) {
      from += smaller(at.query + at.queryStep, this->tile_.extent(Tile::kQuery) - 1) *
              this->stride(Tile::kQuery);
    }
    if constexpr (kAccess != Access::Repeated) {
      from += smaller(at.key + at.keyStep, this->tile_.extent(Tile::kKey) - 1) *
              laneStride<kAccess>(this->tile_.arguments, kTensor);
    }
    Packet<T, 1> packet;
    packet.load(from);
    return packet[0];
  }
};

template <class Tile, int kTensor, class T, Access kAccess, bool kAlongQueries>
struct TilePositions : BatchedTensor<Tile, kTensor> {
  using BatchedTensor<Tile, kTensor>::BatchedTensor;

  float load(const ScoreAt& at) const {
    return static_cast<float>(kAlongQueries ? at.query : at.key) +
           static_cast<float>(kAlongQueries ? at.queryStep : at.keyStep);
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

// A Philox block spans four lanes' scores, so the block draws each once, into shared memory.
template <class Tile, int kTensor, Access kAccess>
class TileRandom : BatchedTensor<Tile, kTensor> {
 public:
  explicit TileRandom(Tile& tile)
      : BatchedTensor<Tile, kTensor>(tile), halfwords_(tile.allocateRandoms()) {}

  template <int kQueries, int kKeys>
  void draw(const ScoreTile& scores) const {
    constexpr int kPitch = 2 * kKeys + AttentionLayout::kPadding;
    constexpr int kPerThread = Tile::Plan::kRandomsAligned ? kElementsPerCounter : 1;
#pragma unroll 2
    for (int first = 0; first < kQueries * kKeys; first += AttentionLayout::kThreads * kPerThread) {
      const unsigned element = first + threadIndex() * kPerThread;
      const int query = element / kKeys;
      const int key = element % kKeys;
      const Bits64 index = indexOf(scores.query + query, scores.key + key);
      char* to = halfwords_ + scores.set * Tile::kRandomBytes + query * kPitch + 2 * key;
      if constexpr (Tile::Plan::kRandomsAligned) {
        unsigned words[4];
        PhiloxBlock(seed(), index / kElementsPerCounter).copyTo(words);
        storeShared(to, words);
      } else {
        *reinterpret_cast<unsigned short*>(to) =
            static_cast<unsigned short>(randomElement(seed(), index));
      }
    }
  }

  float load(const ScoreAt& at) const {
    if constexpr (kAccess == Access::Repeated) {
      return randomElement(seed(), indexOf(at.query + at.queryStep, 0));
    }
    // A conversion would queue for the unit that takes the exponentials.
    return bitsToFloat(0x4b000000 |
                       *reinterpret_cast<const unsigned short*>(halfwords_ + at.randomOffset)) -
           0x1p23f;
  }

 private:
  Bits64 seed() const {
    auto bits = reinterpret_cast<Bits64>(this->tensor().data);
    forget(bits);  // or the round keys would stay in registers
    return bits;
  }

  Bits64 indexOf(int query, int key) const {
    return this->tile_.batch.offsetIn(this->tensor()) + query * this->stride(Tile::kQuery) +
           key * this->stride(Tile::kKey);
  }

  char* halfwords_;
};

}  // namespace nvfuser_bench::runtime

#define NVFUSER_TILED_KERNEL(name)                                                \
  NVFUSER_ENTRY(name, AttentionLayout::kThreads, 2, Arguments<Plan>, arguments) { \
    awaitEarlierLaunch();                                                         \
    Tile tile(arguments);                                                         \
    Kernel kernel{tile};                                                          \
    tile.run(kernel);                                                             \
  }
