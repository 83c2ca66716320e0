// The harness's own GPU kernels.

extern "C" __global__ void doNothing() {}

// Reads, because writing would leave dirty lines for the timed kernel to evict. The buffer holds
// zeros, so the store only keeps the loads from being optimised away.
extern "C" __global__ void flushCache(uint4* buffer, unsigned long long count) {
  unsigned seen = 0;
  const unsigned long long step = 1ULL * gridDim.x * blockDim.x;
  for (auto i = 1ULL * blockIdx.x * blockDim.x + threadIdx.x; i < count; i += step) {
    const uint4 x = buffer[i];
    seen |= x.x | x.y | x.z | x.w;
  }
  if (seen != 0) {
    buffer[0].x = seen;
  }
}

inline unsigned long long nanoseconds() {
  unsigned long long now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

// Both flags lie in mapped host memory.
extern "C" __global__ void gate(const volatile int* open, volatile int* timedOut,
                                unsigned long long timeout) {
  const unsigned long long start = nanoseconds();
  while (*open == 0) {
    if (nanoseconds() - start > timeout) {
      *timedOut = 1;
      return;
    }
  }
}

// Each thread has four 16-byte loads in flight.
extern "C" __global__ void copyPackets(uint4* to, const uint4* from, unsigned long long count) {
  const unsigned long long first = 4ULL * blockIdx.x * blockDim.x + threadIdx.x;
  uint4 packets[4];
#pragma unroll
  for (int item = 0; item < 4; ++item) {
    if (first + item * blockDim.x < count) {
      packets[item] = from[first + item * blockDim.x];
    }
  }
#pragma unroll
  for (int item = 0; item < 4; ++item) {
    if (first + item * blockDim.x < count) {
      to[first + item * blockDim.x] = packets[item];
    }
  }
}
