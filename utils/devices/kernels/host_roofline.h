// The roofline's copy and arithmetic, built like a fused kernel for the processor at hand.
#include "fusions/compiler/cpu/runtime/packet.h"

using Floats = nvfuser_bench::runtime::Packet<float>;
using nvfuser_bench::runtime::kLanes;
namespace native = nvfuser_bench::runtime::native;

// What the steps add to all lanes of all chains. There are enough chains to hide the latency, and
// few enough for 16 registers.
template <class Step>
double sumOfChains(int rounds, Step step) {
  constexpr int kChains = 12;
  native::Floats sums[kChains];
#pragma GCC unroll 12
  for (int chain = 0; chain < kChains; ++chain) {
    sums[chain] = static_cast<float>(chain) - native::Floats{};  // or they would be merged
  }
  for (int round = 0; round < rounds; ++round) {
#pragma GCC unroll 12
    for (native::Floats& sum : sums) {
      sum = step(sum);
    }
  }
  double total = 0;
#pragma GCC unroll 12
  for (int chain = 0; chain < kChains; ++chain) {
    for (int lane = 0; lane < native::kWidth; ++lane) {
      total += sums[chain][lane] - static_cast<float>(chain);
    }
  }
  return total;
}

#pragma GCC visibility push(default)

// Takes whole Values.
extern "C" void streamingCopy(float* to, const float* from, long count, long prefetchAhead) {
  for (long i = 0; i < count; i += kLanes) {
    for (int line = 0; line < kLanes; line += 16) {
      __builtin_prefetch(from + i + line + prefetchAhead);
    }
    Floats::load(from + i).streamIfAligned(to + i);
  }
  native::finishStreaming();
}

// With a factor of 1, which the compiler cannot know, the result counts the multiply-adds.
extern "C" double multiplyAdds(int rounds, float one) {
  const native::Floats ones = one - native::Floats{};
  return sumOfChains(rounds,
                     [=](native::Floats sum) { return native::multiplyAdd(sum, ones, ones); });
}

extern "C" double multiplyAddsInBFloat16(int rounds, float one) {
#ifdef NVFUSER_MULTIPLIES_PAIRS
  const native::Floats ones = native::pairLanes(one - native::Floats{}, one - native::Floats{});
  return sumOfChains(rounds,
                     [=](native::Floats sum) { return native::multiplyAddPairs(ones, ones, sum); });
#else
  return multiplyAdds(rounds, one);
#endif
}

#pragma GCC visibility pop
