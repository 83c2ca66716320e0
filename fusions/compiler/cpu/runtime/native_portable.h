// Operations on one hardware vector, for processors with neither AVX2 nor AVX-512.
#pragma once

#include "fusions/compiler/cpu/runtime/narrow_vectors.h"

namespace nvfuser_bench::runtime::native {

inline Words extend(Bytes bits) { return __builtin_convertvector(bits, Words); }
inline Bytes toBytes(Words bits) { return __builtin_convertvector(bits, Bytes); }
inline Floats larger(Floats a, Floats b) { return a > b ? a : b; }
inline Floats lesser(Floats a, Floats b) { return a < b ? a : b; }
inline bool anyGreater(Floats a, Floats b) {
  const auto lanes = (Longs)(a > b);
  return (lanes[0] | lanes[1]) != 0;
}

#if defined(__aarch64__) || defined(__clang__)
using Float16 = __fp16;
#else
using Float16 = _Float16;
#endif

inline Floats fromHalf(Shorts bits) {
  Float16 halves[kWidth];
  __builtin_memcpy(halves, &bits, sizeof(bits));
  return Floats{halves[0], halves[1], halves[2], halves[3]};
}

inline Shorts toHalf(Floats x) {
  const Float16 halves[kWidth] = {Float16(x[0]), Float16(x[1]), Float16(x[2]), Float16(x[3])};
  return __builtin_bit_cast(Shorts, halves);
}

inline Words extend(Shorts bits) { return __builtin_convertvector(bits, Words); }
inline Shorts toShorts(Words bits) { return __builtin_convertvector(bits, Shorts); }

inline Floats sqrt(Floats x) {
  for (int lane = 0; lane < kWidth; ++lane) {
    x[lane] = __builtin_sqrtf(x[lane]);
  }
  return x;
}

// Adding and subtracting 1.5 * 2^23 rounds to a whole number. It is right for magnitudes below
// 2^22.
inline Floats floor(Floats x) {
  const Floats nearest = x + 0x1.8p23f - 0x1.8p23f;
  return nearest > x ? nearest - 1 : nearest;
}

inline Floats multiplyAdd(Floats a, Floats b, Floats c) { return a * b + c; }
inline Words multiplyEven(Words a, Words b) {
  return (Words)(((Longs)a & 0xffffffff) * ((Longs)b & 0xffffffff));
}
inline Words reverseFours(Words x) { return Words{x[3], x[2], x[1], x[0]}; }
inline void finishStreaming() {}

// A quad is four neighbouring lanes, and so a whole vector.
inline Floats loadQuads(const float* from, Size /*stride*/) {
  return Floats{from[0], from[1], from[2], from[3]};
}
template <int kQuad>
void storeQuad(float* to, Floats x) {
  __builtin_memcpy(to, &x, sizeof(x));
}

// `count` may lie outside [0, kWidth].
template <class Vector>
void loadFirst(Vector& to, const void* from, int count) {
  to = Vector{};
  if (count > 0) {
    __builtin_memcpy(&to, from, sizeof(to[0]) * (count < kWidth ? count : kWidth));
  }
}

template <class Vector>
void storeFirst(void* to, Vector x, int count) {
  if (count > 0) {
    __builtin_memcpy(to, &x, sizeof(x[0]) * (count < kWidth ? count : kWidth));
  }
}

}  // namespace nvfuser_bench::runtime::native
