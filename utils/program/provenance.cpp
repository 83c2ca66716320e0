#include "utils/program/provenance.h"

#include "base/algorithms.h"
#include "base/errors.h"

namespace nvfuser_bench {

namespace {

constexpr const char* kCommit =
#include "commit.inc"
    ;

}  // namespace

Context describeRun(const Options& options, const Context& libTorch, const Context& device) {
  std::map<std::string, std::string> context{
      {"nvfuser_bench_schema", "1"},
      {"nvfuser_bench_commit", kCommit},
      {"fusion_compiler", "nvfuser_bench's own, not NVIDIA's nvFuser"},
      {"fusion_compiler_version", NVFUSER_BENCH_VERSION},
      {"cache", options.coldCache ? "cold" : "warm"},
      {"verify", options.verify ? "true" : "false"},
  };
  if (options.autotune) {
    context["autotune"] = "true";
  }
  if (options.profile.nvtx) {
    context["profiled"] = options.profile.once ? "once" : "nvtx";
  }
  context.insert(libTorch.begin(), libTorch.end());
  context.insert(device.begin(), device.end());
  context.insert({{"cuda_version", "none"}, {"cudnn_version", "none"}, {"driver_version", "none"}});
  return {context.begin(), context.end()};
}

void checkUserContext(const Options& options, const Context& context) {
  std::vector<std::string> taken{// Google Benchmark's keys, in any of its versions.
                                 "date", "host_name", "executable", "num_cpus", "mhz_per_cpu",
                                 "cpu_scaling_enabled", "aslr_enabled", "caches", "load_avg",
                                 "library_version", "library_build_type", "json_schema_version",
                                 // The tools take these to say what kind of run it was.
                                 "autotune", "profiled", "shard", "shard_plan", "empty_kernel_us"};
  taken = unionOf(taken, mapped(context, [](const auto& entry) { return entry.first; }));
  for (const auto& [key, value] : options.context) {
    if (contains(taken, key)) {
      refuse("--benchmark_context: the program records '", key,
             "' itself; choose another key, such as my_", key);
    }
  }
}

}  // namespace nvfuser_bench
