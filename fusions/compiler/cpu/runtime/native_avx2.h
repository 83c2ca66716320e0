// Operations on one hardware vector, for AVX2.
#pragma once

#include <immintrin.h>

#define NVFUSER_AVX2

#include "fusions/compiler/cpu/runtime/narrow_vectors.h"

namespace nvfuser_bench::runtime::native {

inline Words extend(Bytes bits) {
  return (Words)_mm256_cvtepu8_epi32(_mm_cvtsi64_si128((long long)bits));
}
inline Floats larger(Floats a, Floats b) { return _mm256_max_ps(a, b); }
inline Floats lesser(Floats a, Floats b) { return _mm256_min_ps(a, b); }
inline bool anyGreater(Floats a, Floats b) { return _mm256_movemask_ps((Floats)(a > b)) != 0; }
inline Floats fromHalf(Shorts bits) { return _mm256_cvtph_ps((__m128i)bits); }
inline Shorts toHalf(Floats x) { return (Shorts)_mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT); }
inline Words extend(Shorts bits) { return (Words)_mm256_cvtepu16_epi32((__m128i)bits); }
inline Shorts toShorts(Words bits) {
  return (Shorts)_mm_packus_epi32(_mm256_castsi256_si128((__m256i)bits),
                                  _mm256_extracti128_si256((__m256i)bits, 1));
}
inline Bytes toBytes(Words bits) {
  const auto shorts = (__m128i)toShorts(bits);
  return (Bytes)_mm_cvtsi128_si64(_mm_packus_epi16(shorts, shorts));
}
inline Floats multiplyAdd(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }
// The 64-bit products of the even lanes.
inline Words multiplyEven(Words a, Words b) {
  return (Words)_mm256_mul_epu32((__m256i)a, (__m256i)b);
}
inline Words reverseFours(Words x) { return (Words)_mm256_shuffle_epi32((__m256i)x, 0x1b); }
// A quad is four neighbouring lanes. This loads each from `stride` floats after the last.
inline Floats loadQuads(const float* from, Size stride) {
  return _mm256_loadu2_m128(from + stride, from);
}
template <int kQuad>
void storeQuad(float* to, Floats x) {
  _mm_storeu_ps(to, _mm256_extractf128_ps(x, kQuad));
}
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

// Masks for partial loads and stores. `count` may lie outside [0, kWidth]. AVX2 masks only 32-bit
// lanes, so 16-bit elements go in pairs. A memcpy of varying length would be a call, which spills
// every vector register.
inline __m256i firstLanes(int count) { return (__m256i)(Ints{0, 1, 2, 3, 4, 5, 6, 7} < count); }
inline __m128i firstPairs(int count) { return _mm256_castsi256_si128(firstLanes(count >> 1)); }
inline bool splitsAPair(int count) { return count > 0 && count < kWidth && count % 2 == 1; }

inline void loadFirst(Floats& to, const void* from, int count) {
  to = _mm256_maskload_ps(static_cast<const float*>(from), firstLanes(count));
}
inline void loadFirst(Shorts& to, const void* from, int count) {
  to = (Shorts)_mm_maskload_epi32(static_cast<const int*>(from), firstPairs(count));
  if (splitsAPair(count)) {
    unsigned short last = 0;
    __builtin_memcpy(&last, static_cast<const char*>(from) + 2 * (count - 1), sizeof(last));
    const Shorts lane{1, 2, 3, 4, 5, 6, 7, 8};
    to |= (Shorts)(lane == static_cast<unsigned short>(count)) & last;
  }
}
inline void loadFirst(Bytes& to, const void* from, int count) {
  unsigned long long bits = 0;
  for (int lane = count < kWidth ? count : kWidth; lane-- > 0;) {
    bits = bits << 8 | static_cast<const unsigned char*>(from)[lane];
  }
  to = (Bytes)bits;
}

inline void storeFirst(void* to, Floats x, int count) {
  if (count > 0) {
    _mm256_maskstore_ps(static_cast<float*>(to), firstLanes(count), x);
  }
}
inline void storeFirst(void* to, Shorts x, int count) {
  if (count > 1) {
    _mm_maskstore_epi32(static_cast<int*>(to), firstPairs(count), (__m128i)x);
  }
  if (splitsAPair(count)) {
    const unsigned short last = x[count - 1];
    __builtin_memcpy(static_cast<char*>(to) + 2 * (count - 1), &last, sizeof(last));
  }
}
inline void storeFirst(void* to, Bytes x, int count) {
  auto bits = (unsigned long long)x;
  for (int lane = 0; lane < count && lane < kWidth; ++lane, bits >>= 8) {
    static_cast<unsigned char*>(to)[lane] = bits;
  }
}

// What line_writer.h needs, for floats.
struct Line {
  Floats low;
  Floats high;
};
using LineShift = int;

inline Line joined(Floats low, Floats high) { return {low, high}; }
inline void stream(void* to, Line x) { stream(to, x.low, x.high); }

inline void storeBytes(void* to, Line x, int first, int end) {
  const auto store = [&](int start, Floats half) {
    const __m256i lanes =
        _mm256_andnot_si256(firstLanes(first / 4 - start), firstLanes(end / 4 - start));
    _mm256_maskstore_ps(static_cast<float*>(to) + start, lanes, half);
  };
  store(0, x.low);
  store(kWidth, x.high);
}

template <class T>
LineShift countingFrom(int first) {
  return first;
}

// The elements of `a` from `first` on, and then those of `b`.
template <class T>
Line pickElements(Line a, Line b, LineShift first) {
  const bool startsHigh = first > kWidth;
  const Ints lanes = Ints{0, 1, 2, 3, 4, 5, 6, 7} + (startsHigh ? first - kWidth : first);
  const auto turned = [&](Floats x) -> Floats {
    return _mm256_permutevar8x32_ps(x, (__m256i)lanes);
  };
  const Floats before = turned(startsHigh ? a.high : a.low);
  const Floats middle = turned(startsHigh ? b.low : a.high);
  const Floats after = turned(startsHigh ? b.high : b.low);
  return {lanes < kWidth ? before : middle, lanes < kWidth ? middle : after};
}

}  // namespace nvfuser_bench::runtime::native
