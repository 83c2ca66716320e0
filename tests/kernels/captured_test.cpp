// The fused regions of the workload file in NVFUSER_BENCH_WORKLOAD. Capturing one needs Python, so
// tests/cli/test_workloads.py runs this.
#include <cstdlib>

#include "fusions/compiler/executor/torch_types.h"
#include "tests/support/kernel_test.h"
#include "utils/capture/families/definitions.h"
#include "utils/cases/selection.h"
#include "utils/operation/input_pool.h"

namespace nvfuser_bench {
namespace {

TEST(Captured, EveryFusedRegionMatchesItsReference) {
  const char* path = std::getenv("NVFUSER_BENCH_WORKLOAD");
  if (path == nullptr) {
    GTEST_SKIP() << "NVFUSER_BENCH_WORKLOAD names no file";
  }
  // CUDA's sine and cosine, which make the tables of RoPE, keep an array in local memory.
  refuseSpills(false);
  Options options;
  options.workloads = {path};
  options.filter = "^NvFuserScheduler";
  const auto captured = capture::defineWorkloads(options.workloads, testsCudaSource());
  const InputPool pool(compiler::deviceOf(testBackend()));
  for (const Case& region : selectCases(captured.definitions, options, testsCudaSource())) {
    ASSERT_EQ(region.fault, "");
    EXPECT_TRUE(matchesReference(*region.operation, pool.make(*region.operation, region.inputs()),
                                 region.definition->family.description().reference))
        << region.name();
    std::cout << "checked " << region.name() << '\n';
  }
  refuseSpills(true);
}

}  // namespace
}  // namespace nvfuser_bench
