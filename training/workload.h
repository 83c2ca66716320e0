#pragma once

#include "utils/workload.h"

namespace nvfuser_bench::training {

SelectWorkload selectWorkload;

}  // namespace nvfuser_bench::training
