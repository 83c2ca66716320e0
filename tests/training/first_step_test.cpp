#include <gmock/gmock.h>

#include "fusions/compiler/executor/cpu_backend.h"
#include "tests/support/refusal.h"
#include "training/models/bert.h"
#include "training/models/simple.h"
#include "training/step/data.h"
#include "training/step/first_step_check.h"

namespace nvfuser_bench::training {
namespace {

// Runs eagerly, but makes the gradient of one parameter 2% too large.
class EngineWithGradientOff final : public Engine {
 public:
  using Engine::Engine;

  at::Tensor forward(const Tensors& parameters, const Tensors& inputs) override {
    Tensors changed = parameters;
    at::Tensor& one = changed[changed.size() / 2];
    one = one.detach().add(one.sub(one.detach()), 1.02);
    return Engine::forward(changed, inputs);
  }
};

std::unique_ptr<Engine> makeWithGradientOff(const EngineSetup& setup) {
  return std::make_unique<EngineWithGradientOff>(setup);
}

TEST(FirstStep, FailsAGradientThatIsTwoPercentOffInEveryType) {
  constexpr ModelSizes kSizes{
      .batch = 32, .seq = 16, .layers = 1, .embed = 64, .heads = 2, .vocabulary = 50};
  compiler::CpuBackend backend;
  for (const DataType dtype : {DataType::Float, DataType::Half, DataType::BFloat16}) {
    for (const auto make : {simpleModel, bertModel}) {
      const Model model = make(kSizes);
      const Precision precision{DataType::Float, dtype};
      SCOPED_TRACE(precision.name() + ", from " + model.parameters[0].layer);
      const Tensors weights = drawWeights(model, precision, 1);
      FirstStepCheck check(model, precision, backend, weights, 1, kSizes.seq);
      EXPECT_EQ(check.judge(makeEager).mismatch, "");
      EXPECT_REFUSAL("wrong result: the gradient of", check.judge(makeWithGradientOff));
    }
  }
}

}  // namespace
}  // namespace nvfuser_bench::training
