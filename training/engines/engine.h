#pragma once

#include "training/engines/precision.h"
#include "training/models/model.h"
#include "training/optimizers/optimizer.h"
#include "utils/registry/extensions.h"

namespace nvfuser_bench::training {

constexpr double kDropout = 0.1;

struct EngineSetup {
  const Model& model;
  Precision precision;
  double dropout;
  compiler::Backend& backend;
  const Peer* peer = nullptr;  // For makeThroughPeer.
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

  // Copies a tensor to the device that this engine's tensors are on.
  virtual at::Tensor place(const at::Tensor& tensor) const;
  virtual at::Tensor forward(const Tensors& parameters, const Tensors& inputs);
  virtual std::unique_ptr<Optimizer> makeOptimizer(OptimizerKind kind, const Tensors& parameters);
  // Divides float32 gradients by `scale`. Returns 1 if any is not finite, or else 0. Both scalars
  // are on the hardware.
  virtual at::Tensor unscale(const Tensors& gradients, const at::Tensor& scale);
  // Copies each of `from` into its counterpart in `to`, rounding to that tensor's type.
  virtual void assign(const Tensors& to, const Tensors& from);
  // When this returns, all work of the step is done or queued on the GPU.
  virtual void endStep() {}

  // Returns a count that rises whenever the engine traces, plans or compiles.
  virtual int64_t compilations() const { return 0; }
  // Returns the number, from 1, of the first pass that runs the engine's final code. Earlier passes
  // may only profile.
  virtual int firstOptimisedPass() const { return 1; }

 protected:
  // Runs `work`, under autocast if the precision asks for it.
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
MakeEngine makeThroughPeer;

// Names the fuser that TorchScript uses on this hardware. The lazy engine also runs its graphs
// through TorchScript.
std::string describeFuser(c10::Device hardware);

struct EngineEntry {
  const char* name;
  MakeEngine* make;
  std::shared_ptr<const Peer> peer{};

  bool is(MakeEngine* other) const { return make == other; }
};

}  // namespace nvfuser_bench::training
