// How each storage type converts to and from one hardware vector of floats.
#pragma once

#include "fusions/compiler/cpu/runtime/value.h"
#include "fusions/compiler/runtime/float8.h"

namespace nvfuser_bench::runtime {

template <class T>
struct Encoding;

template <>
struct Encoding<float> {
  using Vector = Floats;
  using Scalar = float;
  static Floats decode(Vector bits) { return bits; }
  static Vector encode(Floats x) { return x; }
};

template <>
struct Encoding<Half> {
  using Vector = native::Shorts;
  using Scalar = unsigned short;
  static Floats decode(Vector bits) { return native::fromHalf(bits); }
  static Vector encode(Floats x) { return native::toHalf(x); }
};

template <>
struct Encoding<BFloat16> {
  using Vector = native::Shorts;
  using Scalar = unsigned short;
  static Floats decode(Vector bits) { return (Floats)native::extendHigh(bits); }
  static Vector encode(Floats x) {
#if defined(__AVX512BF16__) && defined(__AVX512VL__) && defined(__AVX512DQ__)
    return (Vector)_mm512_cvtneps_pbh(x);
#else
    const auto bits = (native::Words)x;
    const native::Words nearestEven = bits + 0x7fff + ((bits >> 16) & 1);
    const auto onesIfNan = (native::Words)(x != x);  // NOLINT(misc-redundant-expression)
    return native::toShorts((nearestEven | onesIfNan) >> 16);
#endif
  }
};

template <>
struct Encoding<Bool> {
  using Vector = native::Bytes;
  using Scalar = unsigned char;
  static Floats decode(Vector bits) {
    return native::extend(bits) != 0 ? splatFloats(1) : Floats{};
  }
  static Vector encode(Floats x) { return native::toBytes((native::Words)(x != 0) & 1); }
};

template <class T>
struct Float8Encoding {
  using Vector = native::Bytes;
  using Scalar = unsigned char;
  static Floats decode(Vector bits) {
    return Float8<T>::template decode<Floats>(native::extend(bits));
  }
  static Vector encode(Floats x) {
    return native::toBytes(Float8<T>::template encode<native::Words>(x));
  }
};

template <>
struct Encoding<Float8E4M3> : Float8Encoding<Float8E4M3> {};
template <>
struct Encoding<Float8E5M2> : Float8Encoding<Float8E5M2> {};

using WideInts = long long __attribute__((vector_size(2 * sizeof(Floats))));

// A float that is out of range or NaN becomes the least integer, which is no valid index.
template <class Integer, class Integers>
struct IntegerEncoding {
  using Vector = Integers;
  using Scalar = Integer;
  static constexpr float kEnd = sizeof(Integer) == 4 ? 0x1p31f : 0x1p63f;

  static Floats decode(const Vector& bits) { return __builtin_convertvector(bits, Floats); }
  static Vector encode(Floats x) {
    return __builtin_convertvector((x > -kEnd) & (x < kEnd) ? x : splatFloats(-kEnd), Vector);
  }
};

template <>
struct Encoding<Int32> : IntegerEncoding<int, native::Ints> {};
template <>
struct Encoding<Int64> : IntegerEncoding<long long, WideInts> {};

template <class Integer, int kPlace>
struct Encoding<Digit<Integer, kPlace>> : Encoding<Integer> {
  static Floats decode(const typename Encoding<Integer>::Vector& bits) {
    const WideInts digits = digitOf(__builtin_convertvector(bits, WideInts), kPlace);
    return __builtin_convertvector(__builtin_convertvector(digits, native::Ints), Floats);
  }
};

// Integers have no masked or streaming accesses, since they are seldom the bulk of a kernel's data.
template <class T>
constexpr bool kIsInteger = requires {
  Encoding<T>::kEnd;
};

}  // namespace nvfuser_bench::runtime
