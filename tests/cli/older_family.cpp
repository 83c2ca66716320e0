// A user's family from before there was a built-in SwiGLU, or an ops::pow or ops::minimum. Every
// name here was free then, so the file must still build, link and run beside the built-in families.
#include <ATen/ops/sigmoid.h>

#include <cmath>

#include "nvfuser_bench/benchmark.h"

namespace nvfuser_bench {

Value minimum(const Value& a, const Value& b) { return -maximum(-a, -b); }

void setupSwiGlu(Fusion& fusion, DataType dtype) {
  const Value x = fusion.input("x", dtype, {"i"});
  const double scale = pow(10000.0, 0.25);
  fusion.output("y", minimum(x, sigmoid(x)) * scale);
}

namespace {

const auto kOwnSwiGlu =
    Family(setupSwiGlu, [](const Shape& shape) {
      return std::vector{normal(shape)};
    }).baseline([](const Tensors& x) { return Tensors{x[0].minimum(at::sigmoid(x[0])).mul(10)}; });
NVFUSER_BENCHMARK_DEFINE(SwiGLU_fp32, kOwnSwiGlu, DataType::Float);
NVFUSER_BENCHMARK_RUN(SwiGLU_fp32)->Arg(77);

}  // namespace
}  // namespace nvfuser_bench
