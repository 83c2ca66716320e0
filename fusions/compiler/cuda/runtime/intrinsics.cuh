// All that the CUDA runtime headers need from the hardware. The emulator replaces this file alone.
// Inline PTX stands in for cuda_fp16.h, so kernels compile quickly and without a toolkit.
#ifndef NVFUSER_CUDA_INTRINSICS
#define NVFUSER_CUDA_INTRINSICS

#define NVFUSER_ENTRY(name, threads, residentBlocks, Type, parameter)   \
  extern "C" __global__ void __launch_bounds__(threads, residentBlocks) \
      name(const __grid_constant__ Type parameter)

namespace nvfuser_bench::runtime {

inline unsigned threadIndex() { return threadIdx.x; }
inline unsigned blockIndex() { return blockIdx.x; }
inline unsigned blockCount() { return gridDim.x; }
inline void syncBlock() { __syncthreads(); }
inline float shuffleXor(float x, int laneMask) { return __shfl_xor_sync(0xffffffff, x, laneMask); }
// Gives each group of `lanes` neighbouring threads the value of its first thread.
inline float shuffleFirst(float x, int lanes) { return __shfl_sync(0xffffffff, x, 0, lanes); }

// A launch may start before the one it follows has ended, and must call this before any access.
inline void awaitEarlierLaunch() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

inline char* sharedMemory() {
  extern __shared__ uint4 memory[];
  return reinterpret_cast<char*>(memory);
}

inline unsigned sharedAddress(const void* pointer) { return __cvta_generic_to_shared(pointer); }

// From sm_80 on: copies to shared memory that bypass the registers. kBytes is 4, 8 or 16.
template <int kBytes>
void startCopy(void* to, const void* from) {
  if constexpr (kBytes == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(sharedAddress(to)), "l"(from)
                 : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(sharedAddress(to)), "l"(from),
                 "n"(kBytes)
                 : "memory");
  }
}

inline void endCopyGroup() { asm volatile("cp.async.commit_group;" ::: "memory"); }

// Waits for all of this thread's copies but those of the latest kPendingGroups.
template <int kPendingGroups>
void awaitCopies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(kPendingGroups) : "memory");
}

// The load is volatile, so that the compiler does not keep the words in registers between sweeps.
template <int kBytes>
void loadShared(unsigned* words, const void* from) {
  if constexpr (kBytes == 16) {
    asm volatile("ld.volatile.shared.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"(sharedAddress(from)));
  } else if constexpr (kBytes == 8) {
    asm volatile("ld.volatile.shared.v2.u32 {%0, %1}, [%2];"
                 : "=r"(words[0]), "=r"(words[1])
                 : "r"(sharedAddress(from)));
  } else {
    asm volatile("ld.volatile.shared.u32 %0, [%1];" : "=r"(words[0]) : "r"(sharedAddress(from)));
  }
}

inline void storeShared(void* to, const unsigned (&words)[4]) {
  *static_cast<uint4*>(to) = uint4{words[0], words[1], words[2], words[3]};
}

// Four 8 x 8 matrices of 16-bit values. Each lane names one row: lane 8 m + r, row r of matrix m.
template <bool kTransposed>
void loadMatrices(unsigned (&words)[4], const void* row) {
  if constexpr (kTransposed) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"(sharedAddress(row)));
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"(sharedAddress(row)));
  }
}

// From sm_80 on: a warp adds a 16 x 16 matrix times a 16 x 8 matrix to its sums.
template <bool kIsBFloat16>
void multiplyMatrices(float (&sums)[4], const unsigned (&a)[4], unsigned b0, unsigned b1) {
  if constexpr (kIsBFloat16) {
    asm volatile(
        "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
  } else {
    asm volatile(
        "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
  }
}

// From sm_80 on: as startCopy<16>, but unless `reads`, it writes zeros and ignores `from`.
inline void startCopyOrZeros(void* to, const void* from, bool reads) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(sharedAddress(to)), "l"(from),
               "r"(reads ? 16 : 0)
               : "memory");
}

// From sm_90 on: a barrier of a cluster's threads, which orders nothing but openCounter.
inline void arriveInCluster() { asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory"); }
inline void awaitCluster() { asm volatile("barrier.cluster.wait;" ::: "memory"); }

// From sm_90 on: 8 bytes of shared memory that count the bytes which a block has received. A phase
// ends once one thread has said how many to expect, and they have all arrived.
inline void openCounter(void* counter) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], 1; fence.mbarrier_init.release.cluster;" ::"r"(
                   sharedAddress(counter))
               : "memory");
}

inline void expectBytes(void* counter, int bytes) {
  asm volatile(
      "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(sharedAddress(counter)),
      "r"(bytes)
      : "memory");
}

// The bytes come from other blocks, so the wait must acquire them at the scope of the cluster.
inline void awaitPhase(void* counter, int parity) {
  unsigned ended = 0;
  while (ended == 0) {
    asm volatile(
        "{ .reg .pred p; mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64 p, [%1], %2;"
        "selp.u32 %0, 1, 0, p; }"
        : "=r"(ended)
        : "r"(sharedAddress(counter)), "r"(parity)
        : "memory");
  }
}

