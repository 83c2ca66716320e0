#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace nvfuser_bench {

// The 64-bit FNV-1a hash. Unlike std::hash, it is the same with every compiler and standard
// library, so it may be stored in files. It detects accidents, not tampering.
uint64_t stableHash(std::string_view bytes);

constexpr size_t kDigestLength = 16;
// The same hash as kDigestLength hexadecimal digits.
std::string stableDigest(std::string_view bytes);

}  // namespace nvfuser_bench
