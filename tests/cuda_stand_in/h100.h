// The limits of the GPU that the stand-in presents. They are spelled here, apart from the
// compiler's own description of an H100, so that a mistake there is caught.
#pragma once

#include <array>
#include <cstddef>

namespace nvfuser_bench::stand_in::h100 {

constexpr int kArchitecture = 90;
constexpr size_t kMemoryBytes = size_t{79} << 30;
constexpr int kCacheBytes = 50 << 20;

constexpr int kMultiprocessors = 132;
// A cluster lies within one group. How the multiprocessors are grouped differs from card to card.
constexpr std::array kGroups{18, 18, 18, 18, 16, 16, 16, 12};
constexpr int kPortableCluster = 8;
constexpr int kLargestCluster = 16;

// Of one multiprocessor.
constexpr int kResidentThreads = 2048;
constexpr int kResidentBlocks = 32;
constexpr int kRegisters = 64 << 10;
constexpr int kSharedBytes = 228 << 10;

// Of one block.
constexpr int kWarp = 32;
constexpr int kBlockThreads = 1024;
constexpr int kReservedSharedBytes = 1 << 10;
constexpr int kSharedBytesWithoutOptIn = 48 << 10;
constexpr int kSharedBytesWithOptIn = kSharedBytes - kReservedSharedBytes;

constexpr std::array kBlockLimits{1024, 1024, 64};
constexpr std::array kGridLimits{0x7fffffff, 65535, 65535};

}  // namespace nvfuser_bench::stand_in::h100
