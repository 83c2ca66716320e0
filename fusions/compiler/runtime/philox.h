// Philox4x32-7 (Salmon et al., 2011), the fewest rounds that pass BigCrush. Element i of a random
// tensor is halfword i % 8 of the block for counter i / 8, on every device and in every schedule.
#pragma once

#include "fusions/compiler/runtime/arguments.h"

namespace nvfuser_bench::runtime {

using Bits64 = unsigned long long;

constexpr int kPhiloxRounds = 7;
constexpr int kElementsPerCounter = 8;
constexpr unsigned kPhiloxMultiplier0 = 0xd2511f53;
constexpr unsigned kPhiloxMultiplier1 = 0xcd9e8d57;

inline unsigned roundKey0(Bits64 key, unsigned round) { return key + round * 0x9e3779b9; }
inline unsigned roundKey1(Bits64 key, unsigned round) { return (key >> 32) + round * 0xbb67ae85; }

class PhiloxBlock {
 public:
  PhiloxBlock(Bits64 key, Bits64 counter) : a_(counter), b_(counter >> 32) {
    for (int round = 0; round < kPhiloxRounds; ++round) {
      const Bits64 first = Bits64{a_} * kPhiloxMultiplier0;
      const Bits64 second = Bits64{c_} * kPhiloxMultiplier1;
      a_ = (second >> 32) ^ b_ ^ roundKey0(key, round);
      b_ = second;
      c_ = (first >> 32) ^ d_ ^ roundKey1(key, round);
      d_ = first;
    }
  }

  // By selection: indexing an array would take it out of a GPU's registers.
  float halfword(unsigned index) const {
    const unsigned word = index & 4 ? (index & 2 ? d_ : c_) : (index & 2 ? b_ : a_);
    return static_cast<float>(index & 1 ? word >> 16 : word & 0xffff);
  }

  void copyTo(unsigned (&words)[4]) const {
    words[0] = a_, words[1] = b_, words[2] = c_, words[3] = d_;
  }

 private:
  unsigned a_;
  unsigned b_;
  unsigned c_ = 0;
  unsigned d_ = 0;
};

inline float randomElement(Bits64 key, Bits64 index) {
  return PhiloxBlock(key, index / kElementsPerCounter).halfword(index % kElementsPerCounter);
}

}  // namespace nvfuser_bench::runtime
