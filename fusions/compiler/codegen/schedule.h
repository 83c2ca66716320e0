#pragma once

#include "fusions/compiler/passes/loops.h"

namespace nvfuser_bench::compiler {

// What a scheduler offers for one kernel. A `Choice` is a small struct of its back end's, which
// apply() turns into a Schedule.
template <class Choice>
struct Candidates {
  // The rules take the first, and --autotune times them all. Without one, the kernel is declined.
  std::vector<Choice> choices{};
  std::vector<std::string> declined{};  // what was ruled out, and why
};

// What a CUDA launch asks of memory, counted from its plan.
struct LaunchWork {
  int64_t bytes = 0;
  int64_t bytesInFlight = 0;  // of one block
  int64_t serialTrips = 0;    // the batches of loads that a thread waits for, one after another
};

// What all launches of a CUDA kernel come to.
struct KernelWork {
  int64_t leastBytes = 0;  // of moving each large tensor once
  int64_t threads = 0;     // each counted once for every tile that it visits
  int64_t sweepLoops = 0;  // the sweeps that loop over chunks
  int64_t chunks = 0;      // the turns that all threads take through each of those loops
};

// What is the same for all launches of a CUDA kernel.
struct BlockShape {
  int threads = 1;
  int sharedBytes = 0;
  int cluster = 1;
};

struct Launch {
  runtime::Tiling tiling;
  int64_t blocks;  // CUDA blocks, or CPU workers
  LaunchWork work{};
};

using Constants = std::vector<std::pair<std::string, int64_t>>;

// Each is a class of the runtime headers.
enum class TileKind { Rows, Columns, PackedRows, TransposedRows, Scatter, Transposing };

// How one kernel runs at given sizes on a given device.
struct Schedule {
  TileKind tile = TileKind::Rows;
  LoopNest nest{};
  // What several sweeps read stays on chip in between: in registers, or in the core's cache.
  bool holdsSlice = false;
  bool holdsFarAway = false;       // on a CPU: only the shared cache has room for that
  bool loadsWeightsEarly = false;  // on CUDA
  std::vector<int> transposed{};   // the tensors that a transposing tile turns around
  // What the source is specialised on, beside the number of loops and the kinds of access.
  Constants constants{};
  std::vector<Launch> launches{};
  BlockShape block{};          // on CUDA
  int64_t parts = 1;           // the rows of each tensor of partial sums
  int64_t workspaceBytes = 0;  // on CUDA; a CPU kernel reports its own
  KernelWork work{};           // on CUDA
  std::string label{};
};

// One launch, or one for each stage where slices are split: a launch's end is the only barrier
// between the parts of a slice. `blocksFor` maps the number of splits to a launch's size.
template <class BlocksFor>
std::vector<Launch> launchesFor(const StagedKernel& kernel, runtime::Tiling tiling,
                                BlocksFor blocksFor) {
  std::vector<Launch> launches;
  const int64_t splits = tiling.splits;
  tiling.partials = splits;
  for (size_t stage = 0; stage < (splits > 1 ? kernel.stages.size() : 1); ++stage) {
    tiling.stage = static_cast<int64_t>(stage);
    tiling.splits = kernel.stages[stage].sweeps() ? splits : 1;
    if (const int64_t blocks = blocksFor(tiling.splits); blocks > 0) {
      launches.push_back({tiling, blocks});
    }
  }
  return launches;
}

// For example "columns, fold 49, held".
std::string describeSchedule(const StagedKernel& kernel, const Schedule& schedule, int64_t splits);

}  // namespace nvfuser_bench::compiler
