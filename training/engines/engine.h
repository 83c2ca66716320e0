#pragma once

#include "training/engines/precision.h"
#include "training/models/model.h"
#include "training/optimizers/optimizer.h"

namespace nvfuser_bench::training {

constexpr double kDropout = 0.1;

struct EngineSetup {
  const Model& model;
  Precision precision;
  double dropout;
  compiler::Backend& backend;
};

// Runs a model eagerly. The other engines override what they do differently.
class Engine {
 public:
  explicit Engine(const EngineSetup& setup);
  virtual ~Engine() = default;

  const EngineSetup& setup() const { return setup_; }
  // The CPU or GPU that does the work.
  c10::Device hardware() const { return hardware_; }

  virtual std::string label() const { return "ATen"; }

  // A copy on the device that this engine's tensors are on.
  virtual at::Tensor place(const at::Tensor& tensor) const;
  virtual at::Tensor forward(const Tensors& parameters, const Tensors& inputs);
  virtual std::unique_ptr<Optimizer> makeOptimizer(OptimizerKind kind, const Tensors& parameters);
  // Divides float32 gradients by `scale`. Returns 1 if any is not finite, or else 0. Both scalars
  // are on the hardware.
  virtual at::Tensor unscale(const Tensors& gradients, const at::Tensor& scale);
  // Overwrites each of `to` with its rounded counterpart.
  virtual void assign(const Tensors& to, const Tensors& from);
  // Afterwards all work of the step is done, or queued on the GPU.
  virtual void endStep() {}

  // Rises whenever the engine traces, plans or compiles.
  virtual int64_t compilations() const { return 0; }
  // The number of the first pass that runs the code which all later ones run.
  virtual int firstOptimisedPass() const { return 1; }

 protected:
  // Runs `work` under autocast, if the precision has that.
  at::Tensor withAutocast(const std::function<at::Tensor()>& work) const;
  static Pass throughAten(const Tensors& parameters, const baselines::ModelOptions& options);

 private:
  EngineSetup setup_;
  c10::Device hardware_;
};

using MakeEngine = std::unique_ptr<Engine>(const EngineSetup& setup);
MakeEngine makeEager;
MakeEngine makeTorchScript;
MakeEngine makeAheadOfTime;
MakeEngine makeLazy;

// What TorchScript fuses with there. The lazy engine runs its graphs through TorchScript too.
std::string describeFuser(c10::Device hardware);

struct EngineEntry {
  const char* name;
  MakeEngine* make;

  bool is(MakeEngine* other) const { return make == other; }
};

}  // namespace nvfuser_bench::training
