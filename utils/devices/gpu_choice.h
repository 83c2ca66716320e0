#pragma once

#include <filesystem>

#include "utils/devices/device.h"
#include "utils/options/options.h"

namespace nvfuser_bench {

// Looks in the /sys and /dev below `root`, so it also finds a GPU that CUDA cannot use.
bool hasNvidiaGpu(const std::filesystem::path& root = "/");

// Returns the CUDA device to use, or nothing for the CPU. A GPU that is present but unusable is an
// error, never a silent fallback to the CPU.
std::optional<int> chooseGpu(const DeviceRequest& request, const UsableGpus& usable, bool present);

std::optional<int> chooseGpu(const DeviceRequest& request);

}  // namespace nvfuser_bench
