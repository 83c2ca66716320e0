// Gives --model its models.
#include "training/workload.h"

namespace nvfuser_bench {

[[maybe_unused]] static const bool kHasModels =
    (selectModels = training::selectWorkload) != nullptr;

}  // namespace nvfuser_bench
