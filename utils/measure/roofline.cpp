#include "utils/measure/roofline.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/mm.h>

#include <cmath>

#include "base/algorithms.h"
#include "fusions/compiler/executor/torch_types.h"

namespace nvfuser_bench {

namespace {

double bestOfTwo(Device& device, const Call& call, const Protocol& protocol) {
  return std::min(device.time(call, protocol).seconds, device.time(call, protocol).seconds);
}

// Measures the rate of bare multiply-adds, or returns 0. A CPU's matrix library can be slower than
// a fused kernel, so its rate alone would give no lower bound.
double peakRate(Device& device, DataType dtype) {
  constexpr int kTries = 20;
  const std::function<double()> arithmetic = device.peakArithmetic(dtype);
  double best = 0;
  for (int tries = 0; arithmetic && tries < kTries; ++tries) {
    double flops = 0;
    const double seconds = device.time([&] { flops = arithmetic(); }, {.coldCache = false}).seconds;
    best = std::max(best, flops / seconds);
  }
  return best;
}

}  // namespace

double Roofline::copySeconds(int64_t bytes, const Protocol& protocol, const SamplingRule& rule) {
  const auto options = at::TensorOptions(compiler::deviceOf(device_.backend())).dtype(c10::kByte);
  // Both buffers are written first, since untouched pages would all share one page of zeros.
  const at::Tensor from = at::empty({bytes}, options).fill_(1);
  const at::Tensor to = at::empty({bytes}, options).fill_(0);

  Call best;
  double bestSeconds = INFINITY;
  for (const Call& copy : device_.copies(to.data_ptr(), from.data_ptr(), bytes)) {
    if (protocol.gated) {
      // Not gated: a first call loads its module, which would block behind the gate kernel.
      device_.time(copy, {.coldCache = false});
    }
    if (const double seconds = bestOfTwo(device_, copy, protocol); seconds < bestSeconds) {
      best = copy;
      bestSeconds = seconds;
    }
  }
  Clock clock;
  return sampleByRule([&] { return device_.time(best, protocol); }, rule, clock).seconds;
}

// Tries ever larger matrix products, until one takes long enough to have filled the device.
double Roofline::improveRate(DataType dtype) {
  const auto options =
      at::TensorOptions(compiler::deviceOf(device_.backend())).dtype(compiler::scalarType(dtype));
  double& best = flopsPerSecond_[dtype];
  best = std::max(best, peakRate(device_, dtype));
  double seconds = 0;
  for (int64_t size = 128; size <= 8192 && seconds < 0.005; size *= 2) {
    const at::Tensor matrix = at::empty({size, size}, options).normal_();
    const Call multiply = [&] { at::mm(matrix, matrix); };
    multiply();
    seconds = bestOfTwo(device_, multiply, {.coldCache = false});
    best = std::max(best, 2 * std::pow(size, 3) / seconds);
  }
  return best;
}

double Roofline::floorSeconds(const compiler::Cost& cost, DataType dtype, const Protocol& protocol,
                              const SamplingRule& rule) {
  const double copy = copySeconds(ceilDiv(cost.bytes(), 2), protocol, rule);
  // A kernel can always compute 16-bit data in float32. So the 16-bit rate is measured only if
  // float32 arithmetic would take longer than the copy.
  if (flopsPerSecond_.contains(DataType::Float) &&
      cost.flops / flopsPerSecond_[DataType::Float] <= copy) {
    return copy;
  }
  const double inFloat = cost.flops / improveRate(DataType::Float);
  return inFloat <= copy || dtype == DataType::Float
             ? std::max(copy, inFloat)
             : std::clamp(cost.flops / improveRate(dtype), copy, inFloat);
}

}  // namespace nvfuser_bench
