#include "training/optimizers/fused.h"

#include "fusions/compiler/executor/executor.h"
#include "fusions/compiler/executor/torch_types.h"
#include "fusions/compiler/ir/graph_access.h"

namespace nvfuser_bench::training {

namespace {

constexpr const char* kClock = "AdamClock";
constexpr const char* kSquares = "SquareTotal";
constexpr const char* kUpdate = "Update";

class Fused final : public Optimizer {
 public:
  Fused(OptimizerKind kind, const Tensors& parameters, compiler::Backend& backend)
      : kind_(kind),
        parameters_(mapped(parameters, [](const at::Tensor& each) { return each.view(-1); })),
        moments_(kind == OptimizerKind::Sgd ? Tensors() : parameters_),
        updates_(zeroBeside(parameters.at(0))),
        zero_(zeroBeside(parameters[0])) {
    for (const at::Tensor& parameter : parameters) {
      const c10::ScalarType type = parameter.scalar_type();
      if (auto& known = executors_[type]; known.empty()) {
        for (const auto& [name, graph] : optimizerGraphs(kind, compiler::dataTypeOf(type))) {
          known.try_emplace(name, graph, backend);
        }
      }
    }
  }

  void update(const Tensors& shaped, const at::Tensor& overflowed) override {
    const auto gradients = mapped(shaped, [](const at::Tensor& each) { return each.reshape(-1); });
    Tensors scalars{overflowed.defined() ? overflowed : zero_};
    if (kind_ != OptimizerKind::Sgd) {
      const Tensors corrections = run(kClock, 0, {updates_, scalars[0]});
      scalars.insert(scalars.begin(), corrections.begin(), corrections.end());
    }
    if (kind_ == OptimizerKind::Lamb) {
      scalars.push_back(zeroBeside(zero_));
      for (size_t i = 0; i < gradients.size(); ++i) {
        run(kSquares, i, {gradients[i], scalars.back()});
      }
    }
    for (size_t i = 0; i < gradients.size(); ++i) {
      Tensors inputs{parameters_[i], gradients[i]};
      if (kind_ != OptimizerKind::Sgd) {
        inputs.insert(inputs.end(), {moments_.first[i], moments_.second[i]});
      }
      inputs.insert(inputs.end(), scalars.begin(), scalars.end());
      run(kUpdate, i, inputs);
    }
  }

 private:
  Tensors run(const char* fusion, size_t parameter, const Tensors& inputs) {
    return executors_.at(parameters_[parameter].scalar_type()).at(fusion).run(inputs);
  }

  OptimizerKind kind_;
  Tensors parameters_;
  Moments moments_;
  at::Tensor updates_;
  at::Tensor zero_;
  std::map<c10::ScalarType, std::map<std::string, compiler::Executor>> executors_;
};

}  // namespace

std::map<std::string, compiler::Graph> optimizerGraphs(OptimizerKind kind, DataType dtype) {
  std::map<std::string, compiler::Graph> graphs;
  const auto add = [&](const char* name, auto setup, const auto&... arguments) {
    Fusion fusion;
    setup(fusion, arguments...);
    graphs[name] = compiler::GraphAccess::graph(fusion);
  };
  if (kind == OptimizerKind::Sgd) {
    add(kUpdate, setupSgd, dtype, kSgdRate);
  } else if (kind == OptimizerKind::AdamW) {
    add(kClock, setupAdamClock, kAdamW);
    add(kUpdate, setupAdamW, dtype, kAdamW);
  } else if (kind == OptimizerKind::Lamb) {
    add(kClock, setupAdamClock, kLamb);
    add(kSquares, setupSquareTotal, dtype);
    add(kUpdate, setupLamb, dtype, kLamb, kLambMaxNorm);
  }
  return graphs;
}

std::unique_ptr<Optimizer> makeFusedOptimizer(OptimizerKind kind, const Tensors& parameters,
                                              compiler::Backend& backend) {
  return std::make_unique<Fused>(kind, parameters, backend);
}

}  // namespace nvfuser_bench::training
