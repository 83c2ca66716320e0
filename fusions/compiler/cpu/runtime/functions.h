// Elementary functions, whose error is about that of rounding their operand to float. The
// polynomials are minimax fits. The most used functions work on a whole Value, so that its two
// vectors give the processor two independent chains of operations.
#pragma once

#include "fusions/compiler/cpu/runtime/value.h"
#ifdef NVFUSER_AVX512
#include "fusions/compiler/cpu/runtime/normal_tables.h"
#endif

namespace nvfuser_bench::runtime {

constexpr float kLn2 = 0.693147181f;

// The coefficients start with that of the highest power.
template <class... Rest>
Value polynomial(Value x, float highest, Rest... rest) {
  Value sum = splat(highest);
  ((sum = multiplyAdd(sum, x, splat(rest))), ...);
  return sum;
}

template <class... Coefficients>
Floats polynomial(Floats x, Coefficients... coefficients) {
  return polynomial(Value{x, x}, coefficients...).low;
}

inline Floats absFloats(Floats x) { return (Floats)((native::Words)x & 0x7fffffff); }
inline Value abs(Value x) { return map(absFloats, x); }

// Results below the least normal number become 0, since subnormals are slow.
inline Value exp(Value x) {
  const Value power = x * splat(1 / kLn2);
  const Value series = polynomial(map(native::fractionOf, power), 0.00186713267f, 0.00901702455f,
                                  0.0557999175f, 0.240164449f, 0.693151312f, 1.0f);
  return map(native::timesTwoToFloorOf, series, power);
}

inline Value exponential(Value x) { return exp(x); }  // its name on both back ends

inline Floats logFloats(Floats x) {
  constexpr unsigned kRootOfHalf = 0x3f3504f3;
  const auto tiny = x < 0x1p-126f;
  const native::Words bits = (native::Words)(tiny ? x * 0x1p23f : x) - kRootOfHalf;
  const Floats power = __builtin_convertvector(((native::Ints)bits >> 23) - (tiny & 23), Floats);
  const auto fraction = (Floats)((bits & 0x7fffff) + kRootOfHalf);
  const Floats s = (fraction - 1) / (fraction + 1);
  const Floats series = s * polynomial(s * s, 0.299269625f, 0.399747402f, 0.666668165f, 2.0f);
  const Floats finite = native::multiplyAdd(power, splatFloats(kLn2), series);
  const Floats notPositive = x == 0 ? splatFloats(-infinity()) : splatFloats(notANumber());
  return x > 0 ? (x < infinity() ? finite : x) : notPositive;
}

inline Floats tanhFloats(Floats x) {
  const Floats small =
      x * polynomial(x * x, 0.017256973f, -0.053052942f, 0.133259872f, -0.333331484f, 1.0f);
  return absFloats(x) < 0.5f ? small : 1 - 2 / (exp(Value{x + x, x + x}).low + 1);
}

inline Value log(Value x) { return map(logFloats, x); }
inline Value tanh(Value x) { return map(tanhFloats, x); }

using Doubles = double __attribute__((vector_size(2 * sizeof(Floats))));

// sin(x + pi / 2) if kIsCosine, and else sin(x). The nearest multiple of pi is subtracted in double
// precision, since x and that multiple cancel.
template <bool kIsCosine>
Floats sineFloats(Floats x) {
  constexpr double kPi = 3.141592653589793;
  constexpr double kShift = kIsCosine ? 0.5 : 0;
  constexpr float kLargestReduced = 0x1p20f;
  const Floats bounded = absFloats(x) <= kLargestReduced ? x : Floats{};
  const Doubles wide = __builtin_convertvector(bounded, Doubles);
  // Adding and subtracting 1.5 * 2^52 rounds to a whole number.
  const Doubles halfTurns = wide * (1 / kPi) + kShift + 0x1.8p52 - 0x1.8p52;
  const Floats rest = __builtin_convertvector(wide - (halfTurns - kShift) * kPi, Floats);
  // Up to pi / 2, the first term that this Taylor series omits is under 6e-8.
  const Floats series = rest * polynomial(rest * rest, -1 / 39916800.0f, 1 / 362880.0f,
                                          -1 / 5040.0f, 1 / 120.0f, -1 / 6.0f, 1.0f);
  const auto sign = (native::Words) __builtin_convertvector(halfTurns, native::Ints) << 31;
  // The series stops just short of 1 at a crest, but cos(0) must be exact.
  constexpr auto kCrest = static_cast<float>(kPi / 2 - 0x1p-12);
  const Floats sine = rest > kCrest ? splatFloats(1) : rest < -kCrest ? splatFloats(-1) : series;
  auto result = (Floats)((native::Words)sine ^ sign);
  // The C library takes the rare lanes that are too large for that, or not finite.
  if (native::acrossLanes(bounded == x ? Floats{} : splatFloats(1), native::larger)[0] != 0) {
    for (int lane = 0; lane < native::kWidth; ++lane) {
      if (bounded[lane] != x[lane]) {
        result[lane] = kIsCosine ? __builtin_cosf(x[lane]) : __builtin_sinf(x[lane]);
      }
    }
  }
  return result;
}

inline Value sin(Value x) { return map(sineFloats<false>, x); }
inline Value cos(Value x) { return map(sineFloats<true>, x); }

// Gives `magnitude`, which is |base| to the power `exponent`, the sign and the special cases of C's
// pow.
inline Floats signedPower(Floats base, Floats exponent, Floats magnitude) {
  const auto isLarge = absFloats(exponent) >= 0x1p24f;  // and so a whole, even number
  const auto whole =
      __builtin_convertvector(absFloats(exponent) < 0x1p24f ? exponent : Floats{}, native::Ints);
  const auto isWhole = isLarge | (__builtin_convertvector(whole, Floats) == exponent);
  const auto sign = (native::Words)base & (native::Words)isWhole & ((native::Words)whole << 31);
  const auto isOne = (exponent == 0) | (base == 1) | ((base == -1) & isWhole);
  const auto power = (Floats)((native::Words)(isOne ? splatFloats(1) : magnitude) | sign);
  return ((base < 0) & (base > -infinity()) & ~isWhole) ? splatFloats(notANumber()) : power;
}

inline Value pow(Value base, Value exponent) {
  return map(signedPower, base, exponent, exp(exponent * log(abs(base))));
}

// normalCdf and geluSlope both have f(x) = 1 - f(-x), so each approximates only its `tail`, the
// value at -|x|. The error is about 1e-6 at most, and down to x = -9 at most 2% of the tail.
inline Value reflected(Value x, Value tail) {
  return map([](Floats sign, Floats t) { return (native::Ints)sign < 0 ? t : 1 - t; }, x, tail);
}

#ifdef NVFUSER_AVX512

// These are templates, so that the compiler fills a table only for a kernel that uses it.

template <int kDensities = 0>
Value normalCdf(Value x) {
  static constexpr NormalTail<kDensities> kTail;
  return reflected(x, kTail(abs(x)));
}

template <int kDensities = 1>
Value geluSlope(Value x) {
  return normalCdf<kDensities>(x);
}

#else

// A quotient with a polynomial to the power 16 takes fewer operations than an exponential.
inline Value toTheSixteenth(Value x) {
  x = x * x;
  x = x * x;
  x = x * x;
  return x * x;
}

// A polynomial of degree 7 in |x|, taken in pairs of terms. Horner's rule would be one long chain
// of dependent operations. The odd powers' coefficients must be positive, or infinity gives NaN.
inline Value inPairs(Value x, const float (&coefficients)[8]) {
  const auto pair = [&](int i) { return polynomial(abs(x), coefficients[i], coefficients[i + 1]); };
  const Value square = x * x;
  const Value upper = multiplyAdd(pair(0), square, pair(2));
  return multiplyAdd(multiplyAdd(upper, square, pair(4)), square, pair(6));
}

inline Value normalCdf(Value x) {
  const Value rise = inPairs(x, {3.6564404e-7f, -4.73227433e-6f, 3.05822728e-5f, -1.89992754e-5f,
                                 0.000134021845f, 0.00320896616f, 0.0211629019f, 0.0498651319f});
  return reflected(x, splat(0.5f) / toTheSixteenth(multiplyAdd(rise, abs(x), splat(1.0f))));
}

inline Value geluSlope(Value x) {
  const Value base = inPairs(x, {1.95288406e-6f, -2.21676149e-5f, 0.000184311504f, -0.000357175931f,
                                 0.00263816009f, 0.0239960175f, 0.0102297875f, 1.0f});
  const Value bounded = map(native::lesser, splat(20), abs(x));
  return reflected(x,
                   polynomial(bounded, 0.0678202579f, -0.716065846f, 0.5f) / toTheSixteenth(base));
}

#endif

}  // namespace nvfuser_bench::runtime
