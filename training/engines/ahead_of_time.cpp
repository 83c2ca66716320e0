// The engine of --aot_autograd. Each block runs as generated forward and backward kernels, within
// LibTorch's autograd.
#include "base/text.h"
#include "fusions/compiler/executor/autograd_executor.h"
#include "fusions/compiler/executor/executor.h"
#include "fusions/compiler/executor/torch_types.h"
#include "fusions/compiler/ir/graph_access.h"
#include "training/engines/fused_blocks.h"

namespace nvfuser_bench::training {

namespace {

class AheadOfTime final : public Engine {
 public:
  using Engine::Engine;

  std::string label() const override {
    return concat("nvfuser_bench's compiler", setup().backend.tuner ? " (autotuned)" : "");
  }

  at::Tensor forward(const Tensors& parameters, const Tensors& inputs) override {
    const auto runBlock = [this](const Block& block, const Tensors& operands) {
      return executorOf(block, sourceTypeOf(operands)).run(operands)[0];
    };
    return withAutocast([&] { return setup().model.forward({parameters, {}, runBlock}, inputs); });
  }

  std::unique_ptr<Optimizer> makeOptimizer(OptimizerKind kind, const Tensors& parameters) override {
    return makeFusedOptimizer(kind, parameters, setup().backend);
  }

  int64_t compilations() const override { return compiler::plansMade(); }

 private:
  // Layers with the same block and input type share one executor.
  compiler::AutogradExecutor& executorOf(const Block& block, c10::ScalarType source) {
    auto& executor = executors_[{&block, source}];
    if (!executor) {
      // This asks the compiler's target and not the hardware, so that the GPU emulator gets a GPU's
      // graphs.
      const bool onCuda =
          std::holds_alternative<compiler::GpuDescription>(setup().backend.target());
      executor.emplace(graphOf(block, source, setup().precision, setup().dropout, onCuda),
                       setup().backend);
    }
    return *executor;
  }

  std::map<std::pair<const Block*, c10::ScalarType>, std::optional<compiler::AutogradExecutor>>
      executors_;
};

}  // namespace

compiler::Graph graphOf(const Block& block, c10::ScalarType source, const Precision& precision,
                        double dropout, bool onCuda) {
  const DataType own = compiler::dataTypeOf(source);
  const bool normsWiden = precision.autocasts() && onCuda;
  Fusion fusion;
  block.setup(fusion, {own, precision.model, precision.input, normsWiden ? DataType::Float : own},
              dropout);
  return compiler::GraphAccess::graph(fusion);
}

c10::ScalarType sourceTypeOf(const Tensors& inputs) {
  return std::ranges::find_if(inputs, &at::Tensor::is_floating_point)->scalar_type();
}

std::unique_ptr<Engine> makeAheadOfTime(const EngineSetup& setup) {
  return std::make_unique<AheadOfTime>(setup);
}

}  // namespace nvfuser_bench::training
