// The order of work within a kernel. A value that needs a finished reduction must wait for the
// next sweep over the slice, so a kernel is a list of stages with one sweep each.
#pragma once

#include "fusions/compiler/passes/program.h"

namespace nvfuser_bench::compiler {

// A buffer as one kernel uses it. An updated input appears twice: read, and written.
struct KernelTensor {
  BufferId buffer;
  NodeId value;
  int elementBytes;
  bool written;
  bool perElement;  // else one value per slice
  bool fullSize;    // is in memory, and has every axis of the domain
  bool random;
  bool partialSums;  // is added to, in the row of the current part
  bool inPlace;
  bool readLater;   // by a kernel of the same program
  bool isConstant;  // is an input of the program that none of its kernels updates
  int firstStage = -1;
  int lastStage = -1;

  bool isLarge() const { return perElement && fullSize; }
  bool isReread() const { return isLarge() && lastStage > firstStage; }
  bool isWeight() const { return perElement && !fullSize && isConstant; }
};

// A per-element value that later sweeps take from the chip, instead of computing it again.
struct KeptValue {
  int elementBytes;
  int firstStage;
  int lastStage;
};

struct Accumulator {
  Op kind;  // Sum, Max, or Variance for both moments
  NodeId operand;

  bool operator==(const Accumulator&) const = default;
};

// Straight-line code: compute `nodes`, then write the tensors in `stores`.
struct Block {
  std::vector<NodeId> nodes;
  std::vector<int> stores;
};

struct Stage {
  Block perSlice;
  std::vector<NodeId> slots;  // what perSlice hands to perElement
  Block perElement;
  std::vector<Accumulator> accumulators;

  bool sweeps() const { return !accumulators.empty() || !perElement.stores.empty(); }
};

struct StagedKernel {
  Axes domain;
  Axes elementAxes;
  std::vector<KernelTensor> tensors;
  std::map<NodeId, int> loads;  // the tensor that each loaded node comes from
  std::vector<NodeId> counts;   // passed as arguments
  std::map<NodeId, KeptValue> kept;
  std::vector<Stage> stages;

  bool reduces() const { return stages.size() > 1; }
  int64_t partialSums() const;
  int64_t fullSizeOutputs() const;
  // The element size of each input or kept value that passes from a stage to a later one, and of
  // those that outlast `stage`.
  std::vector<int> heldSizes(std::optional<int> stage = std::nullopt) const;
  int heldBytes() const;
};

Accumulator accumulatorOf(const Node& reduction);

// A kernel that keeps values can only run with a schedule that holds its slices.
StagedKernel assignStages(const Program& program, const Segment& segment, bool keepsValues);

}  // namespace nvfuser_bench::compiler
