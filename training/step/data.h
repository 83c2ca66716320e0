// Weights and batches. They follow from the seed alone, so every engine gets the same.
#pragma once

#include "training/engines/engine.h"

namespace nvfuser_bench::training {

// On the host, in their types. Under autocast too they are values of the 16-bit type, so that a
// float32 run can start from the very same.
Tensors drawWeights(const Model& model, const Precision& precision, int64_t seed);

// Copies for `engine`, in its precision, which require gradients.
Tensors placeParameters(const Engine& engine, const Tensors& weights);

// The batch that a `number` stands for at this length, rounded to `dtype`, for `engine`.
Batch placeBatch(const Engine& engine, DataType dtype, int64_t seed, int64_t length, int number);

constexpr int64_t kLengthStep = 8;

// All that a run can draw: `longest` alone, or the multiples of kLengthStep up to it.
Shape possibleLengths(int64_t longest, bool isDynamic);
Shape drawLengths(const Shape& possible, int64_t count, int64_t seed);

}  // namespace nvfuser_bench::training
