#pragma once

#include "training/jobs/job.h"

namespace nvfuser_bench::training {

// An estimate of the most memory that any row of the job holds on its device, check included.
double bytesNeeded(const Job& job, bool onCuda, bool verifies);

// What can be told without running anything.
std::optional<std::string> reasonToLeaveOut(const Job& job, const Options& options, bool onCuda,
                                            int64_t freeBytes);

}  // namespace nvfuser_bench::training
