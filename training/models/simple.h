#pragma once

#include "training/models/model.h"

namespace nvfuser_bench::training {

Model simpleModel(const ModelSizes& sizes);
Model simpleConvModel(const ModelSizes& sizes);

}  // namespace nvfuser_bench::training
