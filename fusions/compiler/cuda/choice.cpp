#include "fusions/compiler/cuda/choice.h"

#include <vector>

#include "base/text.h"

namespace nvfuser_bench::compiler {

std::string describe(const GpuChoice& choice) {
  std::vector<std::string> parts{
      choice.columns ? "columns" : "rows", concat("threads=", choice.threads),
      concat("slices=", choice.slicesPerBlock), concat("packets=", choice.items),
      concat("resident=", choice.residentBlocks)};
  const auto addIf = [&](bool applies, const auto&... words) {
    if (applies) {
      parts.push_back(concat(words...));
    }
  };
  addIf(choice.cluster > 1, "cluster=", choice.cluster);
  addIf(choice.chunksPerBlock > 1, "chunks=", choice.chunksPerBlock);
  addIf(choice.tilesPerRound > 0, "round=", choice.tilesPerRound);
  addIf(choice.inputPath == InputPath::ThroughShared, "through-shared");
  addIf(choice.inputPath == InputPath::StaysInShared, "in-shared");
  addIf(!choice.sumsInRegisters, "sums-in-memory");
  addIf(choice.loadsWeightsEarly, "early-weights");
  return join(parts, " ");
}

}  // namespace nvfuser_bench::compiler
