// The order of work within a kernel: a list of stages, each with one sweep over the slice.
#pragma once

#include "fusions/compiler/passes/program.h"

namespace nvfuser_bench::compiler {

// A buffer as one kernel uses it. An updated input appears twice: read, and written.
struct KernelTensor {
  BufferId buffer;
  NodeId value;
  int elementBytes;
  bool written;
  bool perElement;  // varies within a slice; otherwise it has one value per slice
  bool fullSize;    // is in memory, and has every axis of the domain
  bool random;
  bool partialSums;      // the kernel adds to it, in the row of the current part
  bool innerSums;        // has sums over parts of a slice, which the kernel takes on its way
  bool inPlace;          // is an input that the kernel overwrites
  bool readLater;        // is written here, and read by a kernel of the same program
  bool isConstant;       // is an input of the program that none of its kernels updates
  bool positions;        // is 0, 1, 2, ..., which a sweep counts and need not load
  bool lookup;           // is a gather's table, and the next tensor has its indices
  bool isIndex = false;  // is read by the runtime header, and not by generated code
  int firstStage = -1;   // the first and last stages that use it
  int lastStage = -1;

  bool addsUp() const { return partialSums || innerSums; }  // the operand of its value
  bool isLarge() const { return perElement && fullSize; }
  bool isReread() const { return isLarge() && !lookup && lastStage > firstStage; }
  bool isWeight() const { return perElement && !fullSize && !isIndex && isConstant; }
};

// A per-element value that later sweeps take from the chip, instead of computing it again.
struct KeptValue {
  int elementBytes;
  int firstStage;
  int lastStage;
  bool isCostly;  // otherwise it is kept because it stands for several inputs
};

struct Accumulator {
  Op kind;  // Sum, Max, Variance for both moments, or OnlineSum for the online maximum too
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
  std::vector<NodeId> slots;  // the values that perSlice computes for perElement
  Block perElement;
  std::vector<Accumulator> accumulators;

  bool sweeps() const { return !accumulators.empty() || !perElement.stores.empty(); }
};

struct StagedKernel {
  Axes domain;
  Axes elementAxes;
  std::vector<KernelTensor> tensors;
  std::map<NodeId, int> loads;  // the tensor that each loaded node comes from
  std::vector<NodeId> counts;   // the Count nodes, whose values the kernel takes as arguments
  std::map<NodeId, KeptValue> kept;
  std::vector<Stage> stages;

  bool reduces() const { return stages.size() > 1; }
  bool hasLookups() const { return anyOf(tensors, std::mem_fn(&KernelTensor::lookup)); }
  bool hasInnerSums() const { return anyOf(tensors, std::mem_fn(&KernelTensor::innerSums)); }
  int64_t partialSums() const;
  int64_t fullSizeOutputs() const;
  // The element size of each input and kept value that one stage hands to a later one. With
  // `stage`, only of those that are held from that stage to the next.
  std::vector<int> heldSizes(std::optional<int> stage = std::nullopt) const;
  // The sum of those sizes: the bytes that holding a slice takes for each of its elements.
  int heldBytes() const;
};

Accumulator accumulatorOf(const Node& reduction);

// With `keepsValues`, later stages reuse costly values instead of computing them again. Such a
// kernel needs a schedule that holds its slices on chip.
StagedKernel assignStages(const Program& program, const Segment& segment, bool keepsValues);

}  // namespace nvfuser_bench::compiler
