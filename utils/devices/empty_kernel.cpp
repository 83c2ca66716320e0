#include "utils/devices/empty_kernel.h"

#include <ATen/record_function.h>

#include "base/text.h"
#include "fusions/compiler/executor/cuda_backend.h"
#include "utils/devices/kernel_sources.h"

namespace nvfuser_bench {

Context timeEmptyKernel(Device& device, const Protocol& protocol) {
  constexpr int64_t kSamples = 50;
  auto* backend = dynamic_cast<compiler::CudaBackend*>(&device.backend());
  if (backend == nullptr) {
    return {};
  }
  RECORD_USER_SCOPE("harness::prepare");
  const compiler::CudaFunction& kernel = backend->function(kGpuHarness->text, "doNothing");
  const Call launch = [&] { kernel.launch(1, {.threads = 1}, nullptr); };
  // The gate cannot be used under a tool that makes launches wait, such as a sanitizer.
  const Protocol possible{protocol.coldCache, protocol.gated && device.canGate(launch)};
  Clock clock;
  const Statistics time = sampleByRule([&] { return device.time(launch, possible); },
                                       SamplingRule::exactly(kSamples), clock);
  return {{"empty_kernel_us", fixed(time.seconds * 1e6, 2)}};
}

}  // namespace nvfuser_bench
