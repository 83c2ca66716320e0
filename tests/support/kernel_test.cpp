#include "tests/support/kernel_test.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/Context.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/tensor.h>
#include <c10/core/CPUAllocator.h>
#include <sys/mman.h>

#include "fusions/compiler/executor/cpu_backend.h"
#include "fusions/compiler/executor/executor.h"
#include "fusions/compiler/executor/torch_types.h"
#include "tests/support/interpreter.h"
#include "utils/check/checker.h"
#include "utils/devices/device.h"
#include "utils/operation/binding.h"

namespace nvfuser_bench {

namespace {

// Gives each tensor a block of exactly its size, which ASan guards, and fills it with NaN.
class PoisoningAllocator final : public c10::Allocator {
 public:
  c10::DataPtr allocate(size_t bytes) override {
    void* address = nullptr;
    if (bytes > 0 && posix_memalign(&address, 64, bytes) == 0) {
      std::memset(address, kPoisonByte, bytes);
    }
    return {address, address, raw_deleter(), c10::kCPU};
  }

  c10::DeleterFnPtr raw_deleter() const override { return std::free; }

  void copy_data(void* to, const void* from, size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }
};

std::unique_ptr<Device> gpu;
std::unique_ptr<compiler::Backend> hostBackend;

// Fixed device descriptions give the same schedules on every machine. Their caches are small, so
// that even small tensors are split and streamed.
std::unique_ptr<compiler::Backend> makeHostBackend(const std::string& name) {
  using compiler::HostCompiler;
  if (name == "emulated-h100") {
    return std::make_unique<emulator::EmulatedBackend>(compiler::describeArchitecture("sm_90"));
  }
  if (name == "emulated-small") {
    return std::make_unique<emulator::EmulatedBackend>(
        compiler::GpuDescription{80, 1, 164 << 10, 2048});
  }
  const bool native = name == "cpu";
  return std::make_unique<compiler::CpuBackend>(
      compiler::CpuDescription{.threads = native ? 2 : 3,
                               .coreCacheBytes = 32 << 10,
                               .sharedCacheBytes = 512 << 10,
                               .vectorBytes = native ? 64 : 16},
      HostCompiler(native ? HostCompiler::nativeFlags() : emulator::sanitiserFlags("-O0"),
                   compiler::KernelCache::standard()));
}

at::Tensor onDevice(const at::Tensor& tensor, DataType dtype) {
  return tensor.to(compiler::deviceOf(testBackend()), compiler::scalarType(dtype));
}

bool sameBits(const at::Tensor& a, const at::Tensor& b) {
  const auto bytes = [](const at::Tensor& x) {
    return x.flatten().clone(c10::MemoryFormat::Contiguous).view(c10::kByte);
  };
  return a.numel() == 0 || bytes(a).equal(bytes(b));
}

}  // namespace

compiler::Backend& testBackend() { return gpu ? gpu->backend() : *hostBackend; }

emulator::EmulatedBackend* testEmulator() {
  return dynamic_cast<emulator::EmulatedBackend*>(hostBackend.get());
}

void reseed(uint64_t seed) {
  at::Generator generator = at::detail::getDefaultCPUGenerator();
  generator.set_current_seed(seed);
}

void refuseSpills(bool refuses) {
  if (testEmulator() != nullptr) {
    testEmulator()->refusesSpills = refuses;
  }
}

bool testsCudaSource() { return gpu || testEmulator() != nullptr; }

bool testsClusters() {
  const compiler::Target target = testBackend().target();
  return testsCudaSource() && std::get<compiler::GpuDescription>(target).largestCluster() > 1;
}

at::Tensor randomTensor(c10::IntArrayRef sizes, DataType dtype) {
  const at::Tensor values = at::empty(sizes).normal_();
  return onDevice(dtype == DataType::Bool ? values.gt(0) : values, dtype);
}

at::Tensor tensorOf(const std::vector<float>& values, c10::IntArrayRef sizes, DataType dtype) {
  const at::Tensor tensor = at::empty({std::ssize(values)});
  std::copy(values.begin(), values.end(), tensor.data_ptr<float>());
  return onDevice(tensor.view(sizes), dtype);
}

at::Tensor randomIndices(c10::IntArrayRef sizes, int64_t end, DataType dtype) {
  return onDevice(at::empty(sizes, c10::kLong).random_(end), dtype);
}

at::Tensor integersOf(const Shape& values, c10::IntArrayRef sizes) {
  return onDevice(at::tensor(values).view(sizes), DataType::Int64);
}

at::Tensor untouchedTensor(int64_t elements, DataType dtype) {
  const auto options = at::TensorOptions(compiler::scalarType(dtype));
  if (gpu) {
    return at::empty({elements}, options.device(compiler::deviceOf(testBackend())));
  }
  const size_t bytes = elements * options.dtype().itemsize();
  void* address = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return at::from_blob(
      address, {elements}, [bytes](void* start) { munmap(start, bytes); }, options);
}

std::vector<float> valuesOf(const at::Tensor& tensor) {
  const at::Tensor flat = tensor.to(c10::kCPU, c10::kFloat).contiguous();
  return {flat.data_ptr<float>(), flat.data_ptr<float>() + flat.numel()};
}

Tensors runFused(const compiler::Graph& graph, const Tensors& inputs) {
  return compiler::Executor(graph, testBackend()).run(inputs);
}

std::string labelOf(const compiler::Graph& graph, const Tensors& inputs) {
  return compiler::Executor(graph, testBackend()).planFor(inputs).label();
}

Tensors withRandomGradients(const Operation& operation, Tensors inputs) {
  const compiler::Extents extents = compiler::extentsOf(operation.fusion, inputs);
  for (const auto forms = operation.inputs(); inputs.size() < forms.size();) {
    const TensorForm& form = forms[inputs.size()];
    inputs.push_back(randomTensor(extents.sizes(form.axes), form.dtype));
    if (inputs.back().sizes() == inputs[0].sizes() && inputs[0].is_non_overlapping_and_dense()) {
      inputs.back() = inputs.back()
                          .new_empty_strided(inputs[0].sizes(), inputs[0].strides())
                          .copy_(inputs.back());
    }
  }
  return inputs;
}

Tensors runFused(const Operation& operation, const Tensors& inputs) {
  return FusedVariant(operation, testBackend()).bind(inputs).callWithMasks();
}

testing::AssertionResult matchesReference(const compiler::Graph& graph, const Tensors& inputs,
                                          const Implementation& reference) {
  return matchesReference(Operation(graph), inputs, reference);
}

testing::AssertionResult matchesBothWays(const compiler::Graph& graph, const Tensors& inputs,
                                         const Implementation& reference) {
  const testing::AssertionResult forward = matchesReference(graph, inputs, reference);
  const Operation backward(graph, /*isBackward=*/true);
  return forward ? matchesReference(backward, withRandomGradients(backward, inputs), reference)
                 : forward;
}

testing::AssertionResult matchesReference(const Operation& operation, const Tensors& inputs,
                                          const Implementation& reference) {
  FusedVariant fused(operation, testBackend());
  const auto failure = [&] {
    return testing::AssertionFailure()
           << (operation.derivative ? "backward, " : "") << fused.label() << ": ";
  };
  const Checker checker(operation, inputs);
  const compiler::Seed seed = compiler::drawSeed();
  std::vector<Tensors> runs;
  for (const auto order :
       {emulator::Order::Forward, emulator::Order::Backward, emulator::Order::Shuffled}) {
    if (testEmulator() != nullptr) {
      testEmulator()->setOrder(order);
    }
    const Call run = [&] {
      reseed(seed);
      runs.push_back(checker.resultsOf(
          [&](const Tensors& given) { return fused.bind(given).callWithMasks(); }));
    };
    gpu ? gpu->runPoisoned(run) : run();
    if (!std::equal(runs[0].begin(), runs[0].end(), runs.back().begin(), sameBits)) {
      return failure() << "run " << runs.size() << " differs from the first";
    }
  }
  if (!checker.inputsAreIntact()) {
    return failure() << "an input was overwritten";
  }
  const Implementation interpreter = [&](const Tensors& given) {
    return interpret(operation.fusion, given);
  };
  const Verdict verdict =
      checker.judge({runs[0]}, reference ? reference : interpreter, INT64_MAX)[0];
  return verdict.isAccurate() ? testing::AssertionSuccess() : failure() << verdict.mismatch;
}

// Each test draws the same numbers, whichever ran before it.
class Reseeder final : public testing::EmptyTestEventListener {
  void OnTestStart(const testing::TestInfo& /*test*/) override { reseed(1); }
};

}  // namespace nvfuser_bench

int main(int argc, char** argv) {
  using namespace nvfuser_bench;  // NOLINT(google-build-using-namespace)
  testing::InitGoogleTest(&argc, argv);
  testing::UnitTest::GetInstance()->listeners().Append(new Reseeder());
  const std::string name = argc > 1 ? argv[1] : "cpu";
  if (name == "cuda") {
    if (const UsableGpus usable = findUsableGpus(); usable.count == 0) {
      std::cout << "Skipped: " << usable.whyNone << '\n';
      return 77;  // which CTest shows as skipped
    }
    gpu = makeCudaDevice(0);
    at::globalContext().setAllowTF32CuDNN(false);
  } else {
    static auto* const allocator = new PoisoningAllocator();
    c10::SetCPUAllocator(allocator, /*priority=*/1);
    hostBackend = makeHostBackend(name);
  }
  const int status = RUN_ALL_TESTS();
  gpu.reset();
  return status;
}
