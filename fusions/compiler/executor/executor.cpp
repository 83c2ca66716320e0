#include "fusions/compiler/executor/executor.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/MemoryOverlap.h>
#include <ATen/Parallel.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/empty_strided.h>
#include <ATen/record_function.h>
#include <c10/core/CPUAllocator.h>

#include <atomic>
#include <span>
#include <utility>

#include "base/errors.h"
#include "fusions/compiler/executor/buckets.h"
#include "fusions/compiler/executor/library_product.h"
#include "fusions/compiler/executor/torch_types.h"

namespace nvfuser_bench::compiler {

namespace {

// A stream's key is seed + stream * this. It is large and odd, so that nearby seeds share no key.
constexpr Seed kStreamDistance = 0x9e3779b97f4a7c15;

std::atomic<int64_t> planCount = 0;

int64_t alignmentOf(const at::Tensor& tensor) {
  const int64_t bits = reinterpret_cast<int64_t>(tensor.const_data_ptr()) | kMaxAlignment;
  return bits & -bits;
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

void onAllThreads(size_t tasks, const std::function<void(size_t)>& work) {
  std::atomic<size_t> next = 0;
  at::parallel_for(0, static_cast<int64_t>(tasks), 1, [&](int64_t /*begin*/, int64_t /*end*/) {
    for (size_t task = next++; task < tasks; task = next++) {
      work(task);
    }
  });
}

std::vector<KernelPlan> launchedKernels(const Plan& plan) {
  std::vector<KernelPlan> kernels = plan.generatedKernels();
  std::erase_if(kernels, [](const KernelPlan& each) { return each.schedule.launches.empty(); });
  return kernels;
}

}  // namespace

Executor::Executor(Programs programs, Backend& backend, bool mayTune)
    : programs_(std::move(programs)),
      program_(*programs_.back()),
      backend_(backend),
      device_(deviceOf(backend)),
      mayTune_(mayTune),
      faults_(program_.graph, device_) {}

void checkInputs(const Graph& graph, const std::vector<at::Tensor>& inputs, c10::Device device) {
  if (inputs.size() != graph.inputs.size()) {
    refuse("the fusion takes ", graph.inputs.size(), " inputs, not ", inputs.size());
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Node& input = graph[graph.inputs[i]];
    if (!inputs[i].defined() || inputs[i].layout() != c10::kStrided) {
      refuse("input '", input.name, "' must be a dense tensor");
    }
    if (inputs[i].scalar_type() != scalarType(input.dtype) || inputs[i].device() != device) {
      refuse("input '", input.name, "' must be ", scalarType(input.dtype), " on ", device, ", not ",
             inputs[i].scalar_type(), " on ", inputs[i].device());
    }
  }
}

void Executor::load(Prepared& prepared) {
  const Program& program = *prepared.plan.program;
  const std::vector<KernelPlan> kernels = launchedKernels(prepared.plan);
  onAllThreads(kernels.size(), [&](size_t index) { backend_.precompile(kernels[index]); });
  std::map<BufferId, size_t> lastStep;
  for (const KernelPlan& kernel : prepared.plan.kernels) {
    const bool isLaunched = !kernel.schedule.launches.empty();
    prepared.steps.push_back(
        {kernel, isLaunched ? backend_.load(kernel) : LoadedKernel(), ArgumentWords(kernel)});
    for (const BufferId buffer : kernel.buffers) {
      lastStep[program.owner(buffer)] = prepared.steps.size() - 1;
    }
  }
  prepared.blockBytes = bytesOfPlainBlocks(prepared.plan, device_);
  prepared.constants.resize(program.buffers.size());
  const auto firstTemporary = std::ssize(program.graph.inputs) + std::ssize(program.graph.outputs);
  for (auto buffer = static_cast<BufferId>(firstTemporary); buffer < std::ssize(program.buffers);
       ++buffer) {
    if (program.buffers[buffer].holdsPositions) {
      prepared.constants[buffer] =
          at::arange(prepared.plan.buffers[buffer].sizes[0],
                     at::TensorOptions(device_).dtype(scalarType(program.buffers[buffer].dtype)));
    } else if (const auto last = lastStep.find(program.owner(buffer)); last != lastStep.end()) {
      prepared.steps[last->second].frees.push_back(buffer);
    }
  }
}

Plan Executor::tunedPlan(const std::vector<Layout>& layouts, std::vector<at::Tensor> inputs) {
  for (const Update& update : program_.graph.updates) {
    at::Tensor& state = inputs[indexOf(program_.graph.inputs, update.input)];
    state = at::empty_strided(state.sizes(), state.strides(), state.options()).copy_(state);
  }
  std::list<Prepared> loaded;
  const auto prepareCalls = [&](const std::vector<Plan>& plans) {
    // Plans that spill registers are not timed, except for the first, which is the one to beat.
    std::vector<char> spills(plans.size());
    onAllThreads(plans.size(), [&](size_t way) {
      for (const KernelPlan& kernel : launchedKernels(plans[way])) {
        if (way > 0 && backend_.spills(kernel)) {
          spills[way] = 1;
          return;
        }
        backend_.precompile(kernel);
      }
    });
    loaded.clear();
    std::vector<Tuner::Call> calls(plans.size());
    for (size_t way = 0; way < plans.size(); ++way) {
      if (spills[way] == 0) {
        load(loaded.emplace_back(Prepared{plans[way]}));
        calls[way] = [&, &own = loaded.back()] { runSteps(own, inputs, Seed{0}); };
      }
    }
    return calls;
  };
  return backend_.tuner->tune({programs_, layouts, backend_.target()}, prepareCalls);
}

Executor::Prepared& Executor::prepare(const std::vector<at::Tensor>& inputs) {
  checkInputs(program_.graph, inputs, device_);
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
  std::list<Prepared> fresh{{backend_.tuner && mayTune_
                                 ? tunedPlan(layouts, inputs)
                                 : plan(programs_, layouts, backend_.target())}};
  load(fresh.front());
  ++planCount;
  prepared_.splice(prepared_.begin(), fresh);
  return prepared_.front();
}

int64_t plansMade() { return planCount; }

Seed drawSeed() {
  at::Generator generator = at::detail::getDefaultCPUGenerator();
  const std::lock_guard lock(generator.mutex());
  return generator.get<at::CPUGeneratorImpl>()->random64();
}

void Executor::launch(Step& step, const Program& program, bool& follows) {
  const Segment& segment = program.segments[step.kernel.segment];
  at::RecordFunction forProfilers(at::RecordScope::FUNCTION);
  if (forProfilers.isActive()) {
    forProfilers.before(step.kernel.name);
  }
  at::Tensor workspace;
  c10::DataPtr plainWorkspace;
  if (segment.checks) {
    step.arguments.setWorkspace(
        faults_.wordFor(indexOf(program.graph.ranges, *segment.checks), step.kernel.counts[0]));
  } else if (device_.is_cpu()) {
    plainWorkspace = c10::GetCPUAllocator()->allocate(step.loaded.workspaceBytes);
    step.arguments.setWorkspace(plainWorkspace.get());
  } else if (step.loaded.workspaceBytes > 0) {
    workspace = allocate(step.loaded.workspaceBytes, 1, c10::kByte, device_);
    step.arguments.setWorkspace(workspace.data_ptr());
  }
  for (const Launch& each : step.kernel.schedule.launches) {
    step.arguments.setTiling(each.tiling);
    step.loaded.launch(step.arguments, each.blocks, std::exchange(follows, true));
  }
  if (segment.checks) {
    faults_.throwIfAny();
  }
}

void Executor::runStep(Step& step, const Program& program, Run& run) {
  const KernelPlan& kernel = step.kernel;
  if (kernel.isLibraryCall()) {
    const auto partOf = [&](BufferId buffer) { return run.tensors.partFor(kernel, buffer); };
    const std::vector<at::Tensor> tensors = mapped(kernel.buffers, partOf);
    kernel.librarySort ? fillBuckets(program, *kernel.librarySort, tensors)
                       : runLibraryProduct(program, kernel, tensors);
    run.follows = false;
    return;
  }
  if (kernel.schedule.launches.empty()) {
    return;
  }
  for (size_t index = 0; index < kernel.buffers.size(); ++index) {
    const BufferId buffer = kernel.buffers[index];
    if (const std::optional<int> stream = program.buffers[buffer].randomStream) {
      run.seed = run.seed ? *run.seed : drawSeed();
      step.arguments.setKey(index, *run.seed + *stream * kStreamDistance);
    } else if (!kernel.staged.tensors.empty() && kernel.staged.tensors[index].positions) {
      step.arguments.setKey(index, run.tensors.chunkStartIn(kernel, buffer));
    } else {
      step.arguments.setTensor(index, run.tensors.addressFor(kernel, buffer));
    }
  }
  launch(step, program, run.follows);
}

std::vector<at::Tensor> Executor::run(const std::vector<at::Tensor>& inputs,
                                      std::optional<Seed> seed) {
  return runSteps(prepare(inputs), inputs, seed);
}

std::vector<at::Tensor> Executor::runSteps(Prepared& prepared,
                                           const std::vector<at::Tensor>& inputs,
                                           std::optional<Seed> seed) {
  const Plan& plan = prepared.plan;
  std::vector<at::Tensor> given = prepared.constants;
  std::ranges::copy(inputs, given.begin());
  Run run{RunTensors(plan, device_, std::move(given), prepared.blockBytes), seed};
  // Each turn takes one step, or all those that make up a chunk.
  for (std::span<Step> left = prepared.steps; !left.empty();) {
    const int64_t length = left[0].kernel.chunkLength;
    const auto steps =
        left.first(length > 0 ? plan.program->chunkLoop->end - plan.program->chunkLoop->first : 1);
    const bool repeats = length > 0 && !plan.isLastChunk(left[0].kernel);
    for (int64_t times = repeats ? plan.chunks->total / length : 1; times > 0; --times) {
      for (Step& step : steps) {
        runStep(step, *plan.program, run);
      }
      if (length > 0) {
        run.tensors.endChunk(length);
        run.follows = false;
      }
    }
    for (const Step& step : steps) {
      std::ranges::for_each(step.frees, [&](BufferId buffer) { run.tensors.free(buffer); });
    }
    left = left.subspan(steps.size());
  }
  std::vector<at::Tensor> outputs(plan.program->graph.outputs.size());
  for (size_t index = 0; index < outputs.size(); ++index) {
    outputs[index] = run.tensors.whole(static_cast<BufferId>(inputs.size() + index));
  }
  return outputs;
}

}  // namespace nvfuser_bench::compiler
