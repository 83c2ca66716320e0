// Values and gradients of random graphs against float64. docs/testing.md shows a longer run.
#include "tests/support/random_graph.h"

#include <c10/util/ScopeExit.h>

#include "base/process.h"
#include "fusions/compiler/executor/torch_types.h"
#include "fusions/compiler/ir/printer.h"
#include "tests/support/interpreter.h"
#include "tests/support/kernel_test.h"
#include "utils/check/comparison.h"
#include "utils/operation/binding.h"

namespace nvfuser_bench {
namespace {

// False where rounding to float32 alone moves a result past half its tolerance, as in a sum that
// cancels. No kernel could pass there. Every mask is taken as open.
bool isWellConditioned(const Operation& operation, const Tensors& inputs) {
  Tensors exact = mapped(inputs, [](const at::Tensor& input) {
    return input.is_floating_point() ? input.to(c10::kDouble) : input;
  });
  const compiler::Extents extents = compiler::extentsOf(operation.fusion, inputs);
  for (const TensorForm& mask : operation.masks()) {
    exact.push_back(inputs[0].new_ones(extents.sizes(mask.axes), c10::kBool));
  }
  const auto resultsWith = [&](double noise) {
    const auto reference = [&](const Tensors& given) {
      return interpret(operation.fusion, given, noise);
    };
    return bindLibTorch(operation, reference, exact).call();
  };
  const Tensors clean = resultsWith(0);
  const std::vector<TensorForm> forms = operation.results();
  for (int trial = 0; trial < 3; ++trial) {
    const Tensors noisy = resultsWith(0x1p-22);
    for (size_t i = 0; i < forms.size(); ++i) {
      if (Expectation(clean[i], c10::kFloat).errorOf(noisy[i]) >
          toleranceOf(compiler::scalarType(forms[i].dtype)) / 2) {
        return false;
      }
    }
  }
  return true;
}

TEST(RandomGraphs, ValuesAndGradientsMatchFloat64) {
  // A spill only slows a kernel down, and an arbitrary graph may need one.
  const auto refuseSpills = [](bool refuses) {
    if (testEmulator() != nullptr) {
      testEmulator()->refusesSpills = refuses;
    }
  };
  refuseSpills(false);
  const auto restore = c10::make_scope_exit([&] { refuseSpills(true); });

  const int wanted = std::stoi(environment("NVFUSER_BENCH_GRAPHS", "12"));
  const int first = std::stoi(environment("NVFUSER_BENCH_FIRST_GRAPH", "0"));
  int checked = 0;
  for (int seed = first; checked < wanted && seed < first + 2 * wanted; ++seed) {
    const auto [graph, inputs] = drawGraph(seed);
    const Operation backward(graph, /*isBackward=*/true);
    const Operation forward(backward.derivative->forward);
    const Tensors all = withRandomGradients(backward, inputs);
    if (isWellConditioned(forward, inputs) && isWellConditioned(backward, all)) {
      testing::Message trace;
      trace << "graph " << seed << ":\n" << print(graph);
      for (const at::Tensor& input : inputs) {
        trace << input.sizes() << " by " << input.strides() << '\n';
      }
      SCOPED_TRACE(trace);
      EXPECT_TRUE(matchesReference(forward, inputs));
      EXPECT_TRUE(matchesReference(backward, all));
      ++checked;
    }
  }
  EXPECT_EQ(checked, wanted);
}

}  // namespace
}  // namespace nvfuser_bench
