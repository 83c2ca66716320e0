// Sums down the columns, such as a layer norm's weight gradient, within a kernel that works along
// the rows. Each block, or cluster, leaves one row of partial sums, and a later kernel adds those
// up. A thread meets the same columns in every row, so it keeps their sums in registers. If it has
// too many columns for that, it adds to its block's row in memory, which stays in L2.
#pragma once

#include "fusions/compiler/cuda/runtime/operands.cuh"

namespace nvfuser_bench::runtime {

template <class Tile, int kTensor>
class PartialSums : public ElementTensor<Tile, kTensor, float, Access::Contiguous> {
  using Plan = typename Tile::Plan;
  using Index = typename Tile::Index;
  static constexpr bool kInRegisters = Plan::kSumsInRegisters;
  static constexpr int kWidth = smaller(Plan::kLanes, 4);  // one access
  static constexpr int kPerItem = Plan::kLanes / kWidth;
  static constexpr int kPieces = kInRegisters ? Plan::kItems * kPerItem : 1;
  static_assert(kInRegisters || Tile::kGroups == 1);

  struct alignas(kWidth * sizeof(float)) Piece : Packet<float, kWidth> {
    void add(int lane, float x) { this->word[lane] = floatToBits((*this)[lane] + x); }
  };

 public:
  explicit PartialSums(Tile& tile)
      : ElementTensor<Tile, kTensor, float, Access::Contiguous>(tile), tile_(tile) {}

  template <class Where>
  void enter(int /*item*/, const Where& where) {
    row_ = inOwnPart(where);
  }

  void store(ElementAt at, float x) {
    Piece& piece = pieces_[kInRegisters ? at.item * kPerItem + at.lane / kWidth : 0];
    const int lane = at.lane % kWidth;
    if (!kInRegisters && lane == 0) {
      piece = {};
      if (tile_.tileIndex != part()) {
        piece.load(row_ + at.lane);
      }
    }
    piece.add(lane, x);
    if (!kInRegisters && lane == kWidth - 1) {
      piece.store(row_ + (at.lane - lane));
    }
  }

  void finish() {
    if constexpr (kInRegisters && Tile::kGroups > 1) {
      joinGroups();
    } else if constexpr (kInRegisters) {
#pragma unroll
      for (int index = 0; index < kPieces; ++index) {
        write(index, pieces_[index]);
      }
    }
  }

 private:
  static Index part() { return blockIndex() / Plan::kCluster; }

  template <class Where>
  float* inOwnPart(const Where& where) const {
    const Size length = tripCount<Plan::kKeptLoops, Plan::kOuterLoops + 1>(tile_.arguments);
    return this->address(Where{where.place, where.column + part() * static_cast<Index>(length)});
  }

  void write(int index, const Piece& piece) const {
    const Index packet = tile_.begin + index / kPerItem * tile_.stride();
    if (packet < tile_.endOfAnySlice()) {
      piece.store(inOwnPart(tile_.locate(packet)) + index % kPerItem * kWidth);
    }
  }

  // Adds up the sums of the block's groups, which each had different rows. A team is one group, or
  // all the groups in one warp. Each team adds up a share of the pieces.
  void joinGroups() {
    constexpr int kTeamThreads =
        Plan::kSliceThreads < kWarpThreads ? kWarpThreads : Plan::kSliceThreads;
    constexpr int kTeams = Plan::kThreads / kTeamThreads;
    constexpr int kRound = SharedLayout::kJoinBytes / sizeof(Piece);
    Piece* all = Tile::template scratch<Piece>();
#pragma unroll
    for (int first = 0; first < kPieces; first += kRound) {
      const int count = smaller(kRound, kPieces - first);
      syncBlock();
#pragma unroll
      for (int i = 0; i < count; ++i) {
        all[i * Plan::kThreads + threadIndex()] = joinedInWarp(pieces_[first + i]);
      }
      syncBlock();
      if (threadIndex() % kTeamThreads < Plan::kSliceThreads) {
        for (int i = threadIndex() / kTeamThreads; i < count; i += kTeams) {
          Piece total{};
#pragma unroll
          for (int team = 0; team < kTeams; ++team) {
            const Piece piece = all[i * Plan::kThreads + team * kTeamThreads + Tile::rankInGroup()];
#pragma unroll
            for (int lane = 0; lane < kWidth; ++lane) {
              total.add(lane, piece[lane]);
            }
          }
          write(first + i, total);
        }
      }
    }
  }

  static Piece joinedInWarp(Piece piece) {
#pragma unroll
    for (int distance = Plan::kSliceThreads; distance < kWarpThreads; distance *= 2) {
#pragma unroll
      for (int lane = 0; lane < kWidth; ++lane) {
        piece.add(lane, shuffleXor(piece[lane], distance));
      }
    }
    return piece;
  }

  Tile& tile_;
  float* row_ = nullptr;
  Piece pieces_[kPieces] = {};
};

}  // namespace nvfuser_bench::runtime
