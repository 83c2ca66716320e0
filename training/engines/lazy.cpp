// The engine of --ltc. It runs the eager model on the Lazy Tensor Core's device, which records each
// step and runs it as one graph.
#include "base/errors.h"
#include "training/engines/engine.h"

#if __has_include(<torch/csrc/lazy/ts_backend/ts_backend_impl.h>)

#include <ATen/record_function.h>
#include <torch/csrc/lazy/core/lazy_graph_executor.h>
#include <torch/csrc/lazy/core/metrics.h>
#include <torch/csrc/lazy/ts_backend/ts_backend_impl.h>

#include "fusions/compiler/executor/torch_types.h"

namespace nvfuser_bench::training {

namespace {

namespace lazy = torch::lazy;

int64_t counterNamed(const std::string& name) {
  const lazy::CounterData* counter = lazy::GetCounter(name);
  return counter == nullptr ? 0 : counter->Value();
}

// Returns how often each operator has fallen back to eager. The Lazy Tensor Core counts that under
// the operator's name.
std::map<std::string, int64_t> fallbacks() {
  std::map<std::string, int64_t> counters;
  for (const std::string& name : lazy::GetCounterNames()) {
    if (name.starts_with("aten::")) {
      counters[name] = counterNamed(name);
    }
  }
  return counters;
}

class Lazy final : public Engine {
 public:
  explicit Lazy(const EngineSetup& setup)
      : Engine(setup), device_(c10::kLazy, std::max<c10::DeviceIndex>(hardware().index(), 0)) {
    static std::once_flag started;
    std::call_once(started, [&] {
      lazy::InitTorchScriptBackend();
      lazy::GetTSBackendImpl()->SetDefaultDeviceType(static_cast<int8_t>(hardware().type()));
    });
  }

  std::string label() const override {
    std::map<std::string, int64_t> own = fallbacks();
    std::erase_if(own, [&](const auto& counter) { return contains(earlierFallbacks_, counter); });
    return concat("Lazy Tensor Core, ", describeFuser(hardware()),
                  own.empty() ? "" : ", falls back for ",
                  join(own, ", ", [](const auto& counter) { return counter.first; }));
  }

  at::Tensor place(const at::Tensor& tensor) const override {
    return Engine::place(tensor).to(device_);
  }

  at::Tensor forward(const Tensors& parameters, const Tensors& inputs) override {
    baselines::ModelOptions options{setup().dropout};
    if (setup().precision.autocasts()) {
      options.productType = compiler::scalarType(setup().precision.input);
    }
    return setup().model.forward(throughAten(parameters, options), inputs);
  }

  std::unique_ptr<Optimizer> makeOptimizer(OptimizerKind kind, const Tensors& parameters) override {
    return makePrimitiveOptimizer(kind, parameters);
  }

  // This splits the step into two graphs, because the host must know whether a gradient overflowed
  // before it records the update.
  at::Tensor unscale(const Tensors& gradients, const at::Tensor& scale) override {
    const at::Tensor inverse = place(scale.reciprocal());
    at::Tensor zeroIfFinite = zeroBeside(inverse);
    for (const at::Tensor& gradient : gradients) {
      zeroIfFinite = zeroIfFinite.add(gradient.mul_(inverse).mul(0).sum());
    }
    endStep();
    return zeroIfFinite.to(hardware()).isnan().to(c10::kFloat);
  }

  // This avoids copy_, which would fall back to eager.
  void assign(const Tensors& to, const Tensors& from) override {
    for (size_t i = 0; i < to.size(); ++i) {
      to[i].zero_().add_(from[i]);
    }
  }

  void endStep() override {
    RECORD_USER_SCOPE("mark_step");
    const lazy::BackendDevice device = lazy::atenDeviceToBackendDevice(device_);
    lazy::LazyGraphExecutor::Get()->SyncLiveTensorsGraph(&device, {}, /*wait=*/true);
    lazy::LazyGraphExecutor::Get()->MarkStep(device);
  }

  int64_t compilations() const override { return counterNamed("UncachedCompile"); }
  int firstOptimisedPass() const override { return 2; }

 private:
  c10::Device device_;
  std::map<std::string, int64_t> earlierFallbacks_ = fallbacks();
};

}  // namespace

std::unique_ptr<Engine> makeLazy(const EngineSetup& setup) { return std::make_unique<Lazy>(setup); }

}  // namespace nvfuser_bench::training

#else

auto nvfuser_bench::training::makeLazy(const EngineSetup&) -> std::unique_ptr<Engine> {
  refuse("this LibTorch has no Lazy Tensor Core");
}

#endif
