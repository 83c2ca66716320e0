#include "utils/measure/roofline.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/mm.h>

#include <array>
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

at::Tensor emptyBytes(Device& device, int64_t bytes) {
  return at::empty({bytes},
                   at::TensorOptions(compiler::deviceOf(device.backend())).dtype(c10::kByte));
}

}  // namespace

RooflineCopy::RooflineCopy(Device& device, const compiler::Cost& cost, const Protocol& protocol)
    : device_(device), bytes_(ceilDiv(cost.bytes(), 2)) {
  // Both buffers are written first, since untouched pages would all share one page of zeros. The
  // allocator gives bind() the same blocks again.
  const at::Tensor from = emptyBytes(device, bytes_).fill_(1);
  const at::Tensor to = emptyBytes(device, bytes_).fill_(0);
  const std::vector<double> seconds =
      mapped(device.copies(to.data_ptr(), from.data_ptr(), bytes_), [&](const Call& copy) {
        if (protocol.gated) {
          // Not gated: a first call loads its module, which would block behind the gate kernel.
          device.time(copy, {.coldCache = false});
        }
        return bestOfTwo(device, copy, protocol);
      });
  fastest_ = std::ranges::min_element(seconds) - seconds.begin();
}

Call RooflineCopy::bind() const {
  const std::array buffers{emptyBytes(device_, bytes_), emptyBytes(device_, bytes_)};
  return [buffers, copy = device_.copies(buffers[1].data_ptr(), buffers[0].data_ptr(),
                                         bytes_)[fastest_]] { copy(); };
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

double Roofline::arithmeticSeconds(const compiler::Cost& cost, DataType dtype, double copySeconds) {
  // A kernel can always compute 16-bit data in float32. So the 16-bit rate is measured only if
  // float32 arithmetic would take longer than the copy.
  if (flopsPerSecond_.contains(DataType::Float) &&
      cost.flops / flopsPerSecond_[DataType::Float] <= copySeconds) {
    return 0;
  }
  double seconds = cost.flops / improveRate(DataType::Float);
  if (seconds > copySeconds && dtype != DataType::Float) {
    seconds = std::min(seconds, cost.flops / improveRate(dtype));
  }
  return seconds > copySeconds ? seconds : 0;
}

double Roofline::floorSeconds(const compiler::Cost& cost, DataType dtype, const Protocol& protocol,
                              const SamplingRule& rule) {
  const auto sampleCopy = [&] {
    const Call copy = RooflineCopy(device_, cost, protocol).bind();
    const auto take = [&] { return device_.time(copy, protocol); };
    Clock clock;
    return sampleByRule([&] { return device_.watch(protocol, take); }, rule, clock).seconds;
  };
  const double copySeconds = sampleCopy();
  return std::max(copySeconds, arithmeticSeconds(cost, dtype, copySeconds));
}

}  // namespace nvfuser_bench
