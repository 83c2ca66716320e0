#pragma once

#include "utils/workloads/workload.h"

namespace nvfuser_bench::training {

SelectWorkload selectWorkload;

}  // namespace nvfuser_bench::training
