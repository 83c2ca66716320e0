#include "training/step/first_step_check.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/full.h>

#include <cmath>
#include <iomanip>

#include "base/algorithms.h"
#include "base/errors.h"
#include "training/step/data.h"
#include "training/step/trainer.h"
#include "utils/check/rounding_noise.h"
#include "utils/check/tolerance.h"

namespace nvfuser_bench::training {

namespace {

// Some gradients, such as that of the keys' bias, are zero apart from rounding. So an error is
// measured against at least this share of the typical gradient in its layer.
constexpr double kShareOfLayer = 0.125;
// A norm over a whole tensor differs little from one trial to the next.
constexpr int kMostTrials = 4;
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
      expected_(resultsOf(*makeReference(), 1)) {
  const auto squares =
      mapped(expected_, [](const Result& each) { return sumOfSquares(each.value); });
  // Each layer's sum of squares and number of elements.
  std::map<std::string, std::pair<double, double>> layers;
  const bool underflows =
      accuracyOf(precision.input).leastNormal > accuracyOf(DataType::Float).leastNormal;
  double largest = 1.0 / 16;
  for (size_t i = 0; i < expected_.size(); ++i) {
    layers[expected_[i].layer].first += squares[i];
    layers[expected_[i].layer].second += expected_[i].value.numel();
    if (i > 0 && underflows) {
      largest = std::max(largest, expected_[i].value.abs().max().item<double>());
    }
  }
  for (size_t i = 0; i < expected_.size(); ++i) {
    const auto [total, elements] = layers[expected_[i].layer];
    const double typical = std::sqrt(total / elements * expected_[i].value.numel());
    scales_.push_back(std::max({std::sqrt(squares[i]), kShareOfLayer * typical, 1e-30}));
  }
  if (underflows) {
    lossScale_ = std::exp2(std::floor(std::log2(kLargestScaledGradient / largest)));
  }
}

std::unique_ptr<Engine> FirstStepCheck::makeReference() const {
  return makeEager({setup_.model, {}, /*dropout=*/0, setup_.backend});
}

auto FirstStepCheck::resultsOf(Engine& engine, double scale, std::optional<int> noiseTrial) const
    -> std::vector<Result> {
  const Tensors parameters = placeParameters(engine, weights_);
  const Batch batch = placeBatch(engine, setup_.precision.input, seed_, length_, 0);
  const at::Tensor factor = engine.place(at::full({}, scale, c10::kFloat));
  PassResults pass;
  for (int passes = engine.firstOptimisedPass(); passes > 0; --passes) {
    for (const at::Tensor& parameter : parameters) {
      parameter.mutable_grad().reset();
    }
    const auto run = [&] { pass = forwardAndBackward(engine, parameters, batch, factor); };
    noiseTrial ? runWithRoundingNoise(setup_.precision.input, *noiseTrial, run) : run();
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
                         parameters[i].grad()});
    }
  }
  const c10::NoGradGuard withoutHistory;
  for (Result& result : results) {
    result.value =
        result.value.defined() ? result.value.to(engine.hardware()).detach() : result.value;
  }
  return results;
}

auto FirstStepCheck::distancesOf(const std::vector<Result>& results) const
    -> std::vector<Distance> {
  std::vector<Distance> distances(results.size());
  for (size_t i = 0; i < results.size(); ++i) {
    if (const at::Tensor& got = results[i].value; got.defined()) {
      const at::Tensor& expected = expected_[i].value;
      const at::Tensor errors = expected.sub(got, i == 0 ? 1 : 1 / lossScale_).neg_();
      if (const double norm = std::sqrt(sumOfSquares(errors)); !std::isnan(norm)) {
        distances[i] = {norm / scales_[i],
                        biasOf(errors, expected, scales_[i] / std::sqrt(expected.numel()))};
      }
    }
  }
  return distances;
}

auto FirstStepCheck::eagerDistances() -> const std::vector<Distance>& {
  if (eagerDistances_.empty()) {
    const bool isReference = setup_.precision.input == DataType::Float;
    eagerDistances_ =
        distancesOf(isReference ? expected_ : resultsOf(*makeEager(setup_), lossScale_));
  }
  return eagerDistances_;
}

auto FirstStepCheck::movements(int trial) -> const std::vector<Distance>& {
  if (!movements_.contains(trial)) {
    movements_[trial] = distancesOf(resultsOf(*makeReference(), lossScale_, trial));
  }
  return movements_[trial];
}

std::string FirstStepCheck::faultOf(size_t index, const Distance& distance) {
  const TypeAccuracy type = accuracyOf(setup_.precision.input);
  const auto isWithin = [&](double Distance::*figure, double tolerance) {
    const auto moved = [&](int trial) { return movements(trial)[index].*figure; };
    return isWithinAllowance(std::abs(distance.*figure) - tolerance, moved, kMostTrials);
  };
  const std::string& name = expected_[index].name;
  if (!isWithin(&Distance::error, type.tolerance)) {
    return concat(std::setprecision(3), name, " is off by ", distance.error,
                  " of its norm, which is more than rounding explains");
  }
  return isWithin(&Distance::bias, type.biasTolerance) ? "" : describeBias(name, distance.bias);
}

Verdict FirstStepCheck::judge(MakeEngine* make, const Peer* peer) {
  EngineSetup setup = setup_;
  setup.peer = peer;
  const std::vector<Distance> distances =
      make == makeEager ? eagerDistances() : distancesOf(resultsOf(*make(setup), lossScale_));
  Verdict verdict;
  for (size_t i = 0; i < distances.size(); ++i) {
    const double error = distances[i].error;
    verdict.maxError = std::max(verdict.maxError, error);
    const std::string fault = faultOf(i, distances[i]);
    if (fault.empty()) {
      continue;
    }
    verdict.failIfFirst(fault);
    if (make == makeAheadOfTime || std::isinf(error) || error > 2 * eagerDistances()[i].error) {
      refuse("wrong result: ", fault);
    }
  }
  return verdict;
}

}  // namespace nvfuser_bench::training
