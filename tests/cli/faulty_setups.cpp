// Part of a user's program: families whose own functions fail.
#include <ATen/core/Tensor.h>

#include "nvfuser_bench/benchmark.h"

namespace nvfuser_bench {
namespace {

Family doubling(void (*setup)(Fusion&, DataType), size_t argument = 0) {
  const auto inputs = [argument](const Shape& shape) {
    return std::vector{normal({shape.at(argument)})};
  };
  return Family(setup, inputs).baseline([](const Tensors& x) { return Tensors{x[0].mul(2)}; });
}

void setupRight(Fusion& fusion, DataType dtype) {
  fusion.output("y", fusion.input("x", dtype, {"i"}) * 2);
}

void setupUnknownAxis(Fusion& fusion, DataType dtype) {
  fusion.output("y", sum(fusion.input("x", dtype, {"i"}), {"j"}));
}

void setupThrows(Fusion& /*fusion*/, DataType /*dtype*/) { throw std::out_of_range("no such key"); }

void setupNoOutput(Fusion& fusion, DataType dtype) { fusion.input("x", dtype, {"i"}); }

NVFUSER_BENCHMARK_DEFINE(SetupUnknownAxis_fp32, doubling(setupUnknownAxis), DataType::Float);
NVFUSER_BENCHMARK_RUN(SetupUnknownAxis_fp32)->Arg(1000);
NVFUSER_BENCHMARK_DEFINE(SetupThrows_fp32, doubling(setupThrows), DataType::Float);
NVFUSER_BENCHMARK_RUN(SetupThrows_fp32)->Arg(1000);
NVFUSER_BENCHMARK_DEFINE(SetupNoOutput_fp32, doubling(setupNoOutput), DataType::Float);
NVFUSER_BENCHMARK_RUN(SetupNoOutput_fp32)->Arg(1000);
NVFUSER_BENCHMARK_DEFINE(SetupBadInputs_fp32, doubling(setupRight, 1), DataType::Float);
NVFUSER_BENCHMARK_RUN(SetupBadInputs_fp32)->Arg(1000);
NVFUSER_BENCHMARK_DEFINE(SetupRight_fp32, doubling(setupRight), DataType::Float);
NVFUSER_BENCHMARK_RUN(SetupRight_fp32)->Arg(1000);

}  // namespace
}  // namespace nvfuser_bench
