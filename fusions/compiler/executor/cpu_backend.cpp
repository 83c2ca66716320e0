#include "fusions/compiler/executor/cpu_backend.h"

#include <ATen/Parallel.h>

#include "base/shared_library.h"
#include "fusions/compiler/codegen/anonymous_source.h"

#ifndef _OPENMP
#error "at::parallel_for runs on one thread unless its caller is built with OpenMP"
#endif

namespace nvfuser_bench::compiler {

CpuBackend::CpuBackend(const CpuDescription& cpu, HostCompiler compiler)
    : cpu_(cpu), compiler_(std::move(compiler)) {}

CpuBackend::CpuBackend()
    : CpuBackend(describeThisCpu(at::get_num_threads()),
                 HostCompiler(HostCompiler::nativeFlags(), KernelCache::standard())) {
  cpu_.vectorBytes = compiler_.vectorBytes();
}

void CpuBackend::precompile(const KernelPlan& kernel) const {
  compiler_.compile(anonymousSource(kernel.source, kernel.name));
}

LoadedKernel CpuBackend::load(const KernelPlan& kernel) {
  using Entry = int64_t(const void* arguments, int64_t worker, int64_t workers);
  auto* const entry = SharedLibrary(compiler_.compile(anonymousSource(kernel.source, kernel.name)))
                          .function<Entry>(kAnonymousEntry);

  // Called without a workspace, a kernel only says how much it needs.
  const Launch& first = kernel.schedule.launches.at(0);
  ArgumentWords withoutWorkspace(kernel);
  withoutWorkspace.setTiling(first.tiling);
  const int64_t workspaceBytes = entry(withoutWorkspace.data(), 0, first.blocks);

  const auto launch = [entry](ArgumentWords& arguments, int64_t workers, bool /*follows*/) {
    at::parallel_for(0, workers, 1, [&](int64_t begin, int64_t end) {
      for (int64_t worker = begin; worker < end; ++worker) {
        entry(arguments.data(), worker, workers);
      }
    });
  };
  return {launch, std::max<int64_t>(workspaceBytes, 1)};
}

}  // namespace nvfuser_bench::compiler
