#pragma once

#include "training/jobs/job.h"
#include "utils/report/kernel_dump.h"

namespace nvfuser_bench::training {

// The fusions that --aot_autograd runs for the job on `target`, at its longest length, each once.
// It needs no such device.
std::vector<PlannedFusion> planJob(const Job& job, const compiler::Target& target);

}  // namespace nvfuser_bench::training
