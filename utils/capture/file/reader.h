// Reads workload files. docs/workload-format.md describes them, and states the limits.
#pragma once

#include <filesystem>

#include "utils/capture/file/captured_model.h"

namespace nvfuser_bench::capture {

// Both throw Error with the cause, and call no operator of the file's.
SharedModel readWorkload(const std::filesystem::path& path);
SharedModel parseWorkload(std::string_view text);

}  // namespace nvfuser_bench::capture
