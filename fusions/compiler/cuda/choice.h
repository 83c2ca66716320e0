// What the CUDA scheduler decides for a kernel over slices. All else follows from it and the sizes.
#pragma once

#include <cstdint>
#include <string>

namespace nvfuser_bench::compiler {

// How a kernel's large inputs reach its threads.
enum class InputPath {
  Registers,      // straight from memory
  ThroughShared,  // copied to shared memory one tile ahead, and then held in registers
  StaysInShared,  // copied to shared memory, where every sweep reads them
};

struct GpuChoice {
  bool columns = false;  // lanes run along the kept axis
  int64_t threads = 0;
  int64_t slicesPerBlock = 1;
  int64_t items = 1;    // the packets of a thread's chunk
  int64_t cluster = 1;  // blocks that hold their slices together
  InputPath inputPath = InputPath::Registers;
  int64_t chunksPerBlock = 1;  // a longer slice is split over several blocks
  // If not 0, each launch takes only this many split tiles, so that L2 serves their second read.
  int64_t tilesPerRound = 0;
  int64_t residentBlocks = 1;  // registers are limited so that this many blocks fit at once
  bool sumsInRegisters = true;
  bool loadsWeightsEarly = false;

  bool operator==(const GpuChoice&) const = default;
};

std::string describe(const GpuChoice& choice);

}  // namespace nvfuser_bench::compiler
