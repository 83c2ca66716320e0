#pragma once

#include "training/models/model.h"

namespace nvfuser_bench::training {

Model attentionModel(const ModelSizes& sizes);
Model feedForwardModel(const ModelSizes& sizes);
Model oneLayerModel(const ModelSizes& sizes);

// What BERT shares with them. Sources are [seq, batch, embed], and masks [batch, seq].

Layer addAttention(Model& model, const std::string& name, const ModelSizes& sizes);
Layer addFeedForward(Model& model, const std::string& name, const ModelSizes& sizes);
Demand demandOfLayer(const ModelSizes& sizes, int64_t length);

// Ones for the first half or more of each sequence, and zeros for its padding.
at::Tensor drawMask(int64_t batch, int64_t length, at::Generator& generator);
at::Tensor additive(const at::Tensor& mask);

}  // namespace nvfuser_bench::training
