#include <gmock/gmock.h>

#include <cmath>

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

TEST(Simplify, TellsNodesApartByTheirAttributes) {
  const Graph graph = simplify(graphOf([](Fusion& fusion) {
    const auto parts = unbind(fusion.input("x", DataType::Float, {"part", "i"}), "part", 2);
    const std::vector<Value> values{parts[0], parts[1], exp(parts[0]), log(parts[0]),
                                    0.0,      -0.0,     NAN,           NAN};
    for (size_t i = 0; i < values.size(); ++i) {
      fusion.output("y" + std::to_string(i), values[i]);
    }
  }));
  EXPECT_THAT(graph.results(), testing::ElementsAre(1, 2, 3, 4, 5, 6, 7, 7));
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
