// A thread's neighbouring elements as memory has them, packed into 32-bit registers.
#pragma once

#include "fusions/compiler/cuda/runtime/value.cuh"
#include "fusions/compiler/runtime/position.h"

namespace nvfuser_bench::runtime {

inline float decode(float /*type*/, unsigned bits) { return bitsToFloat(bits); }
inline float decode(Half /*type*/, unsigned bits) { return halfToFloat(bits); }
inline float decode(BFloat16 /*type*/, unsigned bits) { return bitsToFloat(bits << 16); }
inline float decode(Bool /*type*/, unsigned bits) { return (bits & 0xff) != 0 ? 1.0f : 0.0f; }

inline unsigned encode(float /*type*/, float x) { return floatToBits(x); }
inline unsigned encode(Half /*type*/, float x) { return floatToHalf(x); }
inline unsigned encode(BFloat16 /*type*/, float x) { return floatToBFloat16(x); }
inline unsigned encode(Bool /*type*/, float x) { return x != 0 ? 1 : 0; }

template <class T>
float roundTo(float x) {
  return decode(T{}, encode(T{}, x));
}

// The word that holds x[0] and the values after it.
template <class T>
unsigned encodeWord(T type, const float* x, int count) {
  unsigned word = 0;
#pragma unroll
  for (int i = 0; i < count; ++i) {
    word |= encode(type, x[i]) << (8 * sizeof(T) * i);
  }
  return word;
}

inline unsigned encodeWord(Half type, const float* x, int count) {
  return count == 2 ? floatsToHalves(x[0], x[1]) : encode(type, x[0]);
}

inline unsigned encodeWord(BFloat16 type, const float* x, int count) {
  return count == 2 ? floatsToBFloat16s(x[0], x[1]) : encode(type, x[0]);
}

template <class T, int kLanes>
struct Packet {
  static constexpr int kSize = sizeof(T);
  static constexpr int kPerWord = smaller(4 / kSize, kLanes);
  static constexpr int kWords = kLanes / kPerWord;
  static constexpr int kAccessBytes = smaller(16, kLanes* kSize);
  static constexpr int kAccesses = kLanes * kSize / kAccessBytes;

  unsigned word[kWords];

  unsigned bits(int lane) const { return word[lane / kPerWord] >> shift(lane); }
  float operator[](int lane) const { return decode(T{}, bits(lane)); }

  void set(const float* lanes) {
#pragma unroll
    for (int i = 0; i < kWords; ++i) {
      word[i] = encodeWord(T{}, lanes + i * kPerWord, kPerWord);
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
      unsigned element = 0;
      loadGlobal<kSize>(&element, from + lane * stride);
      unsigned& packed = word[lane / kPerWord];
      packed = lane % kPerWord == 0 ? element : packed | element << shift(lane);
    }
  }

  void scatter(T* to, Size stride) const {
#pragma unroll
    for (int lane = 0; lane < kLanes; ++lane) {
      const unsigned element = bits(lane);
      storeGlobal<kSize>(to + lane * stride, &element);
    }
  }

 private:
  static int shift(int lane) { return 8 * kSize * (lane % kPerWord); }
};

}  // namespace nvfuser_bench::runtime
