#pragma once

#include <filesystem>

#include "utils/devices/device.h"
#include "utils/options/options.h"

namespace nvfuser_bench {

// Looks for the hardware itself, in the /sys and /dev below `root`.
bool hasNvidiaGpu(const std::filesystem::path& root = "/");

// The CUDA device to use, or nothing for the CPU. Never falls back from a GPU to the CPU.
std::optional<int> chooseGpu(const DeviceRequest& request, const UsableGpus& usable, bool present);

std::optional<int> chooseGpu(const DeviceRequest& request);

}  // namespace nvfuser_bench
