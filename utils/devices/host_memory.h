#pragma once

#include <cstdint>
#include <filesystem>

namespace nvfuser_bench {

// Returns the bytes that this process can still allocate: the machine's available memory, or less
// if a container or a job scheduler sets a limit. It reads the /proc and /sys below `root`.
int64_t availableHostBytes(const std::filesystem::path& root = "/");

// Returns the bytes that this process can still map under `ulimit -v` and `ulimit -d`.
int64_t mappableBytes();

}  // namespace nvfuser_bench
