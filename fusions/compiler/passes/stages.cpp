// Orders the work of one kernel. A value that needs a finished reduction cannot be computed in the
// sweep that accumulates it, so it waits for the next sweep over the slice. A softmax takes three:
//
//   Graph              Stage   Once for each slice   For each element
//   m = max(x)         0                             load x; accumulate max(x)
//   e = exp(x - m)     1       m                     load x; e = exp(x - m); accumulate sum(e)
//   r = 1 / sum(e)     2       r                     store e * r
//   y = e * r
//
// Stage 2 needs e again. The pass either keeps it from stage 1 or computes it anew, and the
// pipeline offers both to the scheduler. The pass also records which stages use each tensor, which
// tells a schedule how much it must hold on chip to read the slice only once.
#include "fusions/compiler/passes/stages.h"

#include <numeric>

#include "base/algorithms.h"
#include "fusions/compiler/ir/data_type.h"

namespace nvfuser_bench::compiler {

namespace {

class StageAssigner {
 public:
  StageAssigner(const Program& program, const Segment& segment, bool keepsValues)
      : program_(program), graph_(program.graph), segment_(segment), keepsValues_(keepsValues) {
    kernel_.domain = segment.domain;
    kernel_.elementAxes = segment.elementAxes();
  }

  StagedKernel run() && {
    for (const auto& [value, buffer] : segment_.loads) {
      kernel_.loads[value] = addTensor({value, buffer}, false);
      if (const std::optional<Lookup>& lookup = program_.buffers[buffer].lookup) {
        addIndexTensor({value, lookup->indices});
      }
    }
    placeRoots(earliestStages());
    for (size_t index = 0; index < kernel_.stages.size(); ++index) {
      fillStage(static_cast<int>(index));
    }
    if (const std::optional<Buckets>& buckets = segment_.scatters) {
      for (const BufferId buffer : {buckets->begins, buckets->ends, buckets->members}) {
        addIndexTensor({buckets->scatter, buffer});
      }
    }
    return std::move(kernel_);
  }

 private:
  bool isPerElement(NodeId id) const { return intersects(graph_[id].axes, kernel_.elementAxes); }
  bool isLeaf(NodeId id) const {
    return segment_.loads.contains(id) || graph_[id].isReduction() ||
           graph_[id].op == Op::ScatterAdd;
  }

  // True for a sum that varies within this kernel's slices. No stage waits for one.
  bool isOnlyStored(NodeId id) const {
    return graph_[id].isReduction() && contains(segment_.reductions, id) && isPerElement(id);
  }

  // No tensor of a scatter has its whole domain. There the large ones have a row for each term, or
  // for each place.
  bool isFullSize(const Axes& axes) const {
    if (!segment_.scatters) {
      return sameSet(axes, kernel_.domain);
    }
    const Axes indexed = graph_[segment_.scatters->scatter].attributeAxes();
    return intersects(axes, indexed) && isSubset(without(kernel_.domain, indexed), axes);
  }

  int addTensor(const Store& access, bool written) {
    const Buffer& buffer = program_.buffers[access.buffer];
    const bool random = buffer.randomStream.has_value();
    const bool counted = buffer.holdsPositions && isPerElement(access.value);
    kernel_.tensors.push_back(
        {.buffer = access.buffer,
         .value = access.value,
         // A random element takes 16 bits of its generator's output.
         .elementBytes = random ? 2 : info(buffer.dtype).bytes,
         .written = written,
         .perElement = isPerElement(access.value),
         .fullSize = !random && !counted && isFullSize(buffer.axes),
         .random = random,
         .partialSums = written && graph_[access.value].op == Op::PartialSum,
         .innerSums = written && graph_[access.value].op == Op::Sum && isOnlyStored(access.value),
         .inPlace = written && program_.isInput(access.buffer),
         .readLater = written && program_.isLoaded(access.buffer),
         .isConstant = program_.isConstant(access.buffer),
         .positions = counted,
         .lookup = buffer.lookup.has_value()});
    return static_cast<int>(kernel_.tensors.size()) - 1;
  }

  void addIndexTensor(const Store& access) {
    KernelTensor& tensor = kernel_.tensors[addTensor(access, false)];
    tensor.isIndex = true;
    tensor.fullSize = false;
  }

  // The first stage in which each node can be computed. A reduction is ready one stage after its
  // operand.
  std::vector<size_t> earliestStages() const {
    std::vector<size_t> earliest(graph_.nodes.size(), 0);
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (contains(segment_.reductions, id)) {
        earliest[id] = earliest[graph_[id].operands[0]] + (isOnlyStored(id) ? 0 : 1);
      } else if (!isLeaf(id)) {
        for (const NodeId operand : graph_[id].operands) {
          earliest[id] = std::max(earliest[id], earliest[operand]);
        }
      }
    }
    return earliest;
  }

  // Creates the stages, and gives each accumulator and each store to one of them.
  void placeRoots(const std::vector<size_t>& earliest) {
    auto& stages = kernel_.stages;
    stages.resize(1);
    for (const NodeId id : segment_.reductions) {
      if (!isOnlyStored(id)) {
        stages.resize(std::max(stages.size(), earliest[id] + 1));
        appendUnique(stages[earliest[id] - 1].accumulators, accumulatorOf(graph_[id]));
      }
    }
    for (const Store& store : segment_.stores) {
      const int tensor = addTensor(store, true);
      if (!isPerElement(store.value)) {
        stages.back().perSlice.stores.push_back(tensor);
      } else if (program_.isInput(store.buffer)) {
        stages.back().perElement.stores.push_back(tensor);  // after every read of the old value
      } else {
        stages[earliest[store.value]].perElement.stores.push_back(tensor);
      }
    }
  }

