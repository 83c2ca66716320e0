// Random numbers for dropout, computed with Philox from each element's index. Four 32-bit lanes
// hold one Philox block of eight 16-bit numbers. One hardware vector therefore yields a whole
// Value, already in order.
#pragma once

#include "fusions/compiler/cpu/runtime/operands.h"
#include "fusions/compiler/runtime/philox.h"

namespace nvfuser_bench::runtime {

template <class Tile, int kTensor, Access kAccess>
class Random : public Operand {
  using Words = native::Words;
  using Longs = native::Longs;

 public:
  explicit Random(Tile& tile)
      : tile_(tile),
        roundKeys_(tile.template allocatePrivate<Words>(kPhiloxRounds)),
        stocked_(tile.template allocatePrivate<Words>(Tile::Plan::kStages * kStockedValues)) {
    for (int round = 0; round < kPhiloxRounds && !tile.onlyMeasures(); ++round) {
      const unsigned first = roundKey0(key(), round);
      const unsigned second = roundKey1(key(), round);
      roundKeys_[round] =
          (Words)(isSwapped(round + 1) ? pairs(second, first) : pairs(first, second));
    }
  }

  template <int kStage, class Place>
  void seek(const Place& origin, const Place& here, const Place& /*ahead*/) {
    start_[kStage] = origin.offsetIn(tensor()) + here.offsetIn(tensor());
  }

  template <class At>
  Value load(At at) {
    const Size stride = laneStride<kAccess>(tile_.arguments, kTensor);
    const Bits64 index =
        start_[At::kStage] + at.run * tensor().stride[Tile::kRun] + at.column * stride;
    if constexpr (kAccess == Access::Contiguous) {
      return Tile::kSweepsAlongRuns ? fromStock<At::kStage>(index) : consecutive(index);
    } else {
      return spaced(index, stride, at.lanes);
    }
  }

  Value load(SliceAt at) {
    const Size stride = Tile::kSliceInEachLane ? tensor().stride[Tile::kInner] : 0;
    return spaced(tile_.origin.offsetIn(tensor()) + at.first * stride, stride, at.lanes);
  }

  // The numbers of the elements from `index` on.
  Value consecutive(Bits64 index) const {
    const Words first = blocksFrom(index / kElementsPerCounter);
    if (__builtin_expect(index % kElementsPerCounter == 0, true)) {
      return fromHalfwords(Packet<Half>::load(reinterpret_cast<const Half*>(&first)));
    }
    const Words both[2] = {first, blocksFrom((index + kLanes) / kElementsPerCounter)};
    return fromHalfwords(
        Packet<Half>::load(reinterpret_cast<const Half*>(both) + index % kElementsPerCounter));
  }

 private:
  static constexpr int kStockedValues = 16;
  static constexpr int kChains = 4;

  // Numbers are made kStockedValues Values at a time, ahead of the sweep. `first` is the index of
  // the first element in stock.
  struct Stock {
    Bits64 first = 1ULL << 63;  // far from any index, so the stock starts empty
  };

  const auto& tensor() const { return tile_.arguments.tensor[kTensor]; }
  Bits64 key() const { return reinterpret_cast<Bits64>(tensor().data); }

  // A vector with `first` and `second` in the two 64-bit halves of each block. `second` grows by
  // `step` from block to block.
  static Longs pairs(Bits64 first, Bits64 second, Bits64 step = 0) {
    Longs all{};
#pragma GCC unroll 8
    for (int lane = 0; lane < native::kWidth / 2; ++lane) {
      all[lane] = lane % 2 == 0 ? first : second + lane / 2 * step;
    }
    return all;
  }

  // A Philox round XORs the high word of each product with the low word of a product of the round
  // before. Swapping the halves of a block in every other pair of rounds puts those words in the
  // same lane, which saves shuffles.
  static constexpr bool isSwapped(int round) { return round % 4 < 2; }
  static_assert(!isSwapped(kPhiloxRounds - 1) && !isSwapped(kPhiloxRounds));

