// Outputs past the test device's caches, in runs that start anywhere in a cache line.
#include <gmock/gmock.h>

#include "fusions/compiler/executor/cpu_backend.h"
#include "fusions/compiler/executor/executor.h"
#include "fusions/rope.h"
#include "tests/support/kernel_test.h"

namespace nvfuser_bench {
namespace {

class UnalignedRuns : public testing::TestWithParam<DataType> {
 protected:
  void SetUp() override {
    if (testsCudaSource()) {
      GTEST_SKIP() << "for the CPU";
    }
  }

  // Subtracting a maximum is exact in float32, so every bit is known.
  static void expectExact(const std::string& reduced, const Shape& widths, int64_t parts,
                          int64_t rows) {
    const auto setup = [&](Fusion& fusion) {
      const DataType dtype = GetParam();
      const Value x = fusion.input("x", dtype, {"part", "row", "column"});
      fusion.output("y", cast(x - max(x, {reduced}), dtype));
    };
    compiler::Executor executor(graphOf(setup), testBackend());
    for (const int64_t width : widths) {
      // The gap keeps the parts' rows in loops of their own, where they are too few to transpose.
      const at::Tensor x = randomTensor({parts, rows + 1, width}, GetParam()).narrow(1, 0, rows);
      const at::Tensor wide = x.to(c10::kFloat);
      const at::Tensor expected = wide.sub(wide.amax(reduced == "row" ? 1 : 2, /*keepdim=*/true));
      EXPECT_THAT(executor.planFor({x}).kernels[0].source,
                  testing::HasSubstr("kRealignsStores = 1"));
      EXPECT_TRUE(executor.run({x})[0].equal(expected.to(x.scalar_type()))) << width;
    }
  }
};

TEST_P(UnalignedRuns, OfRowsAreWrittenWhole) {
  expectExact("column", {9, 15, 17, 31, 33, 48, 63, 100}, 353, 17);
}

TEST_P(UnalignedRuns, OfColumnsAreWrittenWhole) { expectExact("row", {1025, 1040, 9001}, 1, 75); }

TEST_P(UnalignedRuns, WithGapsBetweenThemAreStreamedOnlyInWholeLines) {
  const compiler::Graph graph = graphOf(setupRope, GetParam());
  for (const int64_t half : {16, 40, 48}) {
    const Tensors inputs{randomTensor({8, 99, 8, 2 * half}, GetParam()),
                         randomTensor({8, 99, 8, 2 * half}, GetParam()),
                         randomTensor({99, half}, GetParam()),
                         randomTensor({99, half}, GetParam())};
    const bool hasWholeLines = half == 48 && GetParam() == DataType::Float;
    EXPECT_THAT(compiler::Executor(graph, testBackend()).planFor(inputs).kernels[0].source,
                testing::HasSubstr(hasWholeLines ? "kRealignsStores = 1" : "kRealignsStores = 0"));
    EXPECT_TRUE(matchesReference(graph, inputs)) << half;
  }
}

// The rules for AVX2 stream these, although the line between two runs then has two writers.
TEST_P(UnalignedRuns, ThatStartOnHalfALineAreWrittenWhole) {
  using compiler::HostCompiler;
  compiler::CpuBackend narrow(
      {.threads = 2, .coreCacheBytes = 32 << 10, .sharedCacheBytes = 512 << 10, .vectorBytes = 32},
      HostCompiler(HostCompiler::nativeFlags(), compiler::KernelCache::standard()));
  const auto setup = [](Fusion& fusion) {
    const Value x = fusion.input("x", GetParam(), {"batch", "channel", "plane"});
    fusion.output("y", cast(x - max(x, {"batch", "plane"}), GetParam()));
  };
  compiler::Executor executor(graphOf(setup), narrow);
  const at::Tensor x = randomTensor({20, 13, 784}, GetParam());
  const at::Tensor wide = x.to(c10::kFloat);
  EXPECT_THAT(executor.planFor({x}).kernels[0].source, testing::HasSubstr("kStreamsStores = 1"));
  EXPECT_TRUE(executor.run({x})[0].equal(wide.sub(wide.amax({0, 2}, true)).to(x.scalar_type())));
}

INSTANTIATE_TEST_SUITE_P(Kernels, UnalignedRuns, testing::Values(DataType::Float, DataType::Half));

}  // namespace
}  // namespace nvfuser_bench
