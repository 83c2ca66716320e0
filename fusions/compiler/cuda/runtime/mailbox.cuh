// Joins the reduction states of all threads that share a slice: by shuffles within a warp, and
// through a mailbox in shared memory among warps and among the blocks of a cluster.
#pragma once

#include "fusions/compiler/cuda/runtime/block.cuh"
// This must come second, since it uses the Value type that block.cuh brings in.
#include "fusions/compiler/runtime/reduction_states.h"

namespace nvfuser_bench::runtime {

// These functions reduce over kThreads neighbouring threads of a warp, and give each the result.

template <int kThreads>
float sumInWarp(float x) {
#pragma unroll
  for (int distance = kThreads / 2; distance > 0; distance /= 2) {
    x += shuffleXor(x, distance);
  }
  return x;
}

template <int kThreads>
Sum mergeInWarp(Sum state) {
  return {sumInWarp<kThreads>(state.total)};
}

template <int kThreads>
Max mergeInWarp(Max state) {
#pragma unroll
  for (int distance = kThreads / 2; distance > 0; distance /= 2) {
    state.add(shuffleXor(state.largest, distance));
  }
  return state;
}

template <int kThreads>
Exponentials mergeInWarp(Exponentials state) {
  if constexpr (kThreads > 1) {
    const float largest = mergeInWarp<kThreads>(Max{state.largest}).largest;
    state.moveTo(Exponentials::nearestFinite(largest));
    state = {largest, state.pivot, sumInWarp<kThreads>(state.total)};
  }
  return state;
}

// All threads take the first one's mean as their pivot. That thread has at least 1/32 of the
// values, so its mean is within 6 standard deviations of the overall mean, and little cancels.
template <int kThreads>
Moments mergeInWarp(Moments state) {
  if constexpr (kThreads > 1) {
    state.recentre();
    state.moveTo(shuffleFirst(state.pivot, kThreads));
    state = {sumInWarp<kThreads>(state.count), state.pivot, sumInWarp<kThreads>(state.offsets),
             sumInWarp<kThreads>(state.squares)};
  }
  return state;
}

// In an exchange, all threads of a block or cluster post their states, call deliver(), and read the
// merged states in the same order. Exchanges alternate between two boxes, which saves a barrier: a
// thread that has finished exchange n + 1 knows that all have read the box of exchange n.
template <class Tile>
class Mailbox {
  using Plan = typename Tile::Plan;
  static constexpr int kLanes = smaller(Plan::kSliceThreads, kWarpThreads);
  static constexpr int kSenders = sendersOf(Plan::kSliceThreads, Plan::kCluster);
  static constexpr int kFieldFloats = Tile::kGroups * kSenders;

 public:
  Mailbox() {
    if constexpr (Plan::kCluster > 1) {
      if (threadIndex() < 2) {
        openCounter(sharedMemory() + SharedLayout::counter(threadIndex()));
      }
      arriveInCluster();
    }
  }

  // Waits until the other blocks have opened their counters. This must come before the first post.
  // It comes after the first loads, so that they hide the wait.
  void awaitPeers() const {
    if constexpr (Plan::kCluster > 1) {
      if (exchanges_ == 0) {
        awaitCluster();
      }
    }
  }

  template <class State>
  void post(State& state) {
    state = mergeInWarp<kLanes>(state);
    if constexpr (kSenders > 1) {
      const int sender = blockIndex() % Plan::kCluster * (kSenders / Plan::kCluster) +
                         Tile::rankInGroup() / kLanes;
      state.forFields(state, [&](float x, float) { send(field(posted_++) + sender, x); });
    }
  }

  void deliver() {
    if constexpr (Plan::kCluster > 1) {
      if (threadIndex() == 0) {
        expectBytes(counter(), posted_ * kFieldFloats * sizeof(float));
      }
      awaitPhase(counter(), exchanges_ / 2 % 2);
    } else if constexpr (kSenders > 1) {
      syncBlock();
    }
  }

  template <class State>
  void read(State& state) {
    if constexpr (kSenders > 1) {
      constexpr int kReaders = smaller(kLanes, kSenders);
      state = entry<State>(threadIndex() % kReaders);
#pragma unroll
      for (int sender = kReaders; sender < kSenders; sender += kReaders) {
        state.merge(entry<State>(sender + threadIndex() % kReaders));
      }
      state = mergeInWarp<kReaders>(state);
      read_ += sizeof(State) / sizeof(float);
    }
  }

  void endExchange() {
    ++exchanges_;
    posted_ = read_ = 0;
  }

 private:
  void* counter() const { return sharedMemory() + SharedLayout::counter(exchanges_ % 2); }

  float* field(int number) const {
    auto* box = reinterpret_cast<float*>(sharedMemory() + Tile::layout().mailbox(exchanges_ % 2));
    return box + number * kFieldFloats + Tile::group() * kSenders;
  }

  void send(float* to, float x) const {
    const int lane = threadIndex() % kLanes;
    if constexpr (Plan::kCluster > 1) {
#pragma unroll
      for (int peer = 0; peer < Plan::kCluster; peer += kLanes) {
        if (lane < Plan::kCluster) {
          sendToPeer(peer + lane, to, x, counter());
        }
      }
    } else if (lane == 0) {
      *to = x;
    }
  }

  template <class State>
  State entry(int sender) const {
    State state;
    int number = read_;
    state.forFields(state, [&](float& x, float) { x = field(number++)[sender]; });
    return state;
  }

  unsigned exchanges_ = 0;
  int posted_ = 0;  // fields, in this exchange
  int read_ = 0;
};

}  // namespace nvfuser_bench::runtime