  // Makes kCount vectors of blocks. Each round depends on the last, so several vectors are
  // interleaved to hide the latency.
  template <int kCount>
  void makeBlocks(Bits64 counter, Words* blocks) const {
    Words state[kCount];
    Words earlier[kCount];
#pragma GCC unroll 8
    for (int i = 0; i < kCount; ++i) {
      const Longs counters =
          (counter & pairs(0, ~0ULL)) + pairs(0, i * kLanes / kElementsPerCounter, 1);
      state[i] = (Words)counters;
      earlier[i] = (Words)(counters >> 32);
    }
#pragma GCC unroll 10
    for (int round = 0; round < kPhiloxRounds; ++round) {
#pragma GCC unroll 8
      for (int i = 0; i < kCount; ++i) {
        advance(round, state[i], earlier[i]);
      }
    }
#pragma GCC unroll 8
    for (int i = 0; i < kCount; ++i) {
      blocks[i] = state[i];
    }
  }

  void advance(int round, Words& state, Words& earlier) const {
    const Words products = native::multiplyEven(
        state, (Words)(isSwapped(round) ? pairs(kPhiloxMultiplier1, kPhiloxMultiplier0)
                                        : pairs(kPhiloxMultiplier0, kPhiloxMultiplier1)));
    if (round + 1 == kPhiloxRounds) {
      earlier = (Words)((Longs)earlier & 0xffffffff);
    }
    const Words high = isSwapped(round) == isSwapped(round + 1) ? native::reverseFours(products)
                                                                : (Words)((Longs)products >> 32);
    state = high ^ earlier ^ roundKeys_[round];
    earlier = products;
  }

  Words blocksFrom(Bits64 counter) const {
    Words blocks;
    makeBlocks<1>(counter, &blocks);
    return blocks;
  }

  void fill(Words* words, Bits64 counter) const {
    for (int value = 0; value < kStockedValues; value += kChains) {
      makeBlocks<kChains>(counter + value * kLanes / kElementsPerCounter, words + value);
    }
  }

  static Value fromHalfwords(const Packet<Half>& packet) {
    const auto convert = [](native::Shorts bits) {
      return __builtin_convertvector((native::Ints)native::extend(bits), Floats);
    };
    return {convert(packet.low), convert(packet.high)};
  }

  template <int kStage>
  Value fromStock(Bits64 index) {
    Bits64& first = stocks_[kStage].first;
    Words* words = stocked_ + kStage * kStockedValues;
    if (__builtin_expect(index - first > (kStockedValues - 1) * kLanes, false)) {
      first = index / kElementsPerCounter * kElementsPerCounter;
      fill(words, index / kElementsPerCounter);
    }
    return fromHalfwords(
        Packet<Half>::load(reinterpret_cast<const Half*>(words) + (index - first)));
  }

  // The numbers of `count` elements that lie `stride` apart.
  Value spaced(Bits64 index, Size stride, int count) const {
    if (stride == 0) {
      return splat(randomElement(key(), index));
    }
    if (stride <= kElementsPerCounter) {  // Every block is needed, so make whole vectors.
      Half halfwords[(kElementsPerCounter + 1) * kLanes];
      const Size skipped = index % kElementsPerCounter;
      for (Size first = 0; first <= skipped + (count - 1) * stride; first += kLanes) {
        const Words blocks = blocksFrom((index + first) / kElementsPerCounter);
        __builtin_memcpy(halfwords + first, &blocks, sizeof(blocks));
      }
      return fromHalfwords(Packet<Half>::gather(halfwords + skipped, stride, count));
    }
    float lanes[kLanes] = {};
    for (int lane = 0; lane < count; ++lane) {
      lanes[lane] = randomElement(key(), index + lane * stride);
    }
    return Packet<float>::load(lanes).decode();
  }

  Tile& tile_;
  // These arrays are in the workspace. If a member were an array that a loop indexes, the compiler
  // would keep the whole kernel struct in memory instead of in registers.
  Words* roundKeys_;
  Words* stocked_;
  Stock stocks_[Tile::Plan::kStages];
  Size start_[Tile::Plan::kStages] = {};
};

}  // namespace nvfuser_bench::runtime
