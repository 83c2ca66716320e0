// A thread's neighbouring elements as memory has them, packed into 32-bit registers.
#pragma once

#include "fusions/compiler/cuda/runtime/encoding.cuh"
#include "fusions/compiler/runtime/position.h"

namespace nvfuser_bench::runtime {

template <class T, int kLanes>
struct Packet {
  static constexpr int kSize = sizeof(T);
  static constexpr int kPerWord = smaller(ceilDiv(4, kSize), kLanes);
  static constexpr int kWordsPerLane = ceilDiv(kSize, 4);
  static constexpr int kWords = kLanes / kPerWord * kWordsPerLane;
  static constexpr int kAccessBytes = smaller(16, kLanes* kSize);
  static constexpr int kAccesses = kLanes * kSize / kAccessBytes;

  unsigned word[kWords];

  auto bits(int lane) const {
    if constexpr (kWordsPerLane == 2) {
      return word[2 * lane] | static_cast<unsigned long long>(word[2 * lane + 1]) << 32;
    } else {
      return word[lane / kPerWord] >> shift(lane);
    }
  }

  float operator[](int lane) const { return decode(T{}, bits(lane)); }

  void set(const float* lanes) {
#pragma unroll
    for (int i = 0; i < kWords; ++i) {
      if constexpr (kWordsPerLane == 2) {
        word[i] = static_cast<unsigned>(encode(T{}, lanes[i / 2]) >> (i % 2 * 32));
      } else {
        word[i] = encodeWord(T{}, lanes + i * kPerWord, kPerWord);
      }
    }
  }

  // Stops the compiler from keeping the unpacked floats between sweeps, which takes more registers.
  void forgetOrigin() {
#pragma unroll
    for (unsigned& each : word) {
      forget(each);
    }
  }

  void load(const T* from) {
#pragma unroll
    for (int i = 0; i < kAccesses; ++i) {
      loadGlobal<kAccessBytes>(word + 4 * i, from + i * kAccessBytes / kSize);
    }
  }

  void loadUnchanging(const T* from) {
#pragma unroll
    for (int i = 0; i < kAccesses; ++i) {
      loadReadOnly<kAccessBytes>(word + 4 * i, from + i * kAccessBytes / kSize);
    }
  }

  static void stage(char* to, const T* from) {
#pragma unroll
    for (int i = 0; i < kAccesses; ++i) {
      startCopy<kAccessBytes>(to + i * kAccessBytes, from + i * kAccessBytes / kSize);
    }
  }

  void loadStaged(const char* from) {
#pragma unroll
    for (int i = 0; i < kAccesses; ++i) {
      loadShared<kAccessBytes>(word + 4 * i, from + i * kAccessBytes);
    }
  }

  void store(T* to) const {
#pragma unroll
    for (int i = 0; i < kAccesses; ++i) {
      storeGlobal<kAccessBytes>(to + i * kAccessBytes / kSize, word + 4 * i);
    }
  }

  void gather(const T* from, Size stride) {
#pragma unroll
    for (int lane = 0; lane < kLanes; ++lane) {
      loadLane(lane, from + lane * stride);
    }
  }

  // The lanes of a word must be loaded in order, or else into a packet of zeros.
  void loadLane(int lane, const T* from) {
    if constexpr (kWordsPerLane == 2) {
      loadGlobal<kSize>(word + 2 * lane, from);
    } else {
      unsigned element = 0;
      loadGlobal<kSize>(&element, from);
      unsigned& packed = word[lane / kPerWord];
      packed = lane % kPerWord == 0 ? element : packed | element << shift(lane);
    }
  }

  void scatter(T* to, Size stride) const {
#pragma unroll
    for (int lane = 0; lane < kLanes; ++lane) {
      const unsigned element = bits(lane);
      storeGlobal<kSize>(to + lane * stride, kWordsPerLane == 2 ? word + 2 * lane : &element);
    }
  }

 private:
  static int shift(int lane) { return 8 * kSize * (lane % kPerWord); }
};

}  // namespace nvfuser_bench::runtime
