#pragma once

#include "fusions/compiler/ir/extents.h"
#include "fusions/compiler/passes/program.h"

namespace nvfuser_bench::compiler {

// Sets the program's chunkLoop for a product that asks for chunks, or else says why it has none.
void findChunkLoop(Program& program);

// How a ChunkLoop is cut at given sizes.
struct Chunks : ChunkLoop::Cut {
  int64_t total = 0;
  int64_t length = 0;  // of each chunk, except for a shorter last one
};

// Returns nothing if the product is too small to be worth cutting.
std::optional<Chunks> chooseChunks(const Program& program, const Extents& extents);

}  // namespace nvfuser_bench::compiler
