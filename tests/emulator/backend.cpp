#include "tests/emulator/backend.h"

#include "base/errors.h"
#include "base/hash.h"
#include "base/process.h"
#include "base/shared_library.h"
#include "fusions/compiler/codegen/anonymous_source.h"
#include "fusions/compiler/codegen/runtime_headers.h"
#include "fusions/compiler/cuda/nvrtc.h"

namespace nvfuser_bench::emulator {

namespace {

constexpr compiler::RuntimeHeader kIntrinsics[]{
#include "intrinsics.inc"
};

}  // namespace

std::vector<std::string> sanitiserFlags(const std::string& optimisation) {
  // The flags from -fno-exceptions on halve the time to compile. ASan reports a null pointer
  // anyway, and the test program brings the libraries.
  return {optimisation,
          "-g1",
          "-fsanitize=address,undefined",
          "-fno-sanitize-recover=all",
          "-fno-exceptions",
          "-fno-sanitize=null",
          "-nodefaultlibs",
          "--param=ggc-min-heapsize=1000000",
          "--param=asan-instrumentation-with-call-threshold=0"};
}

// CUDA source compiles as quickly with -Og as with -O0, and runs faster.
EmulatedBackend::EmulatedBackend(compiler::GpuDescription description)
    : gpu(std::move(description)),
      compiler_(sanitiserFlags("-Og"), compiler::KernelCache::standard()) {}

EmulatedBackend::Kernel* EmulatedBackend::compile(const std::string& source,
                                                  const std::string& name) const {
  return SharedLibrary(compiler_.compile(kIntrinsics->text + source)).function<Kernel>(name);
}

void EmulatedBackend::precompile(const compiler::KernelPlan& kernel) const {
  const std::string source = compiler::anonymousSource(kernel.source, kernel.name);
  // A third of the kernels, which keeps CI within its time.
  const bool isSampled =
      stableHash(source) % 3 == 0 || !environment("NVFUSER_BENCH_EVERY_KERNEL").empty();
  if (refusesSpills && isSampled && compiler::hasNvrtc() &&
      compileCuda(source, gpu.architecture, compiler::KernelCache::standard()).localBytes > 0) {
    refuse("the kernel spills:\n", kernel.source);
  }
  compiler_.compile(kIntrinsics->text + source);
}

compiler::LoadedKernel EmulatedBackend::load(const compiler::KernelPlan& kernel) {
  const compiler::BlockShape& shape = kernel.schedule.block;
  if (shape.sharedBytes > gpu.sharedBytes - compiler::kReservedSharedBytes ||
      shape.cluster > gpu.largestCluster()) {
    refuse("the kernel's blocks do not fit the GPU:\n", kernel.source);
  }
  const auto launch = [this,
                       entry = compile(compiler::anonymousSource(kernel.source, kernel.name),
                                       compiler::kAnonymousEntry),
                       block = kernel.schedule.block](compiler::ArgumentWords& arguments,
                                                      int64_t blocks, bool /*follows*/) {
    runGrid({entry, arguments.data(), arguments.bytes(), blocks, block, order_,
             accesses_ ? &*accesses_ : nullptr});
  };
  return {launch, kernel.schedule.workspaceBytes};
}

Traffic EmulatedBackend::trafficIn(const void* begin, size_t bytes) const {
  Traffic traffic;
  for (const Access& access : accesses_.value()) {
    if (reinterpret_cast<uintptr_t>(access.address) - reinterpret_cast<uintptr_t>(begin) < bytes) {
      (access.isStore ? traffic.bytesWritten : traffic.bytesRead) += access.bytes;
      if (traffic.narrowestAccess == 0 || access.bytes < traffic.narrowestAccess) {
        traffic.narrowestAccess = access.bytes;
      }
    }
  }
  return traffic;
}

}  // namespace nvfuser_bench::emulator
