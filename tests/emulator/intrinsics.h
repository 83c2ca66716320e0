// Goes in front of a generated CUDA kernel, in place of cuda/runtime/intrinsics.cuh.
#ifndef NVFUSER_CUDA_INTRINSICS
#define NVFUSER_CUDA_INTRINSICS

#define NVFUSER_ENTRY(name, threads, residentBlocks, Type, parameter)                  \
  static void body(const Type& parameter);                                             \
  extern "C" __attribute__((visibility("default"))) void name(const void* arguments) { \
    emulatorCheckLaunch(threads, sizeof(Type));                                        \
    body(*static_cast<const Type*>(arguments));                                        \
  }                                                                                    \
  static void body(const Type& parameter)

// The test program exports these.
extern "C" {
void emulatorCheckLaunch(unsigned threads, unsigned long argumentBytes);
unsigned emulatorThread();
unsigned emulatorBlock();
unsigned emulatorBlocks();
void emulatorBarrier(int site);
float emulatorShuffle(float x, int sourceLane, int site);
void emulatorLoadMatrices(unsigned* words, const void* row, bool transposed, int site);
void emulatorMultiplyMatrices(float* sums, const unsigned* a, const unsigned* b, bool isBFloat16,
                              int site);
char* emulatorShared();
void emulatorStartCopy(void* to, const void* from, int bytes);
void emulatorEndCopyGroup();
void emulatorAwaitCopies(int pendingGroups);
void emulatorArriveInCluster();
void emulatorAwaitCluster();
void emulatorOpenCounter(void* counter);
void emulatorExpectBytes(void* counter, int bytes);
void emulatorAwaitPhase(void* counter, int parity);
void emulatorSend(int peer, float* to, float x, void* counter);
void emulatorAccess(const void* address, int bytes, bool isStore);
float emulatorFromHalf(unsigned short bits);
unsigned short emulatorToHalf(float x);
unsigned short emulatorToBFloat16(float x);
}

namespace nvfuser_bench::runtime {

inline unsigned threadIndex() { return emulatorThread(); }
inline unsigned blockIndex() { return emulatorBlock(); }
inline unsigned blockCount() { return emulatorBlocks(); }
inline void syncBlock(int site = __builtin_LINE()) { emulatorBarrier(site); }

inline float shuffleXor(float x, int laneMask, int site = __builtin_LINE()) {
  return emulatorShuffle(x, threadIndex() % 32 ^ laneMask, site);
}

inline float shuffleFirst(float x, int lanes, int site = __builtin_LINE()) {
  return emulatorShuffle(x, threadIndex() % 32 / lanes * lanes, site);
}

inline void awaitEarlierLaunch() {}
inline char* sharedMemory() { return emulatorShared(); }

template <int kBytes>
void startCopy(void* to, const void* from) {
  static_assert(kBytes == 4 || kBytes == 8 || kBytes == 16);
  emulatorAccess(from, kBytes, false);
  char checkedBySanitiser[kBytes];
  __builtin_memcpy(checkedBySanitiser, from, kBytes);
  __builtin_memset(to, 0xff, kBytes);
  emulatorStartCopy(to, checkedBySanitiser, kBytes);
}

inline void endCopyGroup() { emulatorEndCopyGroup(); }

template <int kPendingGroups>
void awaitCopies() {
  emulatorAwaitCopies(kPendingGroups);
}

template <int kBytes>
void loadShared(unsigned* words, const void* from) {
  __builtin_memcpy(words, from, kBytes);
}

struct alignas(16) SharedRow {
  unsigned words[4];
};

inline void storeShared(void* to, const unsigned (&words)[4]) {
  *static_cast<SharedRow*>(to) = {{words[0], words[1], words[2], words[3]}};
}

template <bool kTransposed>
void loadMatrices(unsigned (&words)[4], const void* row, int site = __builtin_LINE()) {
  const SharedRow checkedBySanitiser = *static_cast<const SharedRow*>(row);
  emulatorLoadMatrices(words, &checkedBySanitiser, kTransposed, site);
}

template <bool kIsBFloat16>
void multiplyMatrices(float (&sums)[4], const unsigned (&a)[4], unsigned b0, unsigned b1,
                      int site = __builtin_LINE()) {
  const unsigned b[2] = {b0, b1};
  emulatorMultiplyMatrices(sums, a, b, kIsBFloat16, site);
}

inline void startCopyOrZeros(void* to, const void* from, bool reads) {
  const SharedRow zeros{};
  startCopy<16>(to, reads ? from : &zeros);
}

inline void arriveInCluster() { emulatorArriveInCluster(); }
inline void awaitCluster() { emulatorAwaitCluster(); }
inline void openCounter(void* counter) { emulatorOpenCounter(counter); }
inline void expectBytes(void* counter, int bytes) { emulatorExpectBytes(counter, bytes); }
inline void awaitPhase(void* counter, int parity) { emulatorAwaitPhase(counter, parity); }

inline void sendToPeer(int peer, float* to, float x, void* counter) {
  emulatorSend(peer, to, x, counter);
}

template <int kBytes>
void loadGlobal(unsigned* words, const void* from) {
  emulatorAccess(from, kBytes, false);
  words[0] = 0;
  __builtin_memcpy(words, from, kBytes);
}

template <int kBytes>
void loadReadOnly(unsigned* words, const void* from) {
  loadGlobal<kBytes>(words, from);
}

template <int kBytes>
void storeGlobal(void* to, const unsigned* words) {
  emulatorAccess(to, kBytes, true);
  __builtin_memcpy(to, words, kBytes);
}

template <class T>
void forget(T& /*x*/) {}

inline float bitsToFloat(unsigned bits) { return __builtin_bit_cast(float, bits); }
inline unsigned floatToBits(float x) { return __builtin_bit_cast(unsigned, x); }

// These are a little off, as the hardware's may be.
inline float roughQuotient(float a, float b) { return a / b * (1 + 0x1p-22f); }
// The PTX manual fixes the result for 0, which is exactly 1.
inline float twoToThe(float x) {
  return x < -126 ? 0 : x == 0 ? 1 : __builtin_exp2f(x) * (1 + 0x1p-23f);
}

inline float maximum(float a, float b) { return a > b || __builtin_isnan(a) ? a : b; }
inline float sqrtf(float x) { return __builtin_sqrtf(x); }
inline float fabsf(float x) { return __builtin_fabsf(x); }
inline float logf(float x) { return __builtin_logf(x); }
inline float sinf(float x) { return __builtin_sinf(x); }
inline float cosf(float x) { return __builtin_cosf(x); }
inline float powf(float a, float b) { return __builtin_powf(a, b); }
inline float tanhf(float x) { return __builtin_tanhf(x); }
inline float fmaf(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
inline float rsqrtf(float x) { return 1 / __builtin_sqrtf(x); }

inline float halfToFloat(unsigned short bits) { return emulatorFromHalf(bits); }
inline unsigned short floatToHalf(float x) { return emulatorToHalf(x); }
inline unsigned short floatToBFloat16(float x) { return emulatorToBFloat16(x); }

inline unsigned floatsToHalves(float low, float high) {
  return floatToHalf(low) | static_cast<unsigned>(floatToHalf(high)) << 16;
}

inline unsigned floatsToBFloat16s(float low, float high) {
  return floatToBFloat16(low) | static_cast<unsigned>(floatToBFloat16(high)) << 16;
}

}  // namespace nvfuser_bench::runtime

#endif
