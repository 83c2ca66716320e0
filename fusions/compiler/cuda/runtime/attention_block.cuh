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
  int queryOffset = 0;   // of its query's row in shared memory, in bytes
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

  // In the backward pass, the padding after each query's row has room for a few of its statistics.
  // Returns a float's offset from the start of the row, or 0 if there is no room.
  int allocateBesideQuery() {
    const int offset = 2 * Plan::kDim + 4 * floatsBesideQuery_++;
    return kIsBackward && offset < kPitch ? offset : 0;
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
    const int firstQueryRow = kOwnsKeys ? kSets * kOwn + 2 * tile.set * kStreamed : 0;
    return {tile.query + at.query,
            tile.key + at.key,
            at.queryStep,
            at.keyStep,
            tile.set * kRandomBytes + (at.query + at.queryStep) * kRandomPitch +
                2 * (at.key + at.keyStep),
            (firstQueryRow + at.query + at.queryStep) * kPitch};
  }

  template <bool kOwnsKeys, class Kernel>
  static void drawRandoms(Kernel& kernel, const ScoreTile& tile) {
    kernel.forOperands([&](auto& operand) {
      operand.template draw<kOwnsKeys ? kStreamed : kOwn, kOwnsKeys ? kOwn : kStreamed>(tile);
    });
  }

 private:
  int randoms_ = 0;
  int floatsBesideQuery_ = 0;
};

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

  template <int kLoop, class Sums>
  void store(const Sums& sums, int first) const {
    sums.store(this->template start<T>() + first * this->stride(kLoop), this->stride(kLoop),
               this->tile_.extent(kLoop) - first);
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

  int besideQuery_;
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

// A Philox block spans four lanes' scores, so the block draws each once, into shared memory.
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

#define NVFUSER_TILED_KERNEL(name)                                                \
  NVFUSER_ENTRY(name, AttentionLayout::kThreads, 2, Arguments<Plan>, arguments) { \
    awaitEarlierLaunch();                                                         \
    Tile tile(arguments);                                                         \
    Kernel kernel{tile};                                                          \
    tile.run(kernel);                                                             \
  }
