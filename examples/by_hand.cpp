// A kernel of one's own for a CPU, checked and timed beside the generated one.
#include <ATen/Parallel.h>
#include <ATen/core/Tensor.h>

#include <cmath>
#include <span>

#include "nvfuser_bench/benchmark.h"

namespace {

using nvfuser_bench::Tensors;

std::pair<float, float> meanAndScale(std::span<const float> group) {
  double sum = 0;
  double squares = 0;
  for (const double value : group) {
    sum += value;
    squares += value * value;
  }
  const auto count = static_cast<double>(group.size());
  const double mean = sum / count;
  return {mean, 1 / std::sqrt(squares / count - mean * mean + 1e-5)};
}

Tensors groupNormSiluByHand(const Tensors& inputs) {
  TORCH_CHECK(inputs[0].is_cpu(), "this kernel needs --device=cpu");
  const at::Tensor output = inputs[0].new_empty(inputs[0].sizes());
  const auto* x = inputs[0].const_data_ptr<float>();
  const auto* weight = inputs[1].const_data_ptr<float>();
  const auto* bias = inputs[2].const_data_ptr<float>();
  auto* y = output.mutable_data_ptr<float>();
  const int64_t members = output.size(2);
  const int64_t pixels = output.size(3);

  at::parallel_for(0, output.size(0) * output.size(1), 1, [&](int64_t first, int64_t end) {
    for (int64_t group = first; group < end; ++group) {
      const auto [mean, scale] =
          meanAndScale({x + group * members * pixels, static_cast<size_t>(members * pixels)});
      for (int64_t plane = group * members; plane < (group + 1) * members; ++plane) {
        const int64_t channel = plane % inputs[1].numel();
        for (int64_t i = plane * pixels; i < (plane + 1) * pixels; ++i) {
          const float z = (x[i] - mean) * scale * weight[channel] + bias[channel];
          y[i] = z / (1 + std::exp(-z));
        }
      }
    }
  });
  return {output};
}

NVFUSER_BENCHMARK_VARIANT(GroupNormSilu_fp32, ByHand, groupNormSiluByHand);

}  // namespace
