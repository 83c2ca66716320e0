#include "training/engines/engine.h"

#include <ATen/autocast_mode.h>
#include <ATen/ops/_amp_foreach_non_finite_check_and_unscale.h>
#include <ATen/ops/_foreach_copy.h>
#include <c10/util/ScopeExit.h>

#include "fusions/compiler/executor/torch_types.h"

namespace nvfuser_bench::training {

Engine::Engine(const EngineSetup& setup)
    : setup_(setup), hardware_(compiler::deviceOf(setup.backend)) {}

at::Tensor Engine::place(const at::Tensor& tensor) const {
  return tensor.to(hardware_, tensor.scalar_type(), /*non_blocking=*/false, /*copy=*/true);
}

at::Tensor Engine::forward(const Tensors& parameters, const Tensors& inputs) {
  return withAutocast(
      [&] { return setup_.model.forward(throughAten(parameters, {setup_.dropout}), inputs); });
}

std::unique_ptr<Optimizer> Engine::makeOptimizer(OptimizerKind kind, const Tensors& parameters) {
  return makeLibTorchOptimizer(kind, parameters);
}

at::Tensor Engine::unscale(const Tensors& gradients, const at::Tensor& scale) {
  at::Tensor overflowed = zeroBeside(scale);
  at::_amp_foreach_non_finite_check_and_unscale_(gradients, overflowed, scale.reciprocal());
  return overflowed;
}

void Engine::assign(const Tensors& to, const Tensors& from) { at::_foreach_copy_(to, from); }

at::Tensor Engine::withAutocast(const std::function<at::Tensor()>& work) const {
  if (!setup_.precision.autocasts()) {
    return work();
  }
  at::autocast::set_autocast_dtype(hardware_.type(), compiler::scalarType(setup_.precision.input));
  at::autocast::set_autocast_enabled(hardware_.type(), true);
  const auto restore = c10::make_scope_exit([&] {
    at::autocast::set_autocast_enabled(hardware_.type(), false);
    // The cache holds rounded weights, which the next update makes stale.
    at::autocast::clear_cache();
  });
  return work();
}

Pass Engine::throughAten(const Tensors& parameters, const baselines::ModelOptions& options) {
  return {parameters, options, [options](const Block& block, const Tensors& inputs) {
            return block.throughAten(inputs, options);
          }};
}

std::unique_ptr<Engine> makeEager(const EngineSetup& setup) {
  return std::make_unique<Engine>(setup);
}

}  // namespace nvfuser_bench::training