// Both addresses are this block's, and stand for the same places in block `peer` of the cluster.
inline void sendToPeer(int peer, float* to, float x, void* counter) {
  asm volatile(
      "{ .reg .u32 to, counter;"
      "mapa.shared::cluster.u32 to, %1, %0; mapa.shared::cluster.u32 counter, %3, %0;"
      "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b32 [to], %2, [counter]; }" ::"r"(
          peer),
      "r"(sharedAddress(to)), "r"(__float_as_uint(x)), "r"(sharedAddress(counter))
      : "memory");
}

// One access of kBytes, which is a power of two up to 16. The address is aligned to it.
template <int kBytes>
void loadGlobal(unsigned* words, const void* from) {
  if constexpr (kBytes == 16) {
    const uint4 x = *static_cast<const uint4*>(from);
    words[0] = x.x, words[1] = x.y, words[2] = x.z, words[3] = x.w;
  } else if constexpr (kBytes == 8) {
    const uint2 x = *static_cast<const uint2*>(from);
    words[0] = x.x, words[1] = x.y;
  } else if constexpr (kBytes == 4) {
    words[0] = *static_cast<const unsigned*>(from);
  } else if constexpr (kBytes == 2) {
    words[0] = *static_cast<const unsigned short*>(from);
  } else {
    words[0] = *static_cast<const unsigned char*>(from);
  }
}

// The same through the read-only path. The compiler may move it above any store, and even above
// awaitEarlierLaunch, so nothing that can overlap this launch may write the memory.
template <int kBytes>
void loadReadOnly(unsigned* words, const void* from) {
  if constexpr (kBytes == 16) {
    const uint4 x = __ldg(static_cast<const uint4*>(from));
    words[0] = x.x, words[1] = x.y, words[2] = x.z, words[3] = x.w;
  } else if constexpr (kBytes == 8) {
    const uint2 x = __ldg(static_cast<const uint2*>(from));
    words[0] = x.x, words[1] = x.y;
  } else {
    loadGlobal<kBytes>(words, from);
  }
}

template <int kBytes>
void storeGlobal(void* to, const unsigned* words) {
  if constexpr (kBytes == 16) {
    *static_cast<uint4*>(to) = uint4{words[0], words[1], words[2], words[3]};
  } else if constexpr (kBytes == 8) {
    *static_cast<uint2*>(to) = uint2{words[0], words[1]};
  } else if constexpr (kBytes == 4) {
    *static_cast<unsigned*>(to) = words[0];
  } else if constexpr (kBytes == 2) {
    *static_cast<unsigned short*>(to) = static_cast<unsigned short>(words[0]);
  } else {
    *static_cast<unsigned char*>(to) = static_cast<unsigned char>(words[0]);
  }
}

// Hides where a value came from. What is derived from it is then computed again, not kept in
// registers from an earlier sweep.
template <class T>
void forget(T& x) {
  if constexpr (sizeof(T) == 8) {
    asm volatile("" : "+l"(x));
  } else {
    asm volatile("" : "+r"(x));
  }
}

inline float bitsToFloat(unsigned bits) { return __uint_as_float(bits); }
inline unsigned floatToBits(float x) { return __float_as_uint(x); }
inline float roughQuotient(float a, float b) { return __fdividef(a, b); }

// Off by up to two units in the last place. Subnormal results become 0.
inline float twoToThe(float x) {
  float power;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(x));
  return power;
}

// A NaN on either side wins.
inline float maximum(float a, float b) {
#if __CUDA_ARCH__ >= 800
  float larger;
  asm("max.NaN.f32 %0, %1, %2;" : "=f"(larger) : "f"(a), "f"(b));
  return larger;
#else
  return a > b || a != a ? a : b;
#endif
}

inline float halfToFloat(unsigned short bits) {
  float x;
  asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
  return x;
}

inline unsigned short floatToHalf(float x) {
  unsigned short bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
  return bits;
}

inline unsigned short floatToBFloat16(float x) {
#if __CUDA_ARCH__ >= 800
  unsigned short bits;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(x));
  return bits;
#else
  const unsigned bits = floatToBits(x);
  return x != x ? 0x7fff : (bits + 0x7fff + ((bits >> 16) & 1)) >> 16;
#endif
}

// One instruction rounds and packs two values. Its first source goes to the upper half.
inline unsigned floatsToHalves(float low, float high) {
#if __CUDA_ARCH__ >= 800
  unsigned word;
  asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(high), "f"(low));
  return word;
#else
  return floatToHalf(low) | static_cast<unsigned>(floatToHalf(high)) << 16;
#endif
}

inline unsigned floatsToBFloat16s(float low, float high) {
#if __CUDA_ARCH__ >= 800
  unsigned word;
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(high), "f"(low));
  return word;
#else
  return floatToBFloat16(low) | static_cast<unsigned>(floatToBFloat16(high)) << 16;
#endif
}

}  // namespace nvfuser_bench::runtime

#endif
