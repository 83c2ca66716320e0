// The engine of --jit_script. It traces the eager model once, and runs the trace with TorchScript's
// graph executor.
#include "base/errors.h"
#include "training/engines/engine.h"

#if __has_include(<torch/csrc/jit/frontend/tracer.h>)

#include <torch/csrc/jit/codegen/fuser/interface.h>
#include <torch/csrc/jit/frontend/tracer.h>
#include <torch/csrc/jit/passes/tensorexpr_fuser.h>
#include <torch/csrc/jit/runtime/graph_executor.h>

namespace nvfuser_bench::training {

namespace {

namespace jit = torch::jit;

std::optional<c10::ScalarType> typeOf(const jit::Value* value) {
  const auto tensor = value->type()->cast<c10::TensorType>();
  return tensor ? tensor->scalarType() : std::nullopt;
}

// Rewrites casts as TorchScript's autocast operators, whose gradients convert back to the input's
// type. The gradients of aten::to and of a mixed-type sum keep the result's type, which the next
// matrix product refuses.
void makeCastsDifferentiable(jit::Graph& graph) {
  const auto cast = [&](jit::Value* x, c10::ScalarType type) {
    jit::Value* result =
        type == c10::kFloat
            ? graph.insert(c10::aten::_autocast_to_full_precision, {x, true, true})
            : graph.insert(c10::aten::_autocast_to_reduced_precision, {x, true, true, type, type});
    return result->setType(c10::TensorType::get()->withScalarType(type));
  };
  for (auto node = graph.nodes().begin(); node != graph.nodes().end(); ++node) {
    const jit::WithInsertPoint here(*node);
    if (node->kind() == c10::aten::to) {
      node->output()->replaceAllUsesWith(cast(node->input(0), typeOf(node->output()).value()));
      node.destroyCurrent();
    } else if (node->kind() == c10::aten::add && typeOf(node->input(0)) != typeOf(node->input(1))) {
      for (const int side : {0, 1}) {
        node->replaceInput(side, cast(node->input(side), c10::kFloat));
      }
    }
  }
}

class TorchScript final : public Engine {
 public:
  using Engine::Engine;

  std::string label() const override { return "TorchScript, " + describeFuser(hardware()); }

  at::Tensor forward(const Tensors& parameters, const Tensors& inputs) override {
    jit::Stack stack(parameters.begin(), parameters.end());
    stack.insert(stack.end(), inputs.begin(), inputs.end());
    if (!executor_) {
      executor_.emplace(trace(stack, std::ssize(parameters)), "model");
    }
    ++runs_;
    executor_->run(stack);
    return stack.at(0).toTensor();
  }

  int64_t compilations() const override { return std::min<int64_t>(runs_, firstOptimisedPass()); }

  // The executor profiles the whole graph, and then each differentiable part, before it fuses.
  int firstOptimisedPass() const override { return 2 * jit::getNumProfiledRuns() + 1; }

 private:
  // The model is traced under autocast, so the graph contains the casts. TorchScript's own autocast
  // pass misses some, and then fails.
  std::shared_ptr<jit::Graph> trace(const jit::Stack& example, int64_t parameters) {
    const auto run = [&](const jit::Stack& values) {
      Tensors tensors(values.size());
      std::ranges::transform(values, tensors.begin(), [](const auto& x) { return x.toTensor(); });
      const auto inputs = tensors.begin() + parameters;
      return jit::Stack{Engine::forward({tensors.begin(), inputs}, {inputs, tensors.end()})};
    };
    const c10::NoGradGuard withoutHistory;
    auto graph =
        jit::tracer::trace(example, run, [](const at::Tensor&) { return ""; }).first->graph;
    makeCastsDifferentiable(*graph);
    return graph;
  }

  std::optional<jit::GraphExecutor> executor_;
  int64_t runs_ = 0;
};

}  // namespace

std::string describeFuser(c10::Device hardware) {
  const bool mayFuse = hardware.is_cuda() ? jit::canFuseOnGPU() : jit::canFuseOnCPU();
  return mayFuse && jit::tensorExprFuserEnabled() ? "NNC fuser" : "no fuser";
}

std::unique_ptr<Engine> makeTorchScript(const EngineSetup& setup) {
  return std::make_unique<TorchScript>(setup);
}

}  // namespace nvfuser_bench::training

#else

auto nvfuser_bench::training::makeTorchScript(const EngineSetup&) -> std::unique_ptr<Engine> {
  refuse("this LibTorch has no TorchScript");
}

#endif
