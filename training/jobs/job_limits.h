#pragma once

#include "training/jobs/job.h"

namespace nvfuser_bench::training {

// Estimates the peak memory of the job's most demanding row on its device, including the check.
double bytesNeeded(const Job& job, bool onCuda, bool verifies);
// The same, with the parameters and the optimizer's state of all its engines in memory at once.
double bytesNeededTogether(const Job& job, bool onCuda, bool verifies);

// Applies the limits that need no run: memory, --max_bytes and --max_gflop.
std::optional<std::string> reasonToLeaveOut(const Job& job, const Options& options, bool onCuda,
                                            int64_t freeBytes);

}  // namespace nvfuser_bench::training
