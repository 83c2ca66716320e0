#pragma once

#include "training/engines/engine.h"
#include "utils/check/verdict.h"

namespace nvfuser_bench::training {

// Judges an engine's first step, without dropout, by eager's in float32.
class FirstStepCheck {
 public:
  // `weights` must outlive it.
  FirstStepCheck(const Model& model, const Precision& precision, compiler::Backend& backend,
                 const Tensors& weights, int64_t seed, int64_t length);

  Verdict judge(MakeEngine* make) const;

 private:
  struct Result {
    std::string name;
    std::string layer;
    at::Tensor value;
  };

  std::vector<Result> resultsOf(Engine& engine, double scale) const;
  double tolerance() const;

  EngineSetup setup_;
  const Tensors& weights_;
  int64_t seed_;
  int64_t length_;
  std::vector<Result> expected_;
  std::vector<double> scales_;  // by which the errors of the results are divided
  double lossScale_ = 1;
};

}  // namespace nvfuser_bench::training
