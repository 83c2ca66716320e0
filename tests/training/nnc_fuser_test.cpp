// On a GPU, TorchScript hands the traced model to its NNC fuser. This rehearses that on the CPU:
// the fuser forms the groups that it would form for CUDA, and NNC's interpreter runs them.
#include <gmock/gmock.h>

#if __has_include(<torch/csrc/jit/passes/tensorexpr_fuser.h>)

#include <ATen/autocast_mode.h>
#include <ATen/record_function.h>
#include <torch/csrc/jit/codegen/fuser/interface.h>
#include <torch/csrc/jit/passes/pass_manager.h>

#include <cstdlib>
#include <set>
#include <utility>

#include "fusions/compiler/executor/cpu_backend.h"
#include "training/models/bert.h"
#include "training/models/simple.h"
#include "training/models/transformer.h"
#include "training/step/data.h"
#include "training/step/first_step_check.h"

// This is declared here because its header includes all of NNC, which is slow to compile.
namespace torch::jit::tensorexpr {
TORCH_API bool& getTEMustUseLLVMOnCPU();
}

namespace nvfuser_bench::training {
namespace {

namespace jit = torch::jit;

// Changes the device that the graph's types name. No tensor moves.
void relabel(jit::Block& block, c10::Device device) {
  const auto moved = [&](const c10::TypePtr& type) -> c10::TypePtr {
    const auto tensor = type->cast<c10::TensorType>();
    return tensor && tensor->device() ? tensor->withDevice(device) : type;
  };
  for (jit::Value* input : block.inputs()) {
    input->setType(moved(input->type()));
  }
  for (jit::Node* node : block.nodes()) {
    for (jit::Value* output : node->outputs()) {
      output->setType(moved(output->type()));
    }
    if (node->hasAttribute(jit::attr::profiled_type)) {
      node->ty_(jit::attr::profiled_type, moved(node->ty(jit::attr::profiled_type)));
    }
    if (node->hasAttribute(jit::attr::types)) {
      node->tys_(jit::attr::types, mapped(node->tys(jit::attr::types), moved));
    }
    if (node->hasAttribute(jit::attr::Subgraph)) {
      relabel(*node->g(jit::attr::Subgraph)->block(), device);
    }
    for (jit::Block* inner : node->blocks()) {
      relabel(*inner, device);
    }
  }
}

class NncFuser : public testing::Test {
 protected:
  // NNC's interpreter has no erf for 16-bit types, where its CUDA back end widens them.
  NncFuser() { setenv("PYTORCH_TENSOREXPR_DONT_FUSE", "gelu", /*overwrite=*/1); }

  ~NncFuser() override {
    unsetenv("PYTORCH_TENSOREXPR_DONT_FUSE");
    at::removeCallback(recorder_);
    jit::clearPrePass(toCuda_);
    jit::clearPostPass(backToCpu_);
    jit::tensorexpr::getTEMustUseLLVMOnCPU() = neededLlvm_;
  }

  // NNC names a kernel after its operators, as in fused_mul_add.
  static inline std::set<std::string> kernelsRun;

 private:
  static std::unique_ptr<at::ObserverContext> record(const at::RecordFunction& call) {
    if (const std::string name = call.name(); name.starts_with("fused_")) {
      kernelsRun.insert(name);
    }
    return nullptr;
  }

  // On a CPU the fuser skips operators that read 16-bit values, so the graph's types are made to
  // name a GPU.
  jit::GraphPassNameType toCuda_ = jit::registerPrePass([](const auto& graph) {
    relabel(*graph->block(), {c10::kCUDA, 0});
  });
  jit::GraphPassNameType backToCpu_ =
      jit::registerPostPass([](const auto& graph) { relabel(*graph->block(), c10::kCPU); });
  bool neededLlvm_ = std::exchange(jit::tensorexpr::getTEMustUseLLVMOnCPU(), false);
  at::CallbackHandle recorder_ = at::addThreadLocalCallback(at::RecordFunctionCallback(record));
};

// CUDA's autocast runs the norms in float32, so mixed-type sums follow them. The CPU's autocast
// does not, so this adds those casts by hand.
Model withCudasCasts(Model model) {
  model.forward = [plain = model.forward](const Pass& pass, const Tensors& inputs) {
    baselines::ModelOptions options = pass.options;
    if (at::autocast::is_autocast_enabled(c10::kCPU)) {
      options.productType = at::autocast::get_autocast_dtype(c10::kCPU);
    }
    const auto runBlock = [&](const Block& block, const Tensors& operands) {
      return block.throughAten(operands, options);
    };
    return plain({pass.parameters, options, runBlock}, inputs);
  };
  return model;
}

TEST_F(NncFuser, FusesTheEnginesCastsAndMatchesEager) {
  constexpr ModelSizes kTiny{
      .batch = 2, .seq = 4, .layers = 1, .embed = 16, .heads = 2, .vocabulary = 20, .image = 3};
  compiler::CpuBackend backend;
  for (const Precision& precision : {Precision{},
                                     {DataType::Float, DataType::Half},
                                     {DataType::Float, DataType::BFloat16},
                                     {DataType::Half}}) {
    for (const auto make : {simpleModel, simpleConvModel, oneLayerModel, bertModel}) {
      const Model model = withCudasCasts(make(kTiny));
      SCOPED_TRACE(precision.name() + ", from " + model.parameters[0].layer);
      const Tensors weights = drawWeights(model, precision, 1);
      FirstStepCheck check(model, precision, backend, weights, 1, kTiny.seq);
      kernelsRun.clear();
      EXPECT_LT(check.judge(makeTorchScript).maxError, 2 * check.judge(makeEager).maxError + 1e-6);
      EXPECT_FALSE(kernelsRun.empty());
      if (precision.autocasts() && (make == oneLayerModel || make == bertModel)) {
        EXPECT_THAT(kernelsRun, testing::Contains(testing::HasSubstr("autocast_to")));
      }
    }
  }
}

}  // namespace
}  // namespace nvfuser_bench::training

#endif
