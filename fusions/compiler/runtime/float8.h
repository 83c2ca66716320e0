// Converts between float and the two 8-bit formats, with PyTorch's results: a value that is too
// large becomes NaN in e4m3, which has no infinity, and an infinity in e5m2. `Words` and `Floats`
// are a CUDA thread's unsigned and float, or a CPU's vectors of them.
#pragma once

#include "fusions/compiler/runtime/arguments.h"

namespace nvfuser_bench::runtime {

constexpr bool hasInfinity(Float8E4M3 /*type*/) { return false; }
constexpr bool hasInfinity(Float8E5M2 /*type*/) { return true; }

template <class T>
struct Float8 {
  static constexpr bool kHasInfinity = hasInfinity(T{});
  static constexpr unsigned kFractionBits = kHasInfinity ? 2 : 3;
  static constexpr unsigned kDroppedBits = 23 - kFractionBits;
  static constexpr unsigned kRebias = (127U - (kHasInfinity ? 15 : 7)) << 23;
  static constexpr unsigned kNotANumber = 0x7f;
  static constexpr unsigned kOverflow = kHasInfinity ? 0x7c : kNotANumber;
  static constexpr unsigned kFloatInfinity = 0x7f800000;
  // The last place of this float is the least subnormal number of T. Adding it to a small value
  // rounds that, and leaves its code in the low bits.
  static constexpr float kRounder = kHasInfinity ? 0x1p7f : 0x1p14f;
  static constexpr unsigned kRounderBits = kRebias + ((kDroppedBits + 1) << 23);

  template <class Words, class Floats>
  static Words encode(Floats x) {
    const Words bits = __builtin_bit_cast(Words, x);
    const Words size = bits & 0x7fffffff;
    const Words small =
        __builtin_bit_cast(Words, __builtin_bit_cast(Floats, size) + kRounder) - kRounderBits;
    const Words halfToEven = ((size >> kDroppedBits) & 1) + ((1U << (kDroppedBits - 1)) - 1);
    const Words normal = (size - kRebias + halfToEven) >> kDroppedBits;
    Words code = size < kRebias + (1 << 23) ? small : normal < kOverflow ? normal : kOverflow;
    if constexpr (kHasInfinity) {
      code = size > kFloatInfinity ? kNotANumber : code;
    }
    return code | ((bits >> 24) & 0x80);
  }

  template <class Floats, class Words>
  static Floats decode(Words byte) {
    const Words code = byte & 0x7f;
    const Words small =
        __builtin_bit_cast(Words, __builtin_bit_cast(Floats, code + kRounderBits) - kRounder);
    const Words shifted = code << kDroppedBits;
    const Words normal = code < kOverflow ? shifted + kRebias : shifted | kFloatInfinity;
    const Words size = code < (1U << kFractionBits) ? small : normal;
    return __builtin_bit_cast(Floats, size | ((byte & 0x80) << 24));
  }
};

}  // namespace nvfuser_bench::runtime
