// The type that generated CUDA code computes with.
#pragma once

#include "fusions/compiler/cuda/runtime/intrinsics.cuh"
#include "fusions/compiler/runtime/arguments.h"

namespace nvfuser_bench::runtime {

using Value = float;

inline float infinity() { return bitsToFloat(0x7f800000); }
inline float notANumber() { return bitsToFloat(0x7fc00000); }
inline float splat(float x) { return x; }
inline float addByMultiplier(float a, float b) { return a + b; }
inline float multiplyAdd(float a, float b, float c) { return fmaf(a, b, c); }
inline float equal(float a, float b) { return a == b ? 1.0f : 0.0f; }
inline float greater(float a, float b) { return a > b ? 1.0f : 0.0f; }
inline bool anyGreater(float a, float b) { return a > b; }

inline float where(float condition, float ifTrue, float ifFalse) {
  return condition != 0 ? ifTrue : ifFalse;
}

// Two instructions where expf takes eight. The error is about that of rounding x itself.
inline float exponential(float x) { return twoToThe(x * 1.44269504f); }

// The logarithm of the tail is a minimax polynomial. The error is at most 1e-6, and at most 2% of
// the value. With erff, a 16-bit GELU would wait for arithmetic and not for memory.
inline float normalCdf(float x) {
  const float a = fabsf(x);
  float power = fmaf(-9.05771222e-7f, a, 4.11578038e-5f);
  power = fmaf(power, a, -0.000770725694f);
  power = fmaf(power, a, 0.0079709619f);
  power = fmaf(power, a, -0.0531342781f);
  power = fmaf(power, a, -0.459018747f);
  power = fmaf(power, a, -1.15112057f);
  const float tail = twoToThe(fmaf(power, a, -1.0f));
  return x > 0 ? 1 - tail : tail;
}

inline float geluSlope(float x) {
  return fmaf(x, twoToThe(fmaf(x * x, -0.72134752f, -1.32574806f)), normalCdf(x));
}

// About 1 / count, and finite for a count of zero.
inline float roughInverse(float count) { return roughQuotient(1.0f, count + 1e-20f); }

}  // namespace nvfuser_bench::runtime
