#include "utils/check/checker.h"

#include <ATen/ops/empty.h>

#include <cmath>
#include <iomanip>

#include "base/algorithms.h"
#include "base/errors.h"
#include "base/interrupt.h"
#include "fusions/compiler/executor/torch_types.h"
#include "utils/check/comparison.h"
#include "utils/check/masks.h"
#include "utils/operation/binding.h"

namespace nvfuser_bench {

namespace {

// Gradients get this multiple of the tolerance of the saved values' type, because cancellation
// magnifies the rounding of those values.
constexpr double kSavedValueAllowance = 4;
// Slices up to this length are judged by their own magnitude. Among many short slices, some have
// almost no variance, and so gradients far larger than the rest.
constexpr int64_t kShortSlice = 64;

// Returns the sum, modulo 2^64, of all whole 8-byte words in the tensor's storage.
int64_t checksum(const at::Tensor& tensor) {
  const auto words = static_cast<int64_t>(tensor.storage().nbytes() / sizeof(int64_t));
  const at::Tensor view = at::empty({0}, tensor.options().dtype(c10::kLong));
  return view.set_(tensor.storage(), 0, {words}, {1}).sum().item<int64_t>();
}

// Makes a tensor contiguous if its chunks would be narrow along its innermost axis in memory.
// Otherwise each chunk would touch every cache line of the tensor.
void layOutForParts(Tensors& tensors, const std::vector<TensorForm>& forms,
                    const Chunking& chunking) {
  for (size_t i = 0; i < tensors.size(); ++i) {
    const Axes& axes = forms[i].axes;
    if (contains(axes, chunking.axis) && chunking.width < 16 &&
        tensors[i].stride(indexOf(axes, chunking.axis)) == 1) {
      tensors[i] = tensors[i].contiguous();
    }
  }
}

}  // namespace

at::Tensor Checker::Part::of(const at::Tensor& tensor, const Axes& axes) const {
  return contains(axes, axis) ? tensor.narrow(indexOf(axes, axis), start, length) : tensor;
}

Checker::Checker(const Operation& operation, const Tensors& inputs)
    : operation_(operation),
      inputs_(inputs),
      inputForms_(operation.inputs()),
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

// Calls the implementation on copies of the inputs that it updates. Returns its outputs, then the
// updated inputs, and then the `extras` further tensors that it must return.
Tensors Checker::call(const Implementation& implementation, Tensors inputs, size_t extras) const {
  const compiler::Graph& graph = operation_.timedGraph();
  Tensors updated;
  for (const compiler::Update& update : graph.updates) {
    at::Tensor& state = inputs[indexOf(graph.inputs, update.input)];
    state = state.clone();
    updated.push_back(state);
  }
  Tensors results = implementation(inputs);
  if (results.size() != graph.outputs.size() + extras) {
    refuse("it returned ", results.size(), " tensors, but the fusion has ", graph.outputs.size(),
           " outputs", extras > 0 ? concat(" and ", extras, " masks") : "");
  }
  results.insert(results.begin() + std::ssize(graph.outputs), updated.begin(), updated.end());
  for (size_t i = 0; i < results.size(); ++i) {
    if (!results[i].defined()) {
      refuse("'", forms_[i].name, "' is an undefined tensor");
    }
  }
  return results;
}

Tensors Checker::resultsOf(const Implementation& variant) const {
  Tensors results = call(variant, inputs_, forms_.size() - resultCount_);
  for (size_t i = 0; i < results.size(); ++i) {
    at::Tensor& got = results[i];
    if (i >= resultCount_ && got.scalar_type() != c10::kBool) {
      got = got.gt(0);
    }
    const compiler::Sizes sizes = extents_.sizes(forms_[i].axes);
    const c10::ScalarType type = compiler::scalarType(forms_[i].dtype);
    if (got.sizes() != sizes || got.scalar_type() != type || got.device() != inputs_[0].device()) {
      refuse("'", forms_[i].name, "' must be ", type, ' ', c10::IntArrayRef(sizes), " on ",
             inputs_[0].device(), ", not ", got.scalar_type(), ' ', got.sizes(), " on ",
             got.device());
    }
  }
  return results;
}

// Runs the reference on one chunk. Returns its results, and then the operand of each ReLU.
Tensors Checker::expectedIn(const Part& part, const ReferencePass& pass) const {
  Tensors inputs;
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const at::Tensor input = part.of(pass.inputs[i], inputForms_[i].axes);
    // This converts in two steps, because ATen vectorises only the CPU's conversion to float32.
    inputs.push_back(input.is_floating_point() ? input.to(c10::kFloat).to(c10::kDouble) : input);
  }
  size_t relus = 0;
  for (size_t i = resultCount_; i < forms_.size(); ++i) {
    inputs.push_back(part.of(pass.results[0][i], forms_[i].axes));
    relus += operation_.fusion.masks[i - resultCount_].keepRate ? 0 : 1;
  }
  try {
    const auto reference = [&](const Tensors& given) {
      return bindLibTorch(operation_, pass.reference, given).callWithMasks();
    };
    return call(reference, inputs, relus);
  } catch (const Error& error) {
    refuse("the reference failed: ", error.what());
  }
}

// Each matrix product on a path rounds once more, and independent errors add in quadrature.
double Checker::roundingAllowance() const { return std::sqrt(1 + operation_.productDepth()); }

