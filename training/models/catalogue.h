#pragma once

#include "training/models/model.h"
#include "training/optimizers/optimizer.h"

namespace nvfuser_bench::training {

// A model as --model names it, with its defaults.
struct ModelEntry {
  std::string name;
  Model (*make)(const ModelSizes& sizes);
  std::vector<std::string> axes;
  ModelSizes sizes;
  int64_t cpuBatch;
  OptimizerKind optimizer = OptimizerKind::None;
  int64_t accumulationSteps = 1;
  bool isDynamic = false;
};

const std::vector<ModelEntry>& catalogue();

// Returns the field of `sizes` that the axis "batch", "seq" or "layers" names.
int64_t& sizeNamed(ModelSizes& sizes, const std::string& axis);

}  // namespace nvfuser_bench::training
