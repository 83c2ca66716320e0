#include "utils/program/provenance.h"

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

}  // namespace nvfuser_bench