  std::vector<NodeId> storedValues(const Block& block) const {
    std::vector<NodeId> values;
    for (const int tensor : block.stores) {
      const NodeId value = kernel_.tensors[tensor].value;
      values.push_back(kernel_.tensors[tensor].addsUp() ? graph_[value].operands[0] : value);
    }
    return values;
  }

  bool endsSweep(NodeId id) const { return isLeaf(id) || !isPerElement(id); }

  std::vector<NodeId> sweptAncestry(NodeId value) const {
    return graph_.ancestry({value}, [&](NodeId id) { return endsSweep(id); });
  }

  bool isCostly(NodeId value) const {
    return anyOf(sweptAncestry(value), [&](NodeId id) {
      return isPerElement(id) && (graph_[id].op == Op::Random || graph_[id].isCostly());
    });
  }

  // Keeping a value takes room on chip. That pays if it is costly to compute, or if it replaces
  // several inputs that would have to be held instead.
  bool isWorthKeeping(NodeId value) const {
    return isCostly(value) || std::ranges::count_if(sweptAncestry(value), [&](NodeId id) {
                                return isLeaf(id) && sameSet(graph_[id].axes, kernel_.domain);
                              }) > 1;
  }

  // Lists the nodes that a stage's accumulators and stores need. Each stage computes its own
  // per-slice values, so that a schedule can overlap the first stage of one slice with the last
  // stage of another.
  void fillStage(int index) {
    Stage& stage = kernel_.stages[index];
    std::vector<NodeId> roots = storedValues(stage.perElement);
    for (const Accumulator& accumulator : stage.accumulators) {
      roots.push_back(accumulator.operand);
    }
    const auto isTakenOver = [&](NodeId id) {
      return keepsValues_ && firstStage_.contains(id) && firstStage_.at(id) < index &&
             isWorthKeeping(id);
    };
    const auto stops = [&](NodeId id) { return endsSweep(id) || isTakenOver(id); };
    for (const NodeId id : graph_.ancestry(roots, stops)) {
      if (isTakenOver(id)) {
        kernel_.kept[id] = {info(graph_[id].dtype).bytes, firstStage_.at(id), index, isCostly(id)};
      } else if (!endsSweep(id)) {
        firstStage_.emplace(id, index);
      }
      const bool isLiteral = graph_[id].op == Op::Constant && !isLeaf(id);
      (isPerElement(id) || isLiteral ? stage.perElement.nodes : stage.slots).push_back(id);
    }
    stage.perSlice.nodes = graph_.ancestry(unionOf(stage.slots, storedValues(stage.perSlice)),
                                           [&](NodeId id) { return isLeaf(id); });
    recordUses(stage.perSlice, index);
    recordUses(stage.perElement, index);
  }

  void recordUses(const Block& block, int stage) {
    std::vector<int> used = block.stores;
    for (const NodeId id : block.nodes) {
      if (kernel_.loads.contains(id)) {
        used.push_back(kernel_.loads.at(id));
      } else if (graph_[id].op == Op::Count) {
        appendUnique(kernel_.counts, id);
      }
    }
    for (const int index : used) {
      KernelTensor& tensor = kernel_.tensors[index];
      tensor.firstStage = tensor.firstStage < 0 ? stage : tensor.firstStage;
      tensor.lastStage = stage;
    }
  }

  const Program& program_;
  const Graph& graph_;
  const Segment& segment_;
  bool keepsValues_;
  std::map<NodeId, int> firstStage_;  // for each per-element value, the first stage to compute it
  StagedKernel kernel_;
};

}  // namespace

int64_t StagedKernel::partialSums() const {
  return std::count_if(tensors.begin(), tensors.end(),
                       [](const KernelTensor& tensor) { return tensor.partialSums; });
}

int64_t StagedKernel::fullSizeOutputs() const {
  return std::count_if(tensors.begin(), tensors.end(), [](const KernelTensor& tensor) {
    return tensor.written && tensor.isLarge();
  });
}

std::vector<int> StagedKernel::heldSizes(std::optional<int> stage) const {
  std::vector<int> sizes;
  const auto add = [&](const auto& held) {
    if (!stage || (held.firstStage <= *stage && *stage < held.lastStage)) {
      sizes.push_back(held.elementBytes);
    }
  };
  for (const KernelTensor& tensor : tensors) {
    if (tensor.isReread()) {
      add(tensor);
    }
  }
  for (const auto& [id, value] : kept) {
    add(value);
  }
  return sizes;
}

int StagedKernel::heldBytes() const {
  const std::vector<int> sizes = heldSizes();
  return std::accumulate(sizes.begin(), sizes.end(), 0);
}

Accumulator accumulatorOf(const Node& reduction) {
  const Op op = reduction.op;
  return {op == Op::Mean         ? Op::Variance
          : op == Op::OnlineMax  ? Op::OnlineSum
          : op == Op::ScatterAdd ? Op::Sum
                                 : op,
          reduction.operands[0]};
}

StagedKernel assignStages(const Program& program, const Segment& segment, bool keepsValues) {
  return StageAssigner(program, segment, keepsValues).run();
}

}  // namespace nvfuser_bench::compiler
