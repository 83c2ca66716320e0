#pragma once

#include "fusions/compiler/runtime/arguments.h"

namespace nvfuser_bench::runtime {

template <class T>
constexpr T smaller(T a, T b) {
  return b < a ? b : a;
}

template <class T>
constexpr T ceilDiv(T a, T b) {
  return (a + b - 1) / b;
}

// The loops here are unrolled early, so that GCC keeps their arrays in registers.

// The number of positions of the loops [kFirst, kFirst + kCount).
template <int kFirst, int kCount, class Plan>
Size tripCount(const Arguments<Plan>& arguments) {
  Size count = 1;
#pragma GCC unroll 16
  for (int loop = kFirst; loop < kFirst + kCount; ++loop) {
    count *= arguments.extent[loop];
  }
  return count;
}

// An index into each loop.
template <class Plan, class Index>
struct Position {
  static constexpr int kLoops = Arguments<Plan>::kLoops;

  Index index[kLoops] = {};

  // Moves the loops [kFirst, kFirst + kCount) to their position number `linear`.
  template <int kFirst, int kCount>
  void locate(const Arguments<Plan>& arguments, Index linear) {
#pragma GCC unroll 16
    for (int loop = kFirst + kCount - 1; loop > kFirst; --loop) {
      const auto extent = static_cast<Index>(arguments.extent[loop]);
      index[loop] = linear % extent;
      linear /= extent;
    }
    index[kFirst] = linear;
  }

  Index offsetIn(const typename Arguments<Plan>::Tensor& tensor) const {
    Index offset = 0;
#pragma GCC unroll 16
    for (int loop = 0; loop < kLoops; ++loop) {
      offset += index[loop] * static_cast<Index>(tensor.stride[loop]);
    }
    return offset;
  }
};

// The distance between neighbouring lanes of a tensor, in elements.
template <Access kAccess, class Plan>
Size laneStride(const Arguments<Plan>& arguments, int tensor) {
  if constexpr (kAccess == Access::Strided) {
    return arguments.tensor[tensor].stride[Arguments<Plan>::kInner];
  } else {
    return kAccess == Access::Contiguous ? 1 : 0;
  }
}

}  // namespace nvfuser_bench::runtime
