#pragma once

#include "training/models/model.h"

namespace nvfuser_bench::training {

Model attentionModel(const ModelSizes& sizes);
Model feedForwardModel(const ModelSizes& sizes);
Model oneLayerModel(const ModelSizes& sizes);

// BERT is built from these parts too. Activations are [seq, batch, embed], and masks are [batch,
// seq].

Layer addAttention(Model& model, const std::string& name, const ModelSizes& sizes);
Layer addFeedForward(Model& model, const std::string& name, const ModelSizes& sizes);
Demand demandOfLayer(const ModelSizes& sizes, int64_t length);

// Draws a mask with ones for the first half or more of each sequence, and zeros for its padding.
at::Tensor drawMask(int64_t batch, int64_t length, at::Generator& generator);
at::Tensor additive(const at::Tensor& mask);

}  // namespace nvfuser_bench::training