void Checker::compare(size_t index, const at::Tensor& expected, const Part& part,
                      const ReferencePass& pass) const {
  const TensorForm& form = forms_[index];
  const c10::ScalarType type = compiler::scalarType(form.dtype);
  double tolerance = toleranceOf(type);
  std::vector<int64_t> sliceDimensions;
  std::vector<int64_t> positionDimensions;
  if (operation_.derivative) {
    const DataType saved = operation_.roundedOutput().value_or(DataType::Float);
    tolerance =
        std::max(tolerance, kSavedValueAllowance * toleranceOf(compiler::scalarType(saved)));
    const Axes slice = without(form.axes, without(form.axes, reducedAxes(operation_.fusion)));
    for (size_t i = 0; extents_.count(slice) <= kShortSlice && i < slice.size(); ++i) {
      sliceDimensions.push_back(indexOf(form.axes, slice[i]));
    }
  }
  if (operation_.productDepth() > 0) {
    tolerance = std::max(tolerance, roundingAllowance() * toleranceOf(type));
    // Each row is judged by its own magnitude. The first rows under a causal mask average few
    // values, and so are far larger than the rest.
    sliceDimensions.assign(form.axes.empty() ? 0 : 1, -1);
    // The gradient of such a row can cancel completely and still have an error as large as its
    // neighbours', so their magnitudes count too.
    for (size_t i = 0; operation_.derivative && i + 1 < form.axes.size(); ++i) {
      if (anyOf(operation_.fusion.nodes, [&](const compiler::Node& node) {
            return node.op == compiler::Op::Position && node.axes[0] == form.axes[i];
          })) {
        positionDimensions.push_back(static_cast<int64_t>(i));
      }
    }
  }
  const Expectation expectation(expected, type, sliceDimensions, positionDimensions);
  for (size_t i = 0; i < pass.results.size(); ++i) {
    Verdict& verdict = pass.verdicts[i];
    const at::Tensor actual = part.of(pass.results[i][index], form.axes);
    const double error = expectation.errorOf(actual);
    verdict.maxError = std::max(verdict.maxError, error);
    if (error > tolerance && verdict.isAccurate()) {
      WrongElement wrong = expectation.worstOf(actual);
      if (contains(form.axes, part.axis)) {
        wrong.index[indexOf(form.axes, part.axis)] += part.start;
      }
      verdict.mismatch = concat(form.name, '[', join(wrong.index, ", "), "] is ", wrong.actual,
                                " but should be ", wrong.expected, std::setprecision(2), " (error ",
                                error, ", tolerance ", tolerance, ")");
    }
  }
}

void Checker::checkMasks(const Tensors& expected, const Part& part,
                         const ReferencePass& pass) const {
  const double tolerance = roundingAllowance() * toleranceOf(compiler::scalarType(forms_[0].dtype));
  size_t nextOperand = resultCount_;
  for (size_t i = resultCount_; i < forms_.size(); ++i) {
    const at::Tensor& mask = pass.results[0][i];
    std::string fault;
    if (const auto keepRate = operation_.fusion.masks[i - resultCount_].keepRate) {
      fault = part.start == 0 ? checkKeepRate(mask, *keepRate) : "";
    } else {
      fault = checkRelu(part.of(mask, forms_[i].axes), expected[nextOperand++], tolerance);
    }
    if (!fault.empty() && pass.verdicts[0].isAccurate()) {
      pass.verdicts[0].mismatch = forms_[i].name + ' ' + fault;
    }
  }
}

void Checker::compareWithReference(const ReferencePass& pass, const Chunking& chunking,
                                   int64_t elementsPerPart) const {
  // A small result is compared only once it is complete, since one chunk says little about its
  // magnitude. So is a gradient to which every chunk adds.
  const auto isSummed = [&](size_t i) {
    return operation_.derivative && !contains(forms_[i].axes, chunking.axis);
  };
  Tensors whole;
  for (size_t i = 0; i < resultCount_; ++i) {
    const at::Tensor& result = pass.results[0][i];
    const bool isGathered = result.numel() <= elementsPerPart || isSummed(i);
    whole.push_back(isGathered ? result.new_zeros(result.sizes(), c10::kDouble) : at::Tensor());
  }
  for (int64_t start = 0; start < chunking.extent; start += chunking.width) {
    stopIfInterrupted();
    const Part part{chunking.axis, start, std::min(chunking.width, chunking.extent - start)};
    const Tensors expected = expectedIn(part, pass);
    checkMasks(expected, part, pass);
    for (size_t i = 0; i < resultCount_; ++i) {
      const at::Tensor like = part.of(pass.results[0][i], forms_[i].axes);
      if (expected[i].sizes() != like.sizes()) {
        refuse("the reference gave '", forms_[i].name, "' the sizes ", expected[i].sizes(),
               ", not ", like.sizes());
      }
      if (isSummed(i)) {
        whole[i].add_(expected[i]);
      } else if (whole[i].defined()) {
        part.of(whole[i], forms_[i].axes).copy_(expected[i]);
      } else {
        compare(i, expected[i], part, pass);
      }
    }
  }
  for (size_t i = 0; i < resultCount_; ++i) {
    if (whole[i].defined()) {
      compare(i, whole[i], {}, pass);
    }
  }
}

std::vector<Verdict> Checker::judge(std::vector<Tensors> results, const Implementation& reference,
                                    int64_t elementsPerPart) const {
  const Chunking chunking = chunkingOf(operation_.fusion, extents_, elementsPerPart);
  Tensors inputs = inputs_;
  layOutForParts(inputs, inputForms_, chunking);
  for (Tensors& each : results) {
    layOutForParts(each, forms_, chunking);
  }
  std::vector<Verdict> verdicts(results.size());
  const size_t together = forms_.size() > resultCount_ ? 1 : results.size();
  for (size_t first = 0; first < results.size(); first += together) {
    compareWithReference(
        {reference, inputs, {&results[first], together}, {&verdicts[first], together}}, chunking,
        elementsPerPart);
  }
  return verdicts;
}

}  // namespace nvfuser_bench
