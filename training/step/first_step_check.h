#pragma once

#include <cmath>
#include <map>

#include "training/engines/engine.h"
#include "utils/check/verdict.h"

namespace nvfuser_bench::training {

// Compares an engine's first step with an eager step in float32. Both run without dropout. The
// tolerances, the allowance for sensitivity and the test of bias are those of the operators.
class FirstStepCheck {
 public:
  // `weights` must outlive the check.
  FirstStepCheck(const Model& model, const Precision& precision, compiler::Backend& backend,
                 const Tensors& weights, int64_t seed, int64_t length);

  // Throws Error if the result is wrong. LibTorch's own 16-bit kernels can miss the tolerance, so a
  // result that comes from them is only marked inaccurate, as long as its error is at most twice
  // eager's.
  Verdict judge(MakeEngine* make, const Peer* peer = nullptr);

 private:
  struct Result {
    std::string name;
    std::string layer;
    at::Tensor value;
  };

  // How far one result is from the reference.
  struct Distance {
    double error = INFINITY;  // The norm of the difference, divided by that of the reference.
    double bias = 0;
  };

  std::unique_ptr<Engine> makeReference() const;
  std::vector<Result> resultsOf(Engine& engine, double scale,
                                std::optional<int> noiseTrial = std::nullopt) const;
  std::vector<Distance> distancesOf(const std::vector<Result>& results) const;
  const std::vector<Distance>& eagerDistances();
  const std::vector<Distance>& movements(int trial);
  std::string faultOf(size_t index, const Distance& distance);

  EngineSetup setup_;
  const Tensors& weights_;
  int64_t seed_;
  int64_t length_;
  std::vector<Result> expected_;
  std::vector<double> scales_;  // The norm by which each result's error is divided.
  double lossScale_ = 1;
  std::vector<Distance> eagerDistances_;
  std::map<int, std::vector<Distance>> movements_;  // By trial.
};

}  // namespace nvfuser_bench::training
