// A user's program: the suite's families, with variants that are wrong on purpose.
#include "baselines/batch_norm.h"
#include "nvfuser_bench/benchmark.h"

namespace nvfuser_bench {
namespace {

// Runs a correct batch norm, and then lets `spoil` change its output.
Implementation spoiled(void (*spoil)(const at::Tensor& y)) {
  return [spoil](const Tensors& inputs) {
    Tensors outputs = baselines::batchNorm(inputs);
    spoil(outputs[0]);
    return outputs;
  };
}

// Leaves the last three elements unwritten, in a block that has just held the right answer. Only
// the poisoning of new blocks can reveal that.
Tensors unwrittenTail(const Tensors& inputs) {
  const at::Tensor right = baselines::batchNorm(inputs)[0].flatten();
  right.clone();
  const at::Tensor y = right.new_empty(right.sizes());
  y.slice(0, 0, -3).copy_(right.slice(0, 0, -3));
  return {y.view(inputs[0].sizes())};
}

Tensors staleStatistics(const Tensors& inputs) {
  return baselines::batchNorm(
      {inputs[0], inputs[1], inputs[2], inputs[3].clone(), inputs[4].clone()});
}

Tensors overwritesInput(const Tensors& inputs) {
  return {inputs[0].copy_(baselines::batchNorm(inputs)[0])};
}

Tensors throws(const Tensors& /*inputs*/) { throw std::runtime_error("a \"quoted\"\n\x01 reason"); }

// Passes the check, and then breaks down in a later repetition.
Tensors tires(const Tensors& inputs) {
  static int calls = 0;
  return ++calls > (inputs[0].is_cuda() ? 9 : 7) ? throws(inputs) : baselines::batchNorm(inputs);
}

NVFUSER_BENCHMARK_VARIANT(BatchNorm_fp32, Zeros, spoiled([](const at::Tensor& y) { y.zero_(); }));
NVFUSER_BENCHMARK_VARIANT(BatchNorm_fp32, OneNan,
                          spoiled([](const at::Tensor& y) { y[1][2][3][4] = NAN; }));
NVFUSER_BENCHMARK_VARIANT(ResNet_BatchNorm_bf16, FivePercentOff,
                          spoiled([](const at::Tensor& y) { y.mul_(1.05); }));
NVFUSER_BENCHMARK_VARIANT(BatchNorm_fp32, UnwrittenTail, unwrittenTail);
NVFUSER_BENCHMARK_VARIANT(BatchNorm_fp32, StaleStatistics, staleStatistics);
NVFUSER_BENCHMARK_VARIANT(BatchNorm_fp32, OverwritesInput, overwritesInput);
NVFUSER_BENCHMARK_VARIANT(BatchNorm_fp32, Throws, throws);
NVFUSER_BENCHMARK_VARIANT(BatchNorm_fp32, Right, baselines::batchNorm);
NVFUSER_BENCHMARK_VARIANT(BatchNorm_fp16, Tires, tires);

// A family of the user's own, whose baseline is a little off.
void setupDouble(Fusion& fusion, DataType dtype) {
  fusion.output("y", cast(fusion.input("x", dtype, {"i"}) * 2, dtype));
}

const auto kDouble = Family(setupDouble, [](const Shape& shape) {
                       return std::vector{normal(shape)};
                     }).baseline([](const Tensors& x) {
                         return Tensors{x[0].mul(2.1)};
                       }).reference([](const Tensors& x) { return Tensors{x[0].mul(2)}; });

// This family refuses shorter rows, so the harness cannot probe a part of it first.
void setupLongRow(Fusion& fusion, DataType dtype) {
  const Value x = fusion.input("x", dtype, {"i"});
  requireCount(x, {"i"}, 1 << 23, "the row is too short");
  fusion.output("y", cast(x * 2, dtype));
}

const auto kLongRow = Family(setupLongRow, [](const Shape& shape) {
                        return std::vector{normal(shape)};
                      }).baseline([](const Tensors& x) { return Tensors{x[0].mul(2)}; });

// Two mistakes in a setup function: a forgotten cast, and a misspelt axis.
Family addingBias(bool casts, const std::string& biasAxis) {
  const auto setup = [=](Fusion& fusion, DataType dtype) {
    const Value x = fusion.input("x", dtype, {"row", "hidden"});
    const Value y = x + fusion.input("bias", dtype, {biasAxis});
    fusion.output("y", casts ? cast(y, dtype) : y);
  };
  const auto inputs = [](const Shape& shape) {
    return std::vector{normal(shape), normal({shape[1]})};
  };
  return Family(setup, inputs).baseline([](const Tensors& x) { return Tensors{x[0].add(x[1])}; });
}

NVFUSER_BENCHMARK_DEFINE(Uncast_fp16, addingBias(false, "hidden"), DataType::Half);
NVFUSER_BENCHMARK_RUN(Uncast_fp16)->Args({8, 64});
NVFUSER_BENCHMARK_DEFINE(Misspelt_fp16, addingBias(true, "hiden"), DataType::Half);
NVFUSER_BENCHMARK_RUN(Misspelt_fp16)->Args({8, 64});

NVFUSER_BENCHMARK_DEFINE(LongRow_fp32, kLongRow, DataType::Float);
NVFUSER_BENCHMARK_RUN(LongRow_fp32)->Arg(1 << 23);

NVFUSER_BENCHMARK_DEFINE(Double_fp32, kDouble, DataType::Float);
NVFUSER_BENCHMARK_RUN(Double_fp32)->Arg(1000)->Unit(benchmark::kMicrosecond)->UseManualTime();

}  // namespace
}  // namespace nvfuser_bench
