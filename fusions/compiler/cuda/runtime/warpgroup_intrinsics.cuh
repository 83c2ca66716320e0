// The instructions that only Hopper (sm_90a) has. The emulator replaces this file too.
#ifndef NVFUSER_WARPGROUP_INTRINSICS
#define NVFUSER_WARPGROUP_INTRINSICS

#include "fusions/compiler/cuda/runtime/intrinsics.cuh"

#define NVFUSER_ENTRY_WITH_MAPS(name, threads, Type, parameter, Maps, maps) \
  extern "C" __global__ void __launch_bounds__(threads, 1)                  \
      name(const __grid_constant__ Type parameter, const __grid_constant__ Maps maps)

namespace nvfuser_bench::runtime {

// The driver's description of a tensor for the copy engine (TMA).
struct alignas(64) TensorMap {
  unsigned long long opaque[16];
};

// The shuffle tells the compiler that all lanes agree, so what follows from it needs no register of
// each thread.
inline int warpIndex() { return __shfl_sync(0xffffffff, threadIdx.x / 32, 0); }
inline void syncWarp() { __syncwarp(); }

// Sets the registers of each thread of a warpgroup. Taking more waits until others give them up.
template <int kCount>
void giveUpRegisters() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(kCount));
}

template <int kCount>
void takeRegisters() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(kCount));
}

// A barrier is 8 bytes of shared memory. A phase ends once `arrivals` threads have arrived, and the
// bytes that expectBytes announced have too. expectBytes counts as an arrival.
inline void openBarrier(void* barrier, int arrivals) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(sharedAddress(barrier)),
               "r"(arrivals)
               : "memory");
}

// Makes new barriers known to the copy engine.
inline void publishBarriers() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

inline void arrive(void* barrier) {
  asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(sharedAddress(barrier)) : "memory");
}

// Arrives once this thread's earlier calls of startCopy have landed.
inline void arriveAfterCopies(void* barrier) {
  asm volatile("cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%0];" ::"r"(sharedAddress(barrier))
               : "memory");
}

// Waits for the end of the phase of this parity. On a new barrier, parity 1 counts as ended.
inline void awaitBarrier(void* barrier, int parity) {
  asm volatile(
      "{ .reg .pred ended; AGAIN: mbarrier.try_wait.parity.shared::cta.b64 ended, [%0], %1;"
      "@!ended bra AGAIN; }" ::"r"(sharedAddress(barrier)),
      "r"(parity)
      : "memory");
}

// Copies the box at these coordinates to shared memory, and counts its bytes on the barrier. What
// lies outside the tensor becomes zeros.
inline void startBoxCopy(void* to, const TensorMap& map, const int (&at)[5], void* barrier) {
  asm volatile(
      "cp.async.bulk.tensor.5d.shared::cluster.global.mbarrier::complete_tx::bytes "
      "[%0], [%1, {%2, %3, %4, %5, %6}], [%7];" ::"r"(sharedAddress(to)),
      "l"(&map), "r"(at[0]), "r"(at[1]), "r"(at[2]), "r"(at[3]), "r"(at[4]),
      "r"(sharedAddress(barrier))
      : "memory");
}

// Products run in the background, in groups. Their registers are not to be touched until the wait.
inline void beginProducts() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
inline void endProductGroup() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

template <int kPendingGroups>
void awaitProducts() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(kPendingGroups) : "memory");
}

// The compiler does not know that a wait changes the sums. This keeps their uses on their own side
// of it.
inline void pin(float& x) { asm volatile("" : "+f"(x)::"memory"); }

// Joins the halves of a matrix descriptor. In plain C++ the compiler would compute every descriptor
// ahead of the loop, and keep them all in registers.
inline unsigned long long descriptorOf(unsigned high, unsigned low, unsigned lowOffset) {
  unsigned long long descriptor;
  asm volatile("{ .reg .u32 low; add.u32 low, %2, %3; mov.b64 %0, {low, %1}; }"
               : "=l"(descriptor)
               : "r"(high), "r"(low), "r"(lowOffset));
  return descriptor;
}

// wgmma names each of a thread's sums as an operand: 32 for 64 columns, and 64 for 128.
#define NVFUSER_8_SUMS(use, i)                                                                    \
  use(x[i][0]), use(x[i][1]), use(x[i][2]), use(x[i][3]), use(x[(i) + 1][0]), use(x[(i) + 1][1]), \
      use(x[(i) + 1][2]), use(x[(i) + 1][3])
#define NVFUSER_32_SUMS(use, i)                                                       \
  NVFUSER_8_SUMS(use, i), NVFUSER_8_SUMS(use, (i) + 2), NVFUSER_8_SUMS(use, (i) + 4), \
      NVFUSER_8_SUMS(use, (i) + 6)
#define NVFUSER_OPERANDS_FROM_0                                            \
  "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, " \
  "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define NVFUSER_OPERANDS_FROM_32                                                     \
  "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, " \
  "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"

// `rest64` and `rest128` are the operands after the sums, as they are numbered for each width.
#define NVFUSER_WGMMA_OF(type, use, rest64, rest128, ...)                                     \
  if constexpr (kTiles == 8) {                                                                \
    asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32." type "." type                  \
                 " {" NVFUSER_OPERANDS_FROM_0 "}, " rest64 ";"                                \
                 : NVFUSER_32_SUMS(use, 0)                                                    \
                 : __VA_ARGS__);                                                              \
  } else {                                                                                    \
    asm volatile("wgmma.mma_async.sync.aligned.m64n128k16.f32." type "." type                 \
                 " {" NVFUSER_OPERANDS_FROM_0 ", " NVFUSER_OPERANDS_FROM_32 "}, " rest128 ";" \
                 : NVFUSER_32_SUMS(use, 0), NVFUSER_32_SUMS(use, 8)                           \
                 : __VA_ARGS__);                                                              \
  }
#define NVFUSER_WGMMA(...)                    \
  static_assert(kTiles == 8 || kTiles == 16); \
  if constexpr (kIsBFloat16) {                \
    NVFUSER_WGMMA_OF("bf16", __VA_ARGS__)     \
  } else {                                    \
    NVFUSER_WGMMA_OF("f16", __VA_ARGS__)      \
  }

// Starts x = a b', or x += a b', for a of 64 x 16. Both are descriptors of shared memory, and each
// row of b gives one column of x.
template <bool kIsBFloat16, bool kAdds, int kTiles>
void startRowProduct(float (&x)[kTiles][4], unsigned long long a, unsigned long long b) {
  if constexpr (kAdds) {
    NVFUSER_WGMMA("+f", "%32, %33, 1, 1, 1, 0, 0", "%64, %65, 1, 1, 1, 0, 0", "l"(a), "l"(b))
  } else {
    NVFUSER_WGMMA("=f", "%32, %33, 0, 1, 1, 0, 0", "%64, %65, 0, 1, 1, 0, 0", "l"(a), "l"(b))
  }
}

// Starts x += a b. Each warp has 16 x 16 of a in registers, as for mma.sync, and b has 16 rows.
template <bool kIsBFloat16, int kTiles>
void startProduct(float (&x)[kTiles][4], const unsigned (&a)[4], unsigned long long b) {
  NVFUSER_WGMMA("+f", "{%32, %33, %34, %35}, %36, 1, 1, 1, 1",
                "{%64, %65, %66, %67}, %68, 1, 1, 1, 1", "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]),
                "l"(b))
}

}  // namespace nvfuser_bench::runtime

#endif
