#include "utils/check/checker.h"

#include <ATen/ops/empty.h>

#include <random>

#include "fusions/compiler/executor/torch_types.h"
#include "utils/check/chunk_comparison.h"
#include "utils/check/hard_inputs.h"
#include "utils/check/masks.h"

namespace nvfuser_bench {

namespace {

// A result is replaced by its contiguous copy, but an input stays beside its own. For inputs of
// this size, those copies would set the peak memory of the whole run.
constexpr size_t kUncopiedInputBytes = 512 * kMiB;

// Returns the sum, modulo 2^64, of all whole 8-byte words in the tensor's storage.
int64_t checksum(const at::Tensor& tensor) {
  const auto words = static_cast<int64_t>(tensor.storage().nbytes() / sizeof(int64_t));
  const at::Tensor view = at::empty({0}, tensor.options().dtype(c10::kLong));
  return view.set_(tensor.storage(), 0, {words}, {1}).sum().item<int64_t>();
}

// Makes a tensor contiguous if its chunks would be narrow along its innermost axis in memory.
// Otherwise each chunk would touch every cache line of the tensor.
void layOutForParts(Tensors& tensors, const std::vector<TensorForm>& forms,
                    const Chunking& chunking, size_t limitBytes = SIZE_MAX) {
  for (size_t i = 0; i < tensors.size(); ++i) {
    const Axes& axes = forms[i].axes;
    for (const auto& [axis, multiple] : chunking.axes) {
      if (contains(axes, axis) && chunking.width * multiple < kLeastInnerWidth &&
          tensors[i].nbytes() < limitBytes && tensors[i].stride(indexOf(axes, axis)) == 1) {
        tensors[i] = tensors[i].contiguous();
      }
    }
  }
}

// Cuts `count` indices from `start` on into chunks.
std::vector<Part> partsOf(const Chunking& chunking, int64_t start, int64_t count) {
  std::vector<Part> parts;
  for (const int64_t end = start + count; start < end; start += chunking.width) {
    parts.push_back({chunking.axes, start, std::min(chunking.width, end - start)});
  }
  return parts;
}

// Takes one chunk's width at a random place, or more if that is needed to meet every hardship.
std::vector<Part> sampleOf(const Chunking& chunking, const SecondPass& second) {
  const int64_t least = chunking.cuts({second.cyclingAxis}) ? kHardshipCycle : 1;
  const int64_t count = std::min(std::max(chunking.width, least), chunking.extent);
  std::random_device random;
  return partsOf(chunking,
                 std::uniform_int_distribution<int64_t>(0, chunking.extent - count)(random), count);
}

// Returns the coarsest type in which the operation keeps a value on the way to its results: that
// of a matrix product, of a cast, or of an output that the backward pass reads. A cast that is only
// moved into an output, by views and joins, is that output's own rounding.
DataType intermediateType(const Operation& operation) {
  const compiler::Graph& graph = operation.fusion;
  DataType coarsest = operation.roundedOutput().value_or(DataType::Float);
  std::vector<bool> isComputedWith(graph.size());
  for (compiler::NodeId id = graph.size() - 1; id >= 0; --id) {
    const compiler::Node& node = graph[id];
    if (node.op == compiler::Op::Product || (node.op == compiler::Op::Cast && isComputedWith[id])) {
      coarsest = coarserOf(coarsest, node.dtype);
    }
    if (isComputedWith[id] ||
        !(node.isView() || node.isJoin() || node.op == compiler::Op::Broadcast)) {
      for (const compiler::NodeId operand : node.operands) {
        isComputedWith[operand] = true;
      }
    }
  }
  return coarsest;
}

// Returns the coarsest type that a kernel could compute in, given its inputs and outputs too.
DataType workingType(const Operation& operation) {
  DataType coarsest = intermediateType(operation);
  for (const compiler::Node& node : operation.fusion.nodes) {
    coarsest = coarserOf(coarsest, arithmeticTypeOf(node.dtype));
  }
  return coarsest;
}

// True for an output of ops::contiguous, whose layout is part of the work.
bool mustBeContiguous(const Operation& operation, size_t index) {
  const compiler::Graph& graph = operation.fusion;
  return !operation.derivative && index < graph.outputs.size() &&
         isLayoutCopy(graph[graph.outputs[index].value]);
}

}  // namespace

Checker::Checker(const Operation& operation, const Tensors& inputs)
    : operation_(operation),
      inputs_(inputs),
      forms_(operation.results()),
      resultCount_(forms_.size()),
      extents_(compiler::extentsOf(operation.fusion, inputs)),
      checksums_(checksums()) {
  for (const TensorForm& mask : operation.masks()) {
    forms_.push_back(mask);
  }
}

std::vector<int64_t> Checker::checksums() const {
  std::vector<int64_t> sums;
  for (const at::Tensor& input : inputs_) {
    sums.push_back(checksum(input));
  }
  return sums;
}

Tensors Checker::resultsOf(const Implementation& variant) const {
  Tensors results = callOnCopies(operation_, variant, inputs_, forms_.size() - resultCount_);
  for (size_t i = 0; i < results.size(); ++i) {
    at::Tensor& got = results[i];
    if (i >= resultCount_ && got.scalar_type() != c10::kBool) {
      got = got.gt(0);
    }
    const compiler::Sizes sizes = extents_.sizes(forms_[i].axes);
    if (got.sizes() != sizes || got.scalar_type() != compiler::scalarType(forms_[i].dtype)) {
      refuseForm(forms_[i], sizes, "this row", got, /*comparesType=*/true);
    }
    if (mustBeContiguous(operation_, i) && !got.is_contiguous()) {
      refuse("'", forms_[i].name, "' must be contiguous, but has the strides ", got.strides());
    }
    if (got.device() != inputs_[0].device()) {
      refuse("'", forms_[i].name, "' must be on ", inputs_[0].device(), ", not on ", got.device());
    }
  }
  return results;
}

void Checker::checkDropoutMasks(const Tensors& results, Verdict& verdict) const {
  for (size_t i = resultCount_; i < forms_.size(); ++i) {
    if (const auto keepRate = operation_.fusion.masks[i - resultCount_].keepRate) {
      const std::string fault =
          checkDropoutMask(results[i], forms_[i].axes, *keepRate, verdict.drawnMasks);
      verdict.failIfFirst(fault.empty() ? "" : forms_[i].name + ' ' + fault);
    }
  }
}

std::vector<Verdict> Checker::judge(std::vector<Tensors> results, const Implementation& reference,
                                    int64_t elementsPerPart,
                                    const std::optional<SecondPass>& second) const {
  const Chunking chunking = chunkingOf(operation_, extents_, elementsPerPart);
  // A sample of the chunks would say nothing about a mean.
  const bool isSampled = second && (operation_.derivative || !operation_.mean);
  const std::vector<Part> parts =
      isSampled ? sampleOf(chunking, *second) : partsOf(chunking, 0, chunking.extent);
  Tensors inputs = inputs_;
  std::vector<Verdict> verdicts(results.size());
  for (size_t i = 0; i < results.size(); ++i) {
    if (second) {
      verdicts[i].drawnMasks = second->earlier.at(i).drawnMasks;
    } else {
      layOutForParts(results[i], forms_, chunking);
    }
    checkDropoutMasks(results[i], verdicts[i]);
  }
  if (!second) {
    layOutForParts(inputs, operation_.inputs(), chunking, kUncopiedInputBytes);
  }
  // Hard inputs magnify the rounding of any intermediate value, such as a score near 100. So there
  // a kernel may round even those that the setup function keeps in float32.
  const DataType noiseType = second ? workingType(operation_) : intermediateType(operation_);
  const size_t together = forms_.size() > resultCount_ ? 1 : results.size();
  for (size_t first = 0; first < results.size(); first += together) {
    const Tensors masks(results[first].begin() + static_cast<int64_t>(resultCount_),
                        results[first].end());
    Reference expected(operation_, reference, inputs, masks, noiseType);
    ChunkComparison{operation_,
                    expected,
                    chunking,
                    parts,
                    {&results[first], together},
                    {&verdicts[first], together},
                    second.has_value()}
        .run(elementsPerPart);
  }
  return verdicts;
}

}  // namespace nvfuser_bench
