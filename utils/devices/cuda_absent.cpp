// Takes the place of cuda_device.cpp in a build against a CPU-only LibTorch.
#include "fusions/compiler/support/errors.h"
#include "utils/devices/device.h"

namespace nvfuser_bench {

UsableGpus findUsableGpus() { return {0, "this build uses a CPU-only LibTorch"}; }

std::unique_ptr<Device> makeCudaDevice(int /*index*/, bool /*withLineInfo*/) {
  refuse(findUsableGpus().whyNone);
}

}  // namespace nvfuser_bench
