// The type that generated CPU code computes with.
#pragma once

#if defined(__AVX512BW__) && defined(__AVX512VL__) && defined(__AVX512DQ__)
#include "fusions/compiler/cpu/runtime/native_avx512.h"
#elif defined(__AVX2__) && defined(__F16C__) && defined(__FMA__)
#include "fusions/compiler/cpu/runtime/native_avx2.h"
#else
#include "fusions/compiler/cpu/runtime/native_portable.h"
#endif

namespace nvfuser_bench::runtime {

using native::Floats;

// Two hardware vectors of floats. Two independent accumulators hide the latency of an addition, and
// with AVX-512 a Value of a 16-bit type is exactly one cache line.
struct Value {
  Floats low;
  Floats high;

  Value() = default;
  Value(Floats lowLanes, Floats highLanes) : low(lowLanes), high(highLanes) {}

  // Spelled out, because GCC moves a trivially copied struct of this size through the stack.
  Value(const Value& other) : low(other.low), high(other.high) {}  // NOLINT
  Value& operator=(const Value& other) {                           // NOLINT
    low = other.low;
    high = other.high;
    return *this;
  }
};
constexpr int kLanes = 2 * native::kWidth;

template <class Function, class... Values>
Value map(Function function, Values... values) {
  return {function(values.low...), function(values.high...)};
}

constexpr float infinity() { return __builtin_inff(); }
constexpr float notANumber() { return __builtin_nanf(""); }

inline Floats splatFloats(float x) { return x - Floats{}; }  // subtracting keeps the sign of -0
inline Value splat(float x) { return {splatFloats(x), splatFloats(x)}; }

inline Value operator+(Value a, Value b) { return {a.low + b.low, a.high + b.high}; }
inline Value operator-(Value a, Value b) { return {a.low - b.low, a.high - b.high}; }
inline Value operator*(Value a, Value b) { return {a.low * b.low, a.high * b.high}; }
inline Value operator/(Value a, Value b) { return {a.low / b.low, a.high / b.high}; }
inline Value operator-(Value x) { return {-x.low, -x.high}; }
inline Value multiplyAdd(Value a, Value b, Value c) { return map(native::multiplyAdd, a, b, c); }
inline Value sqrt(Value x) { return map(native::sqrt, x); }

// Computes a + b, on AMD as a * 1 + b. There the adders also convert between types, so the
// multipliers have more time to spare. The asm keeps the compiler from folding the 1.
inline Value addByMultiplier(Value a, Value b) {
#if defined(__SSE4A__) && defined(__FMA__)
  Floats one = splatFloats(1);
  asm("" : "+v"(one));
  return multiplyAdd(a, {one, one}, b);
#else
  return a + b;
#endif
}

// Returns NaN if either operand is NaN, as PyTorch does.
inline Floats maximumFloats(Floats a, Floats b) {
  return a != a ? a : native::larger(a, b);  // NOLINT(misc-redundant-expression)
}
inline Value maximum(Value a, Value b) { return map(maximumFloats, a, b); }

inline Value greater(Value a, Value b) {
  return map([](Floats x, Floats y) { return x > y ? splatFloats(1) : Floats{}; }, a, b);
}

// True if that holds in any lane.
inline bool anyGreater(Value a, Value b) {
  return native::anyGreater(a.low, b.low) || native::anyGreater(a.high, b.high);
}

inline bool anyNotANumber(Value x) {
  // NOLINTNEXTLINE(misc-redundant-expression)
  return native::anyGreater((x.low != x.low) | (x.high != x.high) ? splatFloats(1) : Floats{},
                            Floats{});
}

inline Value equal(Value a, Value b) {
  return map([](Floats x, Floats y) { return x == y ? splatFloats(1) : Floats{}; }, a, b);
}

inline Value where(Value condition, Value ifTrue, Value ifFalse) {
  return map([](Floats c, Floats x, Floats y) { return c != 0 ? x : y; }, condition, ifTrue,
             ifFalse);
}

// About 1 / count, and finite for a count of zero.
inline Value roughInverse(Value count) {
  return map([](Floats n) { return native::roughInverse(n + 1e-20f); }, count);
}

// `inside` in the lanes [first, end), and `outside` in the others.
inline Value selectLanes(int first, int end, Value inside, Value outside) {
  native::Ints lane;
#pragma GCC unroll 16
  for (int index = 0; index < native::kWidth; ++index) {
    lane[index] = index;
  }
  const auto pick = [&](int start, Floats x, Floats y) {
    const auto position = (native::Words)(lane + (start - first));
    return position < static_cast<unsigned>(end - first) ? x : y;
  };
  return {pick(0, inside.low, outside.low), pick(native::kWidth, inside.high, outside.high)};
}

inline float laneOf(const Value& x, int lane) {
  float result = 0;
  __builtin_memcpy(&result, reinterpret_cast<const char*>(&x) + sizeof(float) * lane,
                   sizeof(float));
  return result;
}

template <class Combine>
Value acrossLanes(Value x, Combine combine) {
  const Floats all = native::acrossLanes(combine(x.low, x.high), combine);
  return {all, all};
}

inline Value sumAcrossLanes(Value x) {
  return acrossLanes(x, [](Floats a, Floats b) { return a + b; });
}

}  // namespace nvfuser_bench::runtime
