// Follows intrinsics.h in front of a generated CUDA kernel, in place of
// cuda/runtime/warpgroup_intrinsics.cuh.
#ifndef NVFUSER_WARPGROUP_INTRINSICS
#define NVFUSER_WARPGROUP_INTRINSICS

#define NVFUSER_ENTRY_WITH_MAPS(name, threads, Type, parameter, Maps, maps)            \
  static void body(const Type& parameter, const Maps& maps);                           \
  extern "C" __attribute__((visibility("default"))) void name(const void* arguments) { \
    emulatorCheckLaunch(threads, sizeof(Type));                                        \
    body(*static_cast<const Type*>(arguments),                                         \
         *static_cast<const Maps*>(emulatorTensorMaps(sizeof(Maps))));                 \
  }                                                                                    \
  static void body(const Type& parameter, const Maps& maps)

// The test program exports these.
extern "C" {
const void* emulatorTensorMaps(unsigned long bytes);
void emulatorOpenBarrier(void* barrier, int arrivals);
void emulatorArrive(void* barrier);
void emulatorCopyBox(void* to, const void* map, const int* at, void* barrier);
void emulatorStartProduct(float* sums, int columns, const unsigned* words, unsigned long long a,
                          unsigned long long b, bool isBFloat16, bool adds, int site);
void emulatorEndProductGroup();
void emulatorAwaitProducts(int pendingGroups);
}

namespace nvfuser_bench::runtime {

struct TensorMap {
  unsigned long long opaque[16];
};

inline unsigned sharedAddress(const void* pointer) {
  return static_cast<const char*>(pointer) - emulatorShared();
}

inline int warpIndex() { return emulatorThread() / 32; }
inline void syncWarp(int site = __builtin_LINE()) { emulatorShuffle(0, 0, site); }

template <int kCount>
void giveUpRegisters() {
  static_assert(kCount % 8 == 0 && kCount >= 24);
  syncWarp();
}

template <int kCount>
void takeRegisters() {
  static_assert(kCount % 8 == 0 && kCount <= 256);
  syncWarp();
}

inline void openBarrier(void* barrier, int arrivals) { emulatorOpenBarrier(barrier, arrivals); }
inline void publishBarriers() {}
inline void arrive(void* barrier) { emulatorArrive(barrier); }

inline void arriveAfterCopies(void* barrier) {
  emulatorEndCopyGroup();
  emulatorAwaitCopies(0);
  emulatorArrive(barrier);
}

inline void awaitBarrier(void* barrier, int parity) { emulatorAwaitPhase(barrier, parity); }

inline void startBoxCopy(void* to, const TensorMap& map, const int (&at)[5], void* barrier) {
  emulatorCopyBox(to, &map, at, barrier);
}

inline void beginProducts() { syncWarp(); }
inline void endProductGroup() { emulatorEndProductGroup(); }

template <int kPendingGroups>
void awaitProducts() {
  emulatorAwaitProducts(kPendingGroups);
  syncWarp();
}

inline void pin(float& /*x*/) {}

inline unsigned long long descriptorOf(unsigned high, unsigned low, unsigned lowOffset) {
  return static_cast<unsigned long long>(high) << 32 | (low + lowOffset);
}

template <bool kIsBFloat16, bool kAdds, int kTiles>
void startRowProduct(float (&x)[kTiles][4], unsigned long long a, unsigned long long b,
                     int site = __builtin_LINE()) {
  emulatorStartProduct(x[0], 8 * kTiles, nullptr, a, b, kIsBFloat16, kAdds, site);
}

template <bool kIsBFloat16, int kTiles>
void startProduct(float (&x)[kTiles][4], const unsigned (&a)[4], unsigned long long b,
                  int site = __builtin_LINE()) {
  emulatorStartProduct(x[0], 8 * kTiles, a, 0, b, kIsBFloat16, /*adds=*/true, site);
}

}  // namespace nvfuser_bench::runtime

#endif
