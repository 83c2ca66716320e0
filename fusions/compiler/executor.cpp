#include "fusions/compiler/executor.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/MemoryOverlap.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_strided.h>

#include <numeric>
#include <utility>

#include "fusions/compiler/support/errors.h"
#include "fusions/compiler/torch_types.h"

namespace nvfuser_bench::compiler {

namespace {

// Odd and large, so that no stream of one small seed is a stream of another.
constexpr Seed kStreamDistance = 0x9e3779b97f4a7c15;

int64_t alignmentOf(const at::Tensor& tensor) {
  return std::gcd(reinterpret_cast<int64_t>(tensor.const_data_ptr()), kMaxAlignment);
}

bool matches(const Plan& plan, const std::vector<at::Tensor>& inputs) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Layout& layout = plan.buffers[i];
    if (inputs[i].sizes() != layout.sizes || inputs[i].strides() != layout.strides ||
        alignmentOf(inputs[i]) != layout.alignment) {
      return false;
    }
  }
  return true;
}

}  // namespace

Executor::Executor(const Graph& graph, Backend& backend)
    : programs_(lower(graph)),
      program_(*programs_.back()),
      backend_(backend),
      device_(deviceOf(backend)) {}

void Executor::checkInputs(const std::vector<at::Tensor>& inputs) const {
  if (inputs.size() != program_.graph.inputs.size()) {
    refuse("the fusion takes ", program_.graph.inputs.size(), " inputs, not ", inputs.size());
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Buffer& buffer = program_.buffers[i];
    if (inputs[i].scalar_type() != scalarType(buffer.dtype) || inputs[i].device() != device_) {
      refuse("input '", buffer.name, "' must be ", scalarType(buffer.dtype), " on ", device_,
             ", not ", inputs[i].scalar_type(), " on ", inputs[i].device());
    }
  }
}

Executor::Prepared& Executor::prepare(const std::vector<at::Tensor>& inputs) {
  checkInputs(inputs);
  for (auto known = prepared_.begin(); known != prepared_.end(); ++known) {
    if (matches(known->plan, inputs)) {
      prepared_.splice(prepared_.begin(), prepared_, known);
      return prepared_.front();
    }
  }
  std::vector<Layout> layouts;
  for (size_t i = 0; i < inputs.size(); ++i) {
    layouts.push_back({inputs[i].sizes().vec(), inputs[i].strides().vec(), alignmentOf(inputs[i])});
    for (const Update& update : program_.graph.updates) {
      if (update.input == program_.graph.inputs[i] &&
          at::has_internal_overlap(inputs[i]) == at::MemOverlap::Yes) {
        refuse("input '", program_.buffers[i].name,
               "' is updated, so it cannot be an expanded view");
      }
    }
  }
  std::list<Prepared> fresh{{plan(programs_, layouts, backend_.target()), {}}};
  for (const KernelPlan& kernel : fresh.front().plan.kernels) {
    if (!kernel.schedule.launches.empty()) {
      fresh.front().steps.push_back({kernel, backend_.load(kernel), ArgumentWords(kernel)});
    }
  }
  prepared_.splice(prepared_.begin(), fresh);
  return prepared_.front();
}

Seed drawSeed() {
  at::Generator generator = at::detail::getDefaultCPUGenerator();
  const std::lock_guard lock(generator.mutex());
  return generator.get<at::CPUGeneratorImpl>()->random64();
}

std::vector<at::Tensor> Executor::run(const std::vector<at::Tensor>& inputs,
                                      std::optional<Seed> seed) {
  Prepared& prepared = prepare(inputs);
  const std::vector<Buffer>& buffers = prepared.plan.program->buffers;
  const auto options = at::TensorOptions(device_);
  std::vector<at::Tensor> made(buffers.size() - inputs.size());
  for (size_t i = inputs.size(); i < buffers.size(); ++i) {
    const Layout& layout = prepared.plan.buffers[i];
    if (!buffers[i].randomStream) {
      made[i - inputs.size()] = at::empty_strided(layout.sizes, layout.strides,
                                                  options.dtype(scalarType(buffers[i].dtype)));
    } else if (!seed) {
      seed = drawSeed();
    }
  }
  bool follows = false;
  for (Step& step : prepared.steps) {
    for (size_t tensor = 0; tensor < step.kernel.buffers.size(); ++tensor) {
      const size_t buffer = step.kernel.buffers[tensor];
      if (const std::optional<int> stream = buffers[buffer].randomStream) {
        step.arguments.setKey(tensor, seed.value() + *stream * kStreamDistance);
      } else {
        const at::Tensor& data =
            buffer < inputs.size() ? inputs[buffer] : made[buffer - inputs.size()];
        step.arguments.setTensor(tensor, data.data_ptr());
      }
    }
    at::Tensor workspace;
    if (step.loaded.workspaceBytes > 0) {
      workspace = at::empty({step.loaded.workspaceBytes}, options.dtype(c10::kByte));
      step.arguments.setWorkspace(workspace.data_ptr());
    }
    for (const Launch& launch : step.kernel.schedule.launches) {
      step.arguments.setTiling(launch.tiling);
      step.loaded.launch(step.arguments, launch.blocks, std::exchange(follows, true));
    }
  }
  made.resize(program_.graph.outputs.size());
  return made;
}

}  // namespace nvfuser_bench::compiler
