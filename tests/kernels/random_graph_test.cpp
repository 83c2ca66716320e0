// Values and gradients of random graphs against float64. docs/testing.md shows a longer run.
#include "tests/support/random_graph.h"

#include <c10/util/ScopeExit.h>

#include "base/process.h"
#include "fusions/compiler/ir/printer.h"
#include "tests/support/kernel_test.h"

namespace nvfuser_bench {
namespace {

void expectRight(int seed) {
  // A spill only slows a kernel down, and an arbitrary graph may need one.
  refuseSpills(false);
  const auto restore = c10::make_scope_exit([&] { refuseSpills(true); });

  const auto [graph, inputs] = drawGraph(seed);
  const Operation backward(graph, /*isBackward=*/true);
  const Tensors all = withRandomGradients(backward, inputs);
  testing::Message trace;
  trace << "graph " << seed << ":\n" << print(graph);
  for (const at::Tensor& input : inputs) {
    trace << input.sizes() << " by " << input.strides() << '\n';
  }
  SCOPED_TRACE(trace);
  EXPECT_TRUE(matchesReference(Operation(backward.derivative->forward), inputs));
  EXPECT_TRUE(matchesReference(backward, all));
}

TEST(RandomGraphs, ValuesAndGradientsMatchFloat64) {
  const int count = std::stoi(environment("NVFUSER_BENCH_GRAPHS", "12"));
  const int first = std::stoi(environment("NVFUSER_BENCH_FIRST_GRAPH", "0"));
  for (int seed = first; seed < first + count; ++seed) {
    expectRight(seed);
  }
}

TEST(RandomGraphs, AMeanThatADropoutCancelsIsNoFault) { expectRight(200'084); }

TEST(RandomGraphs, TheRoundedMeanInAVariancesGradientIsNoFault) { expectRight(1620); }

TEST(RandomGraphs, AMaximumThatTiesOnlyInFloat32IsNoFault) { expectRight(3538); }

TEST(RandomGraphs, ASigmoidWhoseExponentialOverflowsHasAGradient) { expectRight(6255); }

}  // namespace
}  // namespace nvfuser_bench
