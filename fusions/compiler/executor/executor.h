#pragma once

#include <ATen/core/Tensor.h>

#include <list>

#include "fusions/compiler/executor/backend.h"
#include "fusions/compiler/executor/range_faults.h"
#include "fusions/compiler/executor/run_tensors.h"

namespace nvfuser_bench::compiler {

// One seed decides every dropout mask of a run.
using Seed = uint64_t;

// Draws from LibTorch's default CPU generator, so that torch::manual_seed repeats the masks.
Seed drawSeed();

// Refuses inputs of the wrong number, type or device.
void checkInputs(const Graph& graph, const std::vector<at::Tensor>& inputs, c10::Device device);

// How often this process has planned and loaded kernels for new input layouts.
int64_t plansMade();

// Runs a graph on tensors. The first call with new input layouts plans and compiles.
// One executor serves one thread at a time.
class Executor {
 public:
  // If `mayTune` is false, it takes the rules' plan even if the back end has a tuner.
  Executor(const Graph& graph, Backend& backend, bool mayTune = true)
      : Executor(lower(graph), backend, mayTune) {}
  Executor(Programs programs, Backend& backend, bool mayTune = true);

  // Returns the outputs, and overwrites the inputs that the graph updates. It draws a seed if it
  // needs one and is given none.
  std::vector<at::Tensor> run(const std::vector<at::Tensor>& inputs,
                              std::optional<Seed> seed = std::nullopt);

  const Plan& planFor(const std::vector<at::Tensor>& inputs) { return prepare(inputs).plan; }

 private:
  struct Step {
    const KernelPlan& kernel;
    LoadedKernel loaded;
    ArgumentWords arguments;
    std::vector<BufferId> frees{};  // the temporaries that no later step uses
  };

  struct Prepared {
    Plan plan;
    std::vector<Step> steps{};
    std::vector<at::Tensor> constants{};  // by buffer: the positions, which all runs share
    Sizes blockBytes{};
  };

  // What one call carries from step to step.
  struct Run {
    RunTensors tensors;
    std::optional<Seed> seed;
    bool follows = false;  // see LoadedKernel
  };

  void launch(Step& step, const Program& program, bool& follows);
  void runStep(Step& step, const Program& program, Run& run);
  void load(Prepared& prepared);
  Plan tunedPlan(const std::vector<Layout>& layouts, std::vector<at::Tensor> inputs);
  std::vector<at::Tensor> runSteps(Prepared& prepared, const std::vector<at::Tensor>& inputs,
                                   std::optional<Seed> seed);
  Prepared& prepare(const std::vector<at::Tensor>& inputs);

  Programs programs_;
  const Program& program_;  // only for the inputs and outputs, which all programs share
  Backend& backend_;
  c10::Device device_;
  bool mayTune_;
  RangeFaults faults_;
  std::list<Prepared> prepared_;  // most recently used first
};

}  // namespace nvfuser_bench::compiler
