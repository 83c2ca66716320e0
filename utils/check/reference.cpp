#include "utils/check/reference.h"

#include "base/algorithms.h"
#include "base/errors.h"
#include "utils/check/rounding_noise.h"
#include "utils/operation/binding.h"

namespace nvfuser_bench {

namespace {

// Trials are kept for reuse while they hold fewer elements than this. The first always is.
constexpr int64_t kKeptTrialElements = 1 << 22;

// A part without terms adds nothing, although its own mean is NaN.
void weigh(Tensors& results, size_t count, double weight) {
  for (size_t i = 0; i < count && weight != 1; ++i) {
    results[i] = weight == 0 ? results[i].new_zeros(results[i].sizes()) : results[i].mul(weight);
  }
}

}  // namespace

Tensors callOnCopies(const Operation& operation, const Implementation& implementation,
                     Tensors inputs, size_t extras) {
  const compiler::Graph& graph = operation.timedGraph();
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
  for (size_t i = 0; i < results.size(); ++i) {
    if (!results[i].defined()) {
      refuse(i < graph.outputs.size() ? concat('\'', graph.outputs[i].name, '\'') : "a mask",
             " is an undefined tensor");
    }
  }
  results.insert(results.begin() + std::ssize(graph.outputs), updated.begin(), updated.end());
  return results;
}

Reference::Reference(const Operation& operation, const Implementation& forward, Tensors inputs,
                     const Tensors& masks, DataType noiseType)
    : operation_(operation),
      forward_(forward),
      inputs_(std::move(inputs)),
      forms_(operation.inputs()),
      noiseType_(noiseType),
      terms_(operation.mean ? termsIn(Part()) : 0) {
  inputs_.insert(inputs_.end(), masks.begin(), masks.end());
  std::ranges::copy(operation.masks(), std::back_inserter(forms_));
}

Tensors Reference::inputsIn(const Part& part) const {
  Tensors inputs;
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const at::Tensor input = part.of(inputs_[i], forms_[i].axes);
    // This converts in two steps, because ATen vectorises only the CPU's conversion to float32.
    inputs.push_back(input.is_floating_point() ? input.to(c10::kFloat).to(c10::kDouble) : input);
  }
  return inputs;
}

int64_t Reference::termsIn(const Part& part) const {
  Tensors inputs;
  for (size_t i = 0; i < operation_.fusion.inputs.size(); ++i) {
    inputs.push_back(part.of(inputs_[i], forms_[i].axes));
  }
  return operation_.mean.value().countTerms(inputs);
}

double Reference::weightOf(const Part& part) const {
  return terms_ == 0 || !part.axes.contains(operation_.mean.value().axis)
             ? 1
             : static_cast<double>(termsIn(part)) / static_cast<double>(terms_);
}

Tensors Reference::run(const Tensors& inputs) const {
  const auto relus = std::ranges::count_if(
      operation_.fusion.masks, [](const compiler::Mask& mask) { return !mask.keepRate; });
  try {
    const auto reference = [&](const Tensors& given) {
      return bindLibTorch(operation_, forward_, given).callWithMasks();
    };
    return callOnCopies(operation_, reference, inputs, relus);
  } catch (const Error& error) {
    refuse("the reference failed: ", error.what());
  }
}

const Tensors& Reference::expectedIn(const Part& part) {
  if (start_ != part.start) {
    expected_.clear();
    movements_.clear();
    expected_ = run(inputsIn(part));
    weigh(expected_, operation_.results().size(), weightOf(part));
    start_ = part.start;
  }
  return expected_;
}

std::vector<DataType> Reference::trialTypes() const {
  return unionOf(std::vector{noiseType_}, {DataType::Float});
}

at::Tensor Reference::movementIn(const Part& part, size_t index, DataType type, int trial) {
  const Tensors& expected = expectedIn(part);
  if (const auto kept = movements_.find({type, trial}); kept != movements_.end()) {
    return kept->second[index];
  }
  const Tensors inputs = inputsIn(part);
  Tensors moved;
  runWithRoundingNoise(type, trial, [&] { moved = run(inputs); });
  weigh(moved, operation_.results().size(), weightOf(part));
  int64_t elements = 0;
  for (size_t i = 0; i < moved.size(); ++i) {
    moved[i] = moved[i].to(c10::kDouble).sub(expected[i].to(c10::kDouble)).to(c10::kFloat);
    elements += moved[i].numel();
  }
  if (std::ssize(movements_) * elements < kKeptTrialElements) {
    movements_[{type, trial}] = moved;
  }
  return moved[index];
}

}  // namespace nvfuser_bench
