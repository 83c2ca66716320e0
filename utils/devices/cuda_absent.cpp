// Takes the place of the CUDA sources in a build against a CPU-only LibTorch.
#include "base/errors.h"
#include "utils/devices/device.h"
#include "utils/devices/empty_kernel.h"

namespace nvfuser_bench {

UsableGpus findUsableGpus() { return {0, "this build uses a CPU-only LibTorch"}; }

std::unique_ptr<Device> makeCudaDevice(int /*index*/, bool /*withLineInfo*/) {
  refuse(findUsableGpus().whyNone);
}

Context timeEmptyKernel(Device& /*device*/, const Protocol& /*protocol*/) { return {}; }

}  // namespace nvfuser_bench
