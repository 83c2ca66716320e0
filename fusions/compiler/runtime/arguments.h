// What the host passes to a kernel. NVRTC has no standard library, so runtime headers use none.
#pragma once

namespace nvfuser_bench::runtime {

using Size = long long;

// A step of a CPU's band of columns has at most this many runs.
constexpr Size kMostRunsPerStep = 64;

// Storage types. Values are float once loaded.
enum class Half : unsigned short {};
enum class BFloat16 : unsigned short {};
enum class Bool : unsigned char {};
enum class Int32 : int {};
enum class Int64 : long long {};
enum class Float8E4M3 : unsigned char {};
enum class Float8E5M2 : unsigned char {};

// An integer tensor, of which a load gives only one digit in base 2^22. Unlike the whole number, a
// digit is exact as a float. The highest has the sign.
constexpr int kDigitBits = 22;
constexpr int kDigits = 3;

template <class Integer, int kPlace>
struct Digit {
  Integer whole;
};

// Takes a 64-bit integer, or a vector of them.
template <class Longs>
Longs digitOf(Longs whole, int place) {
  const Longs shifted = whole >> (kDigitBits * place);
  return place + 1 == kDigits ? shifted : shifted & ((1 << kDigitBits) - 1);
}

// How a tensor moves along the innermost loop.
enum class Access { Contiguous, Repeated, Strided };

enum class Reuse {
  Streamed,  // read from memory by every sweep that needs it
  Held,      // read once, and kept on chip for the later sweeps
  Shared,    // smaller than the domain, so the caches keep it
  ReadOnly,  // CUDA: shared, and written by no launch of the fusion, so loads may pass stores
};

// Divides a number below 2^31 as (number * multiplier) >> shift.
struct Divisor {
  Size multiplier = 1;
  Size shift = 0;
};

// A tile is the slices that one block or worker handles together. A split is a part of their
// length.
struct Tiling {
  Size stage = 0;        // the one stage that this launch runs, where slices are split
  Size splits = 1;       // of this launch
  Size partials = 1;     // that earlier launches left for each slice
  Size splitLength = 0;  // in the schedule's own steps; a product's rows per tile
  Size tileWidth = 1;    // columns: slices per tile; a product's columns per tile
  Size stepLength = 1;   // CPU: elements of a row, or runs of a band of columns
  Size fold = 1;
  Size copies = 1;
  Size spareRuns = 0;   // CPU: the runs after the last whole set of `copies`
  Size parts = 1;       // CPU: of partial sums
  Size lookahead = 0;   // CPU: the steps by which prefetching leads
  Size tiles = 0;       // CUDA, products and attention
  Size onlyMerges = 0;  // CUDA: this launch merges the partials of `stage`, and does nothing else
  // CUDA, in rounds: this launch has the `tiles` from `firstTile` on. The first `tilesBehind` of
  // them run the second stage, and the others the first.
  Size firstTile = 0;
  Size tilesBehind = 0;
  Divisor packetsPerRun{};  // CUDA, rows
};

// Loops are numbered from the outside in: the kept ones, the outer reduced ones, the innermost.
template <class Plan>
struct Arguments {
  static constexpr int kLoops = Plan::kKeptLoops + Plan::kOuterLoops + 1;
  static constexpr int kInner = kLoops - 1;

  struct Tensor {
    void* data;  // of random numbers: their key
    Size stride[kLoops];
  };

  Tiling tiling;
  void* workspace;
  Size extent[kLoops];
  Size count[Plan::kCounts + 1];
  Tensor tensor[Plan::kTensors];
};

// The most floats that a reduction keeps for one slice.
constexpr int kMaxStateFloats = 4;

}  // namespace nvfuser_bench::runtime
