#include <gmock/gmock.h>

#include "fusions/batch_norm.h"
#include "fusions/compiler/passes/simplify.h"
#include "fusions/compiler/pipeline/pipeline.h"
#include "tests/support/graphs.h"
#include "tests/support/refusal.h"

namespace nvfuser_bench::compiler {
namespace {

TEST(Simplify, MergesEqualNodesAndDropsUselessOnes) {
  const Graph graph = simplify(graphOf([](Fusion& fusion) {
    const Value x = fusion.input("x", DataType::Float, {"i"});
    sqrt(x);
    fusion.output("y", sum(x, {"i"}) + sum(cast(x * 1, DataType::Float), {"i"}));
  }));
  EXPECT_EQ(graph.size(), 3);
}

TEST(Segment, BatchNormIsOneKernel) {
  const Program program = *lower(graphOf(setupBatchNorm, DataType::Half)).back();
  EXPECT_EQ(program.segments.size(), 1);
  EXPECT_EQ(program.buffers.size(), 6);
}

TEST(Segment, OnlyReducedValuesTravelBetweenKernels) {
  const Program program = *lower(graphOf([](Fusion& fusion) {
                             const Value x = fusion.input("x", DataType::Float, {"row", "column"});
                             const Value centred = x - sum(x, {"column"});
                             fusion.output("y", centred / sum(centred, {"row"}));
                           })).back();
  EXPECT_EQ(program.segments.size(), 2);
  ASSERT_EQ(program.buffers.size(), 3);
  EXPECT_EQ(program.buffers[2].axes, Axes{"row"});
}

TEST(Segment, RefusesAFusionWithoutResults) {
  EXPECT_REFUSAL("no output", lower(graphOf([](Fusion&) {})));
}

}  // namespace
}  // namespace nvfuser_bench::compiler
