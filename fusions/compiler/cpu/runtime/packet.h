// A Packet is a Value in a tensor's storage type. This file loads and stores them.
#pragma once

#include "fusions/compiler/cpu/runtime/encoding.h"

namespace nvfuser_bench::runtime {

constexpr int kCacheLine = 64;
constexpr bool kVectorFillsLine = sizeof(Floats) == kCacheLine;

// Prefetches into the second-level cache, which can have more misses in flight than the first, and
// has more sets. The empty asm keeps GCC from dropping calls to a function that only prefetches.
inline void prefetchLine(const void* address) {
  __builtin_prefetch(address, 0, 2);
  asm volatile("");
}

template <class T>
struct Packet {
  using Vector = typename Encoding<T>::Vector;
  using Scalar = typename Encoding<T>::Scalar;
  static constexpr int kHalf = native::kWidth;

  Vector low;
  Vector high;

  static Packet encode(Value x) {
    return {Encoding<T>::encode(x.low), Encoding<T>::encode(x.high)};
  }
  Value decode() const { return {Encoding<T>::decode(low), Encoding<T>::decode(high)}; }

  static Packet load(const T* from) {
    Packet packet;
    __builtin_memcpy(&packet.low, from, sizeof(Vector));
    __builtin_memcpy(&packet.high, from + kHalf, sizeof(Vector));
    return packet;
  }

  // Prefetches into the first-level cache, `leadBytes` past `address`.
  static void prefetchNear(const void* address, int leadBytes) {
#pragma GCC unroll 2
    for (unsigned line = 0; line < sizeof(Packet); line += kCacheLine) {
      __builtin_prefetch(static_cast<const char*>(address) + leadBytes + line);
    }
    asm volatile("");
  }

  // The same for the second-level cache.
  static void prefetchFar(const void* address, Size leadBytes) {
#pragma GCC unroll 2
    for (unsigned line = 0; line < sizeof(Packet); line += kCacheLine) {
      // As an integer, since the address may lie outside every object.
      const auto ahead = reinterpret_cast<unsigned long>(address) + leadBytes + line;
      prefetchLine(reinterpret_cast<const void*>(ahead));  // NOLINT(performance-no-int-to-ptr)
    }
  }

  static Packet loadFirst(const T* from, int count) {
    if constexpr (kIsInteger<T>) {
      return gather(from, 1, count);
    } else {
      Packet packet;
      native::loadFirst(packet.low, from, count);
      // A load waits for its cache line even if all its lanes are masked.
      native::loadFirst(packet.high, count > kHalf ? from + kHalf : from, count - kHalf);
      return packet;
    }
  }

  static Packet repeat(const T* from) {
    const Vector all = __builtin_bit_cast(Scalar, *from) - Vector{};
    return {all, all};
  }

  // The same as repeat(from).decode(), but an integer is converted only once.
  static Value loadRepeated(const T* from) {
    if constexpr (__is_same(T, Int32) || __is_same(T, Int64)) {
      return splat(static_cast<float>(static_cast<Scalar>(*from)));
    } else {
      return repeat(from).decode();
    }
  }

  static Packet gather(const T* from, Size stride, int count) {
    T lanes[kLanes] = {};
    for (int lane = 0; lane < count; ++lane) {
      lanes[lane] = from[lane * stride];
    }
    return load(lanes);
  }

  void store(T* to) const {
    __builtin_memcpy(to, &low, sizeof(Vector));
    __builtin_memcpy(to + kHalf, &high, sizeof(Vector));
  }

  void storeFirst(T* to, int count) const {
    if constexpr (kIsInteger<T>) {
      scatter(to, 1, count);
    } else {
      native::storeFirst(to, low, count);
      native::storeFirst(to + kHalf, high, count - kHalf);
    }
  }

  // Bypasses the caches, which saves reading the lines that are about to be overwritten.
  void streamIfAligned(T* to) const {
    constexpr int kAlignment = sizeof(Packet) < sizeof(Floats) ? sizeof(Packet) : sizeof(Floats);
    if constexpr (!kIsInteger<T>) {
      if (__builtin_expect(reinterpret_cast<unsigned long>(to) % kAlignment == 0, 1)) {
        return native::stream(to, low, high);
      }
    }
    store(to);
  }

  void scatter(T* to, Size stride, int count) const {
    T lanes[kLanes];
    store(lanes);
    for (int lane = 0; lane < count; ++lane) {
      to[lane * stride] = lanes[lane];
    }
  }
};

inline Value loadFloats(const float* from) { return Packet<float>::load(from).decode(); }
inline void storeFloats(float* to, Value x) { Packet<float>::encode(x).store(to); }

// The lanes of `a` from `first` on, and then those of `b`.
inline Value lanesFrom(Size first, Value a, Value b) {
  float lanes[2 * kLanes];
  Packet<float>::encode(a).store(lanes);
  Packet<float>::encode(b).store(lanes + kLanes);
  return Packet<float>::load(lanes + first).decode();
}

template <class T>
Value roundTo(Value x) {
  return Packet<T>::encode(x).decode();
}

}  // namespace nvfuser_bench::runtime
