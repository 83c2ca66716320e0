#pragma once

#include "training/jobs/job.h"
#include "utils/report/kernel_dump.h"

namespace nvfuser_bench::training {

// Plans each distinct fusion that --aot_autograd runs for the job, at its longest length. The
// `target` need not be present.
std::vector<PlannedFusion> planJob(const Job& job, const compiler::Target& target);

}  // namespace nvfuser_bench::training
