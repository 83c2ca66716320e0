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

#ifndef NVFUSER_AVX512

// normalCdf and geluSlope have an absolute error of 1e-6. Each approximates its tail as a quotient
// with a polynomial to the power 16, which takes fewer operations than an exponential.

inline Value toTheSixteenth(Value x) {
  x = x * x;
  x = x * x;
  x = x * x;
  return x * x;
}

// Both functions have f(x) = 1 - f(-x). `tail` is the value at -|x|.
inline Value reflected(Value x, Value tail) {
  return map([](Floats sign, Floats t) { return sign > 0 ? 1 - t : t; }, x, tail);
}

inline Value normalCdf(Value x) {
  const Value base = polynomial(abs(x), 5.38082456e-6f, 4.89041137e-5f, 3.79735692e-5f,
                                0.00327765515f, 0.0211409947f, 0.0498673483f, 1.0f);
  return reflected(x, splat(0.5f) / toTheSixteenth(base));
}

inline Value geluSlope(Value x) {
  const Value a = map(native::lesser, splat(20), abs(x));
  const Value base =
      polynomial(a, 0.000656489758f, -0.00053198245f, 0.0304247199f, 0.0322851134f, 1.0f);
  const Value top =
      polynomial(a, 0.0221019288f, -0.0966285303f, -0.106805953f, -0.539559494f, 0.5f);
  return reflected(x, top / toTheSixteenth(base));
}

#endif

}  // namespace nvfuser_bench::runtime
