// One hardware vector in the compiler's own vector extension, with shortcuts for AVX2.
#pragma once

#if defined(__AVX2__) && defined(__F16C__) && defined(__FMA__)
#include <immintrin.h>
#define NVFUSER_AVX2 1
#else
#define NVFUSER_AVX2 0
#endif

#include "fusions/compiler/codegen/runtime/arguments.h"

namespace nvfuser_bench::runtime::native {

constexpr int kWidth = NVFUSER_AVX2 ? 8 : 4;
using Floats = float __attribute__((vector_size(4 * kWidth)));
using Ints = int __attribute__((vector_size(4 * kWidth)));
using Words = unsigned __attribute__((vector_size(4 * kWidth)));
using Longs = unsigned long long __attribute__((vector_size(4 * kWidth)));
using Shorts = unsigned short __attribute__((vector_size(2 * kWidth)));
using Bytes = unsigned char __attribute__((vector_size(kWidth)));

inline Words extend(Bytes bits) { return __builtin_convertvector(bits, Words); }
inline Bytes toBytes(Words bits) { return __builtin_convertvector(bits, Bytes); }
// Both give `b` if either is NaN.
inline Floats larger(Floats a, Floats b) { return a > b ? a : b; }
inline Floats lesser(Floats a, Floats b) { return a < b ? a : b; }
inline Floats roughInverse(Floats x) { return 1.0f / x; }

// Lanes count through `a` and then `b`.
inline Floats pick(Floats a, Floats b, Ints lanes) {
#ifdef __clang__
  Floats picked;
  for (int lane = 0; lane < kWidth; ++lane) {
    picked[lane] = lanes[lane] < kWidth ? a[lanes[lane]] : b[lanes[lane] - kWidth];
  }
  return picked;
#else
  return __builtin_shuffle(a, b, lanes);
#endif
}

template <class Vector>
void stream(void* to, Vector low, Vector high) {
  __builtin_memcpy(to, &low, sizeof(Vector));
  __builtin_memcpy(static_cast<char*>(to) + sizeof(Vector), &high, sizeof(Vector));
}

#if NVFUSER_AVX2

inline Floats fromHalf(Shorts bits) { return _mm256_cvtph_ps((__m128i)bits); }
inline Shorts toHalf(Floats x) { return (Shorts)_mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT); }
inline Words extend(Shorts bits) { return (Words)_mm256_cvtepu16_epi32((__m128i)bits); }
inline Shorts toShorts(Words bits) {
  return (Shorts)_mm_packus_epi32(_mm256_castsi256_si128((__m256i)bits),
                                  _mm256_extracti128_si256((__m256i)bits, 1));
}
inline Floats multiplyAdd(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }
// The 64-bit products of the even lanes.
inline Words multiplyEven(Words a, Words b) {
  return (Words)_mm256_mul_epu32((__m256i)a, (__m256i)b);
}
inline Words reverseFours(Words x) { return (Words)_mm256_shuffle_epi32((__m256i)x, 0x1b); }
inline Floats floor(Floats x) { return _mm256_floor_ps(x); }
inline Floats sqrt(Floats x) { return _mm256_sqrt_ps(x); }
inline void stream(void* to, Floats low, Floats high) {
  _mm256_stream_ps(static_cast<float*>(to), low);
  _mm256_stream_ps(static_cast<float*>(to) + kWidth, high);
}
inline void stream(void* to, Shorts low, Shorts high) {
  _mm256_stream_si256(static_cast<__m256i*>(to), _mm256_set_m128i((__m128i)high, (__m128i)low));
}
inline void finishStreaming() { _mm_sfence(); }

#else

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

// For magnitudes below 2^22.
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

#endif

inline Words extendHigh(Shorts bits) { return extend(bits) << 16; }

// At these ends, a power of two is 0 or infinite.
inline Floats boundedPower(Floats x) { return larger(Floats{} - 127, lesser(Floats{} + 128, x)); }
inline Floats fractionOf(Floats x) { return boundedPower(x) - floor(boundedPower(x)); }

inline Floats timesTwoToFloorOf(Floats x, Floats power) {
  return x * (Floats)((Words)(floor(boundedPower(power)) + (0x1p23f + 127)) << 23);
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

// Leaves the combination of all lanes in every lane.
template <class Combine>
Floats acrossLanes(Floats x, Combine combine) {
#pragma GCC unroll 3
  for (int distance = kWidth / 2; distance > 0; distance /= 2) {
    Floats partner;
#pragma GCC unroll 8
    for (int lane = 0; lane < kWidth; ++lane) {
      partner[lane] = x[lane ^ distance];
    }
    x = combine(x, partner);
  }
  return x;
}

}  // namespace nvfuser_bench::runtime::native
