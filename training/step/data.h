// Draws weights and batches. They depend only on the seed, so every engine gets the same values.
#pragma once

#include "training/engines/engine.h"

namespace nvfuser_bench::training {

// Returns the weights on the host, each in its parameter's type. Under autocast they are first
// rounded to the 16-bit type, so that the float32 reference starts from exactly the same values.
Tensors drawWeights(const Model& model, const Precision& precision, int64_t seed);

// Copies the weights to the engine's device and precision. The trainable ones require gradients.
Tensors placeParameters(const Engine& engine, const Tensors& weights);

// Draws batch `number` of this length, rounds it to `dtype`, and copies it to the engine's device.
Batch placeBatch(const Engine& engine, DataType dtype, int64_t seed, int64_t length, int number);

constexpr int64_t kLengthStep = 8;

// Returns the sequence lengths that a run can draw: `longest` alone, or for a dynamic model the
// multiples of kLengthStep up to it.
Shape possibleLengths(int64_t longest, bool isDynamic);
Shape drawLengths(const Shape& possible, int64_t count, int64_t seed);

}  // namespace nvfuser_bench::training
