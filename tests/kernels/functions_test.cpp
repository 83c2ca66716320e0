// The functions of ops.h at ordinary and special values, against ATen in float64.
#include <ATen/ops/gelu.h>
#include <ATen/ops/silu.h>

#include "tests/support/kernel_test.h"

namespace nvfuser_bench {
namespace {

class Functions : public testing::Test {
 protected:
  // CUDA's sinf and cosf keep a small array in local memory, for huge arguments.
  Functions() { refuseSpills(false); }
  ~Functions() override { refuseSpills(true); }

  // Every element must be within `tolerance` of its own size, or be the same infinity or NaN.
  static void expectClose(const at::Tensor& actual, const at::Tensor& exact, double tolerance) {
    const at::Tensor wanted = exact.to(c10::kFloat).cpu().flatten();
    const at::Tensor wrong =
        actual.cpu().flatten().isclose(wanted, tolerance, 1e-37, /*equal_nan=*/true).logical_not();
    EXPECT_FALSE(wrong.any().item<bool>())
        << "at " << wrong.nonzero() << actual.cpu().flatten().masked_select(wrong)
        << wanted.masked_select(wrong);
  }
};

TEST_F(Functions, SineCosineAndErfKeepTheirRelativeAccuracy) {
  const auto graph = graphOf([](Fusion& fusion) {
    const Value x = fusion.input("x", kFloat, {"i"});
    fusion.output("sine", ops::sin(x));
    fusion.output("cosine", ops::cos(x));
    fusion.output("error", ops::erf(x));
  });
  std::vector<float> values{0,       1e-20F,  M_PI,  M_PI_2,   0.5F, 131071,
                            1048576, 1048577, 3e38F, INFINITY, NAN};
  for (int step = -200; step < 200; ++step) {
    values.push_back(0.0371F * static_cast<float>(step));
  }
  for (const float sign : {1.0F, -1.0F}) {
    const at::Tensor x = tensorOf(values, {-1}).mul(sign);
    const Tensors y = runFused(graph, {x});
    expectClose(y[0], x.to(c10::kDouble).sin(), 1e-6);
    expectClose(y[1], x.to(c10::kDouble).cos(), 1e-6);
    expectClose(y[2], x.to(c10::kDouble).erf(), 6e-6);
  }
}

// An inexact value here would break a tie in a maximum, and so change a gradient.
TEST_F(Functions, AreExactAtZero) {
  const auto graph = graphOf([](Fusion& fusion) {
    const Value x = fusion.input("x", kFloat, {"i"});
    const std::vector<Value> ones{ops::cos(x),    ops::sin(x + M_PI_2), -ops::cos(x + M_PI), exp(x),
                                  2 * sigmoid(x), rsqrt(x + 1),         ops::pow(x + 3, x)};
    const std::vector<Value> zeros{ops::sin(x), tanh(x), log(x + 1), gelu(x), ops::erf(x)};
    for (size_t i = 0; i < ones.size() + zeros.size(); ++i) {
      fusion.output("y" + std::to_string(i),
                    i < ones.size() ? ones[i] - 1 : zeros[i - ones.size()]);
    }
  });
  const Tensors results = runFused(graph, {tensorOf({0}, {1})});
  for (size_t i = 0; i < results.size(); ++i) {
    EXPECT_EQ(valuesOf(results[i])[0], 0) << "output " << i;
  }
}

TEST_F(Functions, PowerAndMinimumHaveTheSpecialCasesOfC) {
  const auto graph = graphOf([](Fusion& fusion) {
    const Value a = fusion.input("a", kFloat, {"i"});
    const Value b = fusion.input("b", kFloat, {"j"});
    fusion.output("power", ops::pow(a, b));
    fusion.output("least", ops::minimum(a, b));
  });
  const at::Tensor x = tensorOf(
      {0, -0.0F, 1, -1, 2, -2, 3, -3, 0.5F, -0.5F, 7.25F, 1e9F, -1e9F, INFINITY, -INFINITY, NAN},
      {-1});
  const Tensors y = runFused(graph, {x, x});
  const at::Tensor exact = x.to(c10::kDouble);
  expectClose(y[0], exact.unsqueeze(1).pow(exact), 2e-5);
  expectClose(y[1], exact.unsqueeze(1).minimum(exact), 0);
}

TEST_F(Functions, GradientsMatchAutograd) {
  const auto graph = graphOf([](Fusion& fusion) {
    const Value a = fusion.input("a", kFloat, {"row", "column"});
    const Value b = fusion.input("b", kFloat, {"row", "column"});
    fusion.output("waves", ops::sin(a) * ops::cos(b) + ops::erf(a) + ops::minimum(a, b));
    fusion.output("powers", ops::pow(abs(a), abs(b)) + ops::pow(b, 3) + ops::pow(10, b) / 100);
    fusion.output("gates", ops::silu(a) + ops::geluTanh(b) + ops::logSumExp(a, {"column"}));
  });
  const auto reference = [](const Tensors& x) {
    const at::Tensor& a = x[0];
    const at::Tensor& b = x[1];
    return Tensors{a.sin().mul(b.cos()).add(a.erf()).add(a.minimum(b)),
                   a.abs().pow(b.abs()).add(b.pow(3)).add(b.mul(M_LN10).exp().div(100)),
                   at::silu(a).add(at::gelu(b, "tanh")).add(a.logsumexp(1, true))};
  };
  const Tensors inputs{randomTensor({7, 50}), randomTensor({7, 50})};
  inputs[0][0].slice(0, 0, 2).zero_();  // 0 to a positive power, and 0 to the power 0
  inputs[1][0].slice(0, 1, 3).zero_();
  EXPECT_TRUE(matchesBothWays(graph, inputs, reference));
}

TEST_F(Functions, LogSumExpOfHugeAndInfiniteRows) {
  const auto graph = graphOf([](Fusion& fusion) {
    fusion.output("y", ops::logSumExp(fusion.input("x", kFloat, {"row", "column"}), {"column"}));
  });
  const at::Tensor x = tensorOf(
      {1000, 1001, -1000, -1001, -INFINITY, -INFINITY, INFINITY, 1, -INFINITY, 2, NAN, 0}, {-1, 2});
  expectClose(runFused(graph, {x})[0], x.to(c10::kDouble).logsumexp(1), 1e-6);
}

}  // namespace
}  // namespace nvfuser_bench
