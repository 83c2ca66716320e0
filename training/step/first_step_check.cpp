#include "training/step/first_step_check.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/full.h>

#include <cmath>
#include <iomanip>

#include "base/algorithms.h"
#include "base/errors.h"
#include "training/step/data.h"
#include "training/step/trainer.h"

namespace nvfuser_bench::training {

namespace {

// Some gradients, such as that of the keys' bias, are zero apart from rounding. So an error is
// measured against at least this share of the typical gradient in its layer.
constexpr double kShareOfLayer = 0.125;
// A gradient can move this much if a ReLU passes one element in one run and not in the other.
constexpr double kReluTolerance = 0x1p-6;
// The check scales the loss so that the largest gradient is near this. fp16 gradients and their
// partial sums then neither overflow nor underflow.
constexpr double kLargestScaledGradient = 0x1p11;

// This avoids ATen's norm, which loses digits on large tensors.
double sumOfSquares(const at::Tensor& x) { return x.square().sum().item<double>(); }

}  // namespace

FirstStepCheck::FirstStepCheck(const Model& model, const Precision& precision,
                               compiler::Backend& backend, const Tensors& weights, int64_t seed,
                               int64_t length)
    : setup_{model, precision, /*dropout=*/0, backend},
      weights_(weights),
      seed_(seed),
      length_(length),
      expected_(resultsOf(*makeEager({model, {}, 0, backend}), 1)) {
  const auto squares =
      mapped(expected_, [](const Result& each) { return sumOfSquares(each.value); });
  // Each layer's sum of squares and number of elements.
  std::map<std::string, std::pair<double, double>> layers;
  double largest = 1.0 / 16;
  for (size_t i = 0; i < expected_.size(); ++i) {
    layers[expected_[i].layer].first += squares[i];
    layers[expected_[i].layer].second += expected_[i].value.numel();
    if (i > 0 && precision.input == DataType::Half) {
      largest = std::max(largest, expected_[i].value.abs().max().item<double>());
    }
  }
  for (size_t i = 0; i < expected_.size(); ++i) {
    const auto [total, elements] = layers[expected_[i].layer];
    const double typical = std::sqrt(total / elements * expected_[i].value.numel());
    scales_.push_back(std::max({std::sqrt(squares[i]), kShareOfLayer * typical, 1e-30}));
  }
  if (precision.input == DataType::Half) {
    lossScale_ = std::exp2(std::floor(std::log2(kLargestScaledGradient / largest)));
  }
}

auto FirstStepCheck::resultsOf(Engine& engine, double scale) const -> std::vector<Result> {
  const Tensors parameters = placeParameters(engine, weights_);
  const Batch batch = placeBatch(engine, setup_.precision.input, seed_, length_, 0);
  const at::Tensor factor = engine.place(at::full({}, scale, c10::kFloat));
  PassResults pass;
  for (int passes = engine.firstOptimisedPass(); passes > 0; --passes) {
    for (const at::Tensor& parameter : parameters) {
      parameter.mutable_grad().reset();
    }
    pass = forwardAndBackward(engine, parameters, batch, factor);
    engine.endStep();
  }

  std::vector<Result> results{{"the output", "output", pass.output}};
  for (const at::Tensor& input : pass.inputs) {
    if (input.requires_grad()) {
      results.push_back({"the gradient of the input", "input", input.grad()});
    }
  }
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (const Parameter& form = setup_.model.parameters[i]; parameters[i].requires_grad()) {
      results.push_back({concat("the gradient of ", form.layer, '.', form.name), form.layer,
                         parameters[i].grad(), form.kind == Parameter::Kind::Table});
    }
  }
  const c10::NoGradGuard withoutHistory;
  for (Result& result : results) {
    result.value =
        result.value.defined() ? result.value.to(engine.hardware()).detach() : result.value;
  }
  return results;
}

double FirstStepCheck::tolerance() const {
  const DataType dtype = setup_.precision.input;
  const double ofType = dtype == DataType::Float  ? 0x1p-12
                        : dtype == DataType::Half ? 0x1p-6
                                                  : 0x1p-3;
  return std::max(ofType, setup_.model.hasRelu ? kReluTolerance : 0);
}

std::vector<double> FirstStepCheck::errorsOf(const std::vector<Result>& results) const {
  std::vector<double> errors(results.size(), INFINITY);
  for (size_t i = 0; i < results.size(); ++i) {
    if (const at::Tensor& got = results[i].value; got.defined()) {
      const double unscale = i == 0 ? 1 : 1 / lossScale_;
      const double distance = std::sqrt(sumOfSquares(expected_[i].value.sub(got, unscale)));
      errors[i] = std::isnan(distance) ? INFINITY : distance / scales_[i];
    }
  }
  return errors;
}

const std::vector<double>& FirstStepCheck::eagerErrors() {
  if (eagerErrors_.empty()) {
    const bool isReference = setup_.precision.input == DataType::Float;
    eagerErrors_ = errorsOf(isReference ? expected_ : resultsOf(*makeEager(setup_), lossScale_));
  }
  return eagerErrors_;
}

Verdict FirstStepCheck::judge(MakeEngine* make) {
  const std::vector<double> errors =
      make == makeEager ? eagerErrors() : errorsOf(resultsOf(*make(setup_), lossScale_));
  Verdict verdict{std::ranges::max(errors)};
  for (size_t i = 0; i < errors.size(); ++i) {
    if (errors[i] <= tolerance()) {
      continue;
    }
    verdict.mismatch = concat(std::setprecision(3), expected_[i].name, " is off by ", errors[i],
                              " of its norm, and the tolerance is ", tolerance());
    const bool isLibTorchs = make != makeAheadOfTime || expected_[i].isLookedUp;
    if (!isLibTorchs || std::isinf(errors[i]) || errors[i] > 2 * eagerErrors()[i]) {
      refuse("wrong result: ", verdict.mismatch);
    }
  }
  return verdict;
}

}  // namespace nvfuser_bench::training
