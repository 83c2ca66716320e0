// Linking this file gives a program the --model flag's training steps.
#include "training/workload.h"

namespace nvfuser_bench {

std::unique_ptr<Workload> selectModels(const Options& options, bool onCuda) {
  return training::selectWorkload(options, onCuda);
}

}  // namespace nvfuser_bench
