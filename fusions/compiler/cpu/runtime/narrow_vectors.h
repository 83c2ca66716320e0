// What AVX2 and the portable vectors share, in the compiler's own vector extension.
#pragma once

#include "fusions/compiler/runtime/arguments.h"

namespace nvfuser_bench::runtime::native {

#ifdef NVFUSER_AVX2
constexpr int kWidth = 8;
#else
constexpr int kWidth = 4;
#endif
using Floats = float __attribute__((vector_size(4 * kWidth)));
using Ints = int __attribute__((vector_size(4 * kWidth)));
using Words = unsigned __attribute__((vector_size(4 * kWidth)));
using Longs = unsigned long long __attribute__((vector_size(4 * kWidth)));
using Shorts = unsigned short __attribute__((vector_size(2 * kWidth)));
using Bytes = unsigned char __attribute__((vector_size(kWidth)));

// native_avx2.h and native_portable.h each define these.
inline Words extend(Shorts bits);
inline Floats floor(Floats x);
// Both give `b` if either is NaN.
inline Floats larger(Floats a, Floats b);
inline Floats lesser(Floats a, Floats b);

inline Floats roughInverse(Floats x) { return 1.0f / x; }

// Lane i of the result is lane lanes[i] of `a` followed by `b`.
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

inline Words extendHigh(Shorts bits) { return extend(bits) << 16; }

// Clamps an exponent to [-127, 128], whose ends give the bit patterns of 0 and of infinity.
inline Floats boundedPower(Floats x) { return larger(Floats{} - 127, lesser(Floats{} + 128, x)); }
inline Floats fractionOf(Floats x) { return boundedPower(x) - floor(boundedPower(x)); }

// Adding 2^23 moves the biased exponent into the low bits, from where a shift puts it in place.
inline Floats timesTwoToFloorOf(Floats x, Floats power) {
  return x * (Floats)((Words)(floor(boundedPower(power)) + (0x1p23f + 127)) << 23);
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
