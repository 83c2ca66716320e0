// The roofline's copy and arithmetic, built like a fused kernel for the processor at hand.
#include "fusions/compiler/cpu/runtime/packet.h"

using Floats = nvfuser_bench::runtime::Packet<float>;
using nvfuser_bench::runtime::kLanes;

#pragma GCC visibility push(default)

// Takes whole Values.
extern "C" void streamingCopy(float* to, const float* from, long count, long prefetchAhead) {
  for (long i = 0; i < count; i += kLanes) {
    for (int line = 0; line < kLanes; line += 16) {
      __builtin_prefetch(from + i + line + prefetchAhead);
    }
    Floats::load(from + i).streamIfAligned(to + i);
  }
  nvfuser_bench::runtime::native::finishStreaming();
}

// Enough chains to hide the latency, and few enough for 16 registers. With a factor of 1, which the
// compiler cannot know, the result counts the multiply-adds.
extern "C" double multiplyAdds(int rounds, float one) {
  namespace native = nvfuser_bench::runtime::native;
  constexpr int kChains = 12;
  const native::Floats ones = one - native::Floats{};
  native::Floats sums[kChains];
#pragma GCC unroll 12
  for (int chain = 0; chain < kChains; ++chain) {
    sums[chain] = static_cast<float>(chain) - native::Floats{};  // or they would be merged
  }
  for (int round = 0; round < rounds; ++round) {
#pragma GCC unroll 12
    for (native::Floats& sum : sums) {
      sum = native::multiplyAdd(sum, ones, ones);
    }
  }
  double count = 0;
#pragma GCC unroll 12
  for (int chain = 0; chain < kChains; ++chain) {
    for (int lane = 0; lane < native::kWidth; ++lane) {
      count += sums[chain][lane] - static_cast<float>(chain);
    }
  }
  return count;
}

#pragma GCC visibility pop
