#pragma once

#include "training/models/model.h"

namespace nvfuser_bench::training {

constexpr int64_t kBertPositions = 512;

// BERT with both of its pre-training losses.
Model bertModel(const ModelSizes& sizes);

}  // namespace nvfuser_bench::training
