// Cuts a model into regions. The rows of --workload and the torch.compile back end share this.
#pragma once

#include "fusions/compiler/cpu/description.h"
#include "utils/capture/lowering/lowering.h"

namespace nvfuser_bench::capture {

// Equal groups of calls are one region.
struct Region {
  enum class Kind { Fused, Library, Unsupported };

  Kind kind = Kind::Fused;
  std::string reason{};
  std::shared_ptr<const LoweredRegion> lowered{};  // Set if it is fused.
  std::vector<Subgraph> instances{};
};

struct Step {
  Subgraph part;
  int region = kNone;  // A view that costs nothing, forward or backward, belongs to none.
};

struct Partition {
  std::vector<Region> regions;
  std::vector<Step> steps;  // All calls, in an order in which they can run.
};

// `cpu` is empty for a GPU. It decides only which plain products are left to the library.
Partition partition(const CapturedModel& model, const std::optional<compiler::CpuDescription>& cpu);

// This processor as the compiler sees it, or nothing for a GPU.
std::optional<compiler::CpuDescription> processorFor(bool onCuda);

// Of a product or a convolution, and else 0.
double flopsOf(const CapturedModel& model, const Call& call);

}  // namespace nvfuser_bench::capture
