// Operations on one hardware vector, for AVX-512.
#pragma once

#include <immintrin.h>

#include "fusions/compiler/runtime/arguments.h"

#define NVFUSER_AVX512

namespace nvfuser_bench::runtime::native {

constexpr int kWidth = 16;
using Floats = float __attribute__((vector_size(64)));
using Ints = int __attribute__((vector_size(64)));
using Words = unsigned __attribute__((vector_size(64)));
using Longs = unsigned long long __attribute__((vector_size(64)));
using Shorts = unsigned short __attribute__((vector_size(32)));
using Bytes = unsigned char __attribute__((vector_size(16)));

inline Floats fromHalf(Shorts bits) { return _mm512_cvtph_ps((__m256i)bits); }
inline Shorts toHalf(Floats x) { return (Shorts)_mm512_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT); }
inline Words extend(Shorts bits) { return (Words)_mm512_cvtepu16_epi32((__m256i)bits); }
inline Words extend(Bytes bits) { return (Words)_mm512_cvtepu8_epi32((__m128i)bits); }
// Moves each element into the upper half of a word, which widens bf16 to float in one instruction.
inline Words extendHigh(Shorts bits) {
  const Words from = Words{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} << 16;
  return (Words)_mm512_maskz_permutexvar_epi16(0xaaaaaaaa, (__m512i)from,
                                               _mm512_castsi256_si512((__m256i)bits));
}
inline Shorts toShorts(Words bits) { return (Shorts)_mm512_cvtepi32_epi16((__m512i)bits); }
inline Bytes toBytes(Words bits) { return (Bytes)_mm512_cvtepi32_epi8((__m512i)bits); }

inline Floats sqrt(Floats x) { return _mm512_sqrt_ps(x); }
inline Floats multiplyAdd(Floats a, Floats b, Floats c) { return _mm512_fmadd_ps(a, b, c); }
// Both give `b` if either is NaN.
inline Floats larger(Floats a, Floats b) { return _mm512_max_ps(a, b); }
inline Floats lesser(Floats a, Floats b) { return _mm512_min_ps(a, b); }
inline bool anyGreater(Floats a, Floats b) { return _mm512_cmp_ps_mask(a, b, _CMP_GT_OQ) != 0; }
// x - floor(x), and 0 for an infinity.
inline Floats fractionOf(Floats x) { return _mm512_reduce_ps(x, _MM_FROUND_TO_NEG_INF); }
inline Ints nearestInts(Floats x) { return (Ints)_mm512_cvtps_epi32(x); }
inline Floats distanceFromNearest(Floats x) {
  return _mm512_reduce_ps(x, _MM_FROUND_CUR_DIRECTION);
}
inline Floats lookUp(const float (&table)[2 * kWidth], Ints index) {
  return _mm512_permutex2var_ps(_mm512_loadu_ps(table), (__m512i)index,
                                _mm512_loadu_ps(table + kWidth));
}
// x * 2^floor(power), or 0 for a power below -126.
inline Floats timesTwoToFloorOf(Floats x, Floats power) {
  return _mm512_maskz_scalef_ps(_mm512_cmp_ps_mask(power, _mm512_set1_ps(-126), _CMP_NLT_UQ), x,
                                power);
}
// The 64-bit products of the even lanes.
inline Words multiplyEven(Words a, Words b) {
  return (Words)_mm512_mul_epu32((__m512i)a, (__m512i)b);
}
inline Words reverseFours(Words x) {
  return (Words)_mm512_shuffle_epi32((__m512i)x, _MM_PERM_ABCD);
}
// Lane i of the result is lane lanes[i] of `a` followed by `b`.
inline Floats pick(Floats a, Floats b, Ints lanes) {
  return _mm512_permutex2var_ps(a, (__m512i)lanes, b);
}

// A quad is four neighbouring lanes. This loads each from `stride` floats after the last.
inline Floats loadQuads(const float* from, Size stride) {
  __m512 all = _mm512_castps128_ps512(_mm_loadu_ps(from));
  all = _mm512_insertf32x4(all, _mm_loadu_ps(from + stride), 1);
  all = _mm512_insertf32x4(all, _mm_loadu_ps(from + 2 * stride), 2);
  return _mm512_insertf32x4(all, _mm_loadu_ps(from + 3 * stride), 3);
}
template <int kQuad>
void storeQuad(float* to, Floats x) {
  _mm_storeu_ps(to, _mm512_extractf32x4_ps(x, kQuad));
}

