// How each storage type converts to and from a float. A type narrower than `bits` is in its low
// end.
#pragma once

#include "fusions/compiler/cuda/runtime/value.cuh"
#include "fusions/compiler/runtime/float8.h"

namespace nvfuser_bench::runtime {

inline float decode(float /*type*/, unsigned bits) { return bitsToFloat(bits); }
inline float decode(Half /*type*/, unsigned bits) { return halfToFloat(bits); }
inline float decode(BFloat16 /*type*/, unsigned bits) { return bitsToFloat(bits << 16); }
inline float decode(Bool /*type*/, unsigned bits) { return (bits & 0xff) != 0 ? 1.0f : 0.0f; }
inline float decode(Int32 /*type*/, int bits) { return static_cast<float>(bits); }
inline float decode(Int64 /*type*/, Size bits) { return static_cast<float>(bits); }
inline float decode(Float8E4M3 /*type*/, unsigned bits) {
  return Float8<Float8E4M3>::decode<float>(bits);
}
inline float decode(Float8E5M2 /*type*/, unsigned bits) {
  return Float8<Float8E5M2>::decode<float>(bits);
}

template <class Integer, int kPlace>
float decode(Digit<Integer, kPlace> /*type*/, Size bits) {
  const Size whole = sizeof(Integer) == 4 ? static_cast<int>(bits) : bits;
  return static_cast<float>(static_cast<int>(digitOf(whole, kPlace)));
}

inline unsigned encode(float /*type*/, float x) { return floatToBits(x); }
inline unsigned encode(Half /*type*/, float x) { return floatToHalf(x); }
inline unsigned encode(BFloat16 /*type*/, float x) { return floatToBFloat16(x); }
inline unsigned encode(Bool /*type*/, float x) { return x != 0 ? 1 : 0; }
inline unsigned encode(Float8E4M3 /*type*/, float x) {
  return Float8<Float8E4M3>::encode<unsigned>(x);
}
inline unsigned encode(Float8E5M2 /*type*/, float x) {
  return Float8<Float8E5M2>::encode<unsigned>(x);
}

// A float that is out of range or NaN becomes the least integer, which is no valid index.
inline int encode(Int32 /*type*/, float x) {
  return static_cast<int>(fabsf(x) < 0x1p31f ? x : -0x1p31f);
}
inline Size encode(Int64 /*type*/, float x) {
  return static_cast<Size>(fabsf(x) < 0x1p63f ? x : -0x1p63f);
}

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

}  // namespace nvfuser_bench::runtime
