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

  // Throws Error at a wrong result. As among operators, LibTorch's own 16-bit kernels may be
  // inaccurate: eager always, and the other engines as far as they share its kernels.
  Verdict judge(MakeEngine* make);

 private:
  struct Result {
    std::string name;
    std::string layer;
    at::Tensor value;
    bool isLookedUp = false;
  };

  std::vector<Result> resultsOf(Engine& engine, double scale) const;
  std::vector<double> errorsOf(const std::vector<Result>& results) const;
  const std::vector<double>& eagerErrors();
  double tolerance() const;

  EngineSetup setup_;
  const Tensors& weights_;
  int64_t seed_;
  int64_t length_;
  std::vector<Result> expected_;
  std::vector<double> scales_;  // by which the errors of the results are divided
  double lossScale_ = 1;
  std::vector<double> eagerErrors_;
};

}  // namespace nvfuser_bench::training