// Only AMD's processors, which SSE4A identifies, use vdpbf16ps. On Intel's it is slower than two
// multiply-adds.
#if defined(__AVX512BF16__) && defined(__SSE4A__)
#define NVFUSER_MULTIPLIES_PAIRS
// Each lane of `a` and `b` holds two bf16 values.
inline Floats multiplyAddPairs(Floats a, Floats b, Floats c) {
  return _mm512_dpbf16_ps(c, (__m512bh)a, (__m512bh)b);
}
inline Floats pairNeighbours(Floats low, Floats high) {
  return (Floats)_mm512_cvtne2ps_pbh(high, low);
}
inline Floats pairLanes(Floats first, Floats second) {
  const Words lane{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return (Floats)_mm512_permutexvar_epi16((__m512i)(lane | (lane + kWidth) << 16),
                                          (__m512i)pairNeighbours(first, second));
}
// pairLanes() for values that are exact in bf16, which need no rounding.
inline Floats pairExactLanes(Floats first, Floats second) {
  return (Floats)((Words)first >> 16 | (Words)second);
}
#endif

inline Floats roughInverse(Floats x) { return _mm512_rcp14_ps(x); }

// `count` may lie outside [0, kWidth].
inline __mmask16 firstLanes(int count) {
  return count <= 0 ? 0 : count >= kWidth ? 0xffff : (1U << count) - 1;
}

inline void loadFirst(Floats& to, const void* from, int count) {
  to = _mm512_maskz_loadu_ps(firstLanes(count), from);
}
inline void loadFirst(Shorts& to, const void* from, int count) {
  to = (Shorts)_mm256_maskz_loadu_epi16(firstLanes(count), from);
}
inline void loadFirst(Bytes& to, const void* from, int count) {
  to = (Bytes)_mm_maskz_loadu_epi8(firstLanes(count), from);
}

inline void storeFirst(void* to, Floats x, int count) {
  _mm512_mask_storeu_ps(to, firstLanes(count), x);
}
inline void storeFirst(void* to, Shorts x, int count) {
  _mm256_mask_storeu_epi16(to, firstLanes(count), (__m256i)x);
}
inline void storeFirst(void* to, Bytes x, int count) {
  _mm_mask_storeu_epi8(to, firstLanes(count), (__m128i)x);
}

// What line_writer.h needs.
using Line = Floats;
using LineShift = Ints;

inline void storeBytes(void* to, Floats x, int first, int end) {
  _mm512_mask_storeu_epi8(to, (~0ULL << first) & (~0ULL >> (64 - end)), (__m512i)x);
}

inline Floats joined(Shorts low, Shorts high) {
  return (Floats)_mm512_inserti64x4(_mm512_castsi256_si512((__m256i)low), (__m256i)high, 1);
}

// The indices first, first + 1, ..., each as wide as T, for pickElements().
template <class T>
Ints countingFrom(int first) {
  const Ints lane{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return sizeof(T) == sizeof(float) ? lane + first : lane * 0x20002 + 0x10000 + first * 0x10001;
}

template <class T>
Floats pickElements(Floats a, Floats b, Ints elements) {
  return sizeof(T) == sizeof(float)
             ? pick(a, b, elements)
             : (Floats)_mm512_permutex2var_epi16((__m512i)a, (__m512i)elements, (__m512i)b);
}

inline void stream(void* to, Floats x) { _mm512_stream_ps(static_cast<float*>(to), x); }
inline void stream(void* to, Floats low, Floats high) {
  stream(to, low);
  stream(static_cast<float*>(to) + kWidth, high);
}
inline void stream(void* to, Shorts low, Shorts high) { stream(to, joined(low, high)); }
inline void stream(void* to, Bytes low, Bytes high) {
  _mm256_stream_si256(static_cast<__m256i*>(to), _mm256_set_m128i((__m128i)high, (__m128i)low));
}
inline void finishStreaming() { _mm_sfence(); }

// Leaves the combination of all lanes in every lane.
template <class Combine>
Floats acrossLanes(Floats x, Combine combine) {
  x = combine(x, _mm512_shuffle_f32x4(x, x, _MM_SHUFFLE(1, 0, 3, 2)));
  x = combine(x, _mm512_shuffle_f32x4(x, x, _MM_SHUFFLE(2, 3, 0, 1)));
  x = combine(x, _mm512_permute_ps(x, _MM_SHUFFLE(1, 0, 3, 2)));
  return combine(x, _mm512_permute_ps(x, _MM_SHUFFLE(2, 3, 0, 1)));
}

}  // namespace nvfuser_bench::runtime::native
