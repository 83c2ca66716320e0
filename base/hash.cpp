#include "base/hash.h"

#include <iomanip>

#include "base/text.h"

namespace nvfuser_bench {

uint64_t stableHash(std::string_view bytes) {
  constexpr uint64_t kOffsetBasis = 0xcbf29ce484222325;
  constexpr uint64_t kPrime = 0x100000001b3;
  uint64_t hash = kOffsetBasis;
  for (const unsigned char byte : bytes) {
    hash = (hash ^ byte) * kPrime;
  }
  return hash;
}

std::string stableDigest(std::string_view bytes) {
  return concat(std::hex, std::setfill('0'), std::setw(kDigestLength), stableHash(bytes));
}

}  // namespace nvfuser_bench
