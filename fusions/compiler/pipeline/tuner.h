#pragma once

#include <functional>
#include <utility>

#include "fusions/compiler/pipeline/other_plans.h"

namespace nvfuser_bench::compiler {

class KernelCache;

// Finds the fastest plan by timing, one decision after another: first the form of the program, and
// then each kernel's choice. It remembers the winner in the kernel cache.
class Tuner {
 public:
  using Call = std::function<void()>;
  using Stopwatch = std::function<double(const Call& call)>;
  // Compiles and loads the plans, and returns a call that runs each. A plan that should not be
  // timed gets an empty call.
  using Prepare = std::function<std::vector<Call>(const std::vector<Plan>& plans)>;

  // `conditions` describes all that the times depend on besides the plans, such as the device. It
  // is part of the key under which the winner is cached.
  Tuner(Stopwatch seconds, std::string conditions, KernelCache& cache)
      : seconds_(std::move(seconds)), conditions_(std::move(conditions)), cache_(cache) {}
  virtual ~Tuner() = default;

  // Returns the plan that the scheduling rules choose, unless another is clearly faster.
  virtual Plan tune(const Subject& subject, const Prepare& prepare);

  // What tune() has found since this was last called.
  std::vector<Tuning> takeFindings() { return std::exchange(findings_, {}); }

 private:
  Stopwatch seconds_;
  std::string conditions_;
  KernelCache& cache_;
  std::vector<Tuning> findings_;
};

}  // namespace nvfuser_bench::compiler
