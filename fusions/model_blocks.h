// The fusions that the models are built from. Each takes its activations, then its parameters in
// the order of use, and has one output. Ids and labels are int64, and a label of -1 is ignored.
#pragma once

#include "fusions/blocks.h"

namespace nvfuser_bench {

// sum(relu(linear(x)) + x)
void setupResidualSum(Fusion& fusion, const BlockTypes& types, double dropout);
// sum(relu(batchNorm(x))), with parameters and running statistics in float32.
void setupBatchNormSum(Fusion& fusion, const BlockTypes& types, double dropout);

// Takes x and an additive mask of [batch, key]. Ends with dropout, the residual and a norm.
void setupMaskedAttention(Fusion& fusion, const BlockTypes& types, double dropout);
void setupGeluFeedForward(Fusion& fusion, const BlockTypes& types, double dropout);

// Takes the ids of the words, of their kinds and of their positions, and then a table for each.
void setupEmbeddingNorm(Fusion& fusion, const BlockTypes& types, double dropout);
// Each takes x and its labels, and gives a mean cross-entropy.
void setupMaskedWordLoss(Fusion& fusion, const BlockTypes& types, double dropout);
void setupNextSentenceLoss(Fusion& fusion, const BlockTypes& types, double dropout);

}  // namespace nvfuser_bench
