// The public FusedFunction, which runs a fusion on the back end for its inputs' device.
#include <ATen/Parallel.h>

#include "base/errors.h"
#include "fusions/compiler/executor/autograd_executor.h"
#include "fusions/compiler/executor/cpu_backend.h"
#include "fusions/compiler/ir/graph_access.h"
#include "nvfuser_bench/autograd.h"

#ifdef NVFUSER_BENCH_HAS_CUDA
#include "fusions/compiler/executor/cuda_backend.h"
#endif

namespace nvfuser_bench {

using compiler::Backend;

namespace {

std::unique_ptr<Backend> makeBackend(c10::Device device) {
#ifdef NVFUSER_BENCH_HAS_CUDA
  if (device.is_cuda()) {
    return std::make_unique<compiler::CudaBackend>(device.index());
  }
#endif
  if (!device.is_cpu()) {
    refuse("a fusion runs on the CPU or on CUDA, not on ", device);
  }
  return std::make_unique<compiler::CpuBackend>();
}

// The back ends are never destroyed, since an autograd graph can outlive its function and even
// main().
Backend& backendFor(c10::Device device) {
  static std::mutex mutex;
  static auto& backends = *new std::map<std::pair<c10::DeviceType, int>, std::unique_ptr<Backend>>;
  const std::lock_guard lock(mutex);
  auto& backend =
      backends[{device.type(), device.is_cpu() ? at::get_num_threads() : device.index()}];
  if (!backend) {
    backend = makeBackend(device);
  }
  return *backend;
}

}  // namespace

struct FusedFunction::State {
  compiler::Graph graph;
  std::mutex mutex{};
  std::map<Backend*, compiler::AutogradExecutor> executors{};
};

FusedFunction::FusedFunction(const Fusion& fusion)
    : state_(new State{compiler::GraphAccess::graph(fusion)}) {}

std::vector<at::Tensor> FusedFunction::operator()(const std::vector<at::Tensor>& inputs) const {
  Backend& backend =
      backendFor(!inputs.empty() && inputs[0].defined() ? inputs[0].device() : c10::kCPU);
  std::unique_lock lock(state_->mutex);
  auto& executor = state_->executors.try_emplace(&backend, state_->graph, backend).first->second;
  lock.unlock();
  return executor.run(inputs);
}

}  // namespace nvfuser_bench
