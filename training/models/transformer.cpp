#include "training/models/transformer.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/randint.h>
#include <ATen/ops/randn.h>

namespace nvfuser_bench::training {

namespace {

const Block kAttention{"MaskedAttention", setupMaskedAttention, baselines::maskedAttention};
const Block kFeedForward{"FeedForward", setupGeluFeedForward, baselines::geluFeedForward};

constexpr int64_t kWidening = 4;

// The factor 6 is 2 flops for a multiply-add, times 3 because the backward pass has two products
// for each of the forward pass.
Demand demandOfAttention(const ModelSizes& sizes, int64_t length) {
  const double tokens = 1.0 * sizes.batch * length;
  return {6 * tokens * sizes.embed * (4 * sizes.embed + 2 * length),
          tokens * (7 * sizes.embed + 3 * sizes.heads * length)};
}

Demand demandOfFeedForward(const ModelSizes& sizes, int64_t length) {
  const double elements = 1.0 * sizes.batch * length * sizes.embed;
  return {6 * elements * 2 * kWidening * sizes.embed, elements * (3 + 2 * kWidening)};
}

// A model of one block. It stands for a block inside a network, so its input takes a gradient too.
Model blockModel(const ModelSizes& sizes, Demand (*demandOf)(const ModelSizes&, int64_t)) {
  Model model;
  model.draw = [=](int64_t length, at::Generator& generator) {
    const Shape shape{length, sizes.batch, sizes.embed};
    return Batch{{at::randn(shape, generator).requires_grad_(),
                  additive(drawMask(sizes.batch, length, generator))},
                 at::randn(shape, generator)};
  };
  model.demand = [=](int64_t length) {
    const Demand own = demandOf(sizes, length);
    // The factor allows for the batches, and for the gradients during the backward pass.
    return Demand{own.flops, 2 * own.activations};
  };
  return model;
}

}  // namespace

Layer addAttention(Model& model, const std::string& name, const ModelSizes& sizes) {
  const Shape embed{sizes.embed};
  const Shape heads{sizes.heads, sizes.embed / sizes.heads};
  return model.addLayer(name, kAttention,
                        joined({Model::linear("q", heads, embed), Model::linear("k", heads, embed),
                                Model::linear("v", heads, embed),
                                Model::linear("out", embed, heads), Model::norm(sizes.embed)}));
}

Layer addFeedForward(Model& model, const std::string& name, const ModelSizes& sizes) {
  const Shape embed{sizes.embed};
  const Shape hidden{kWidening * sizes.embed};
  return model.addLayer(name, kFeedForward,
                        joined({Model::linear("up", hidden, embed),
                                Model::linear("down", embed, hidden), Model::norm(sizes.embed)}));
}

Demand demandOfLayer(const ModelSizes& sizes, int64_t length) {
  const Demand first = demandOfAttention(sizes, length);
  const Demand second = demandOfFeedForward(sizes, length);
  return {first.flops + second.flops, first.activations + second.activations};
}

at::Tensor drawMask(int64_t batch, int64_t length, at::Generator& generator) {
  const at::Tensor used = at::randint((length + 1) / 2, length + 1, {batch, 1}, generator);
  return at::arange(length).lt(used).to(c10::kFloat);
}

// Turns a mask of ones and zeros into one that is added to the scores: (1 - mask) * -10000.
at::Tensor additive(const at::Tensor& mask) { return mask.sub(1).mul(10000); }

Model attentionModel(const ModelSizes& sizes) {
  Model model = blockModel(sizes, demandOfAttention);
  const Layer layer = addAttention(model, "attention", sizes);
  model.forward = [=](const Pass& pass, const Tensors& inputs) { return pass.run(layer, inputs); };
  return model;
}

Model feedForwardModel(const ModelSizes& sizes) {
  Model model = blockModel(sizes, demandOfFeedForward);
  const Layer layer = addFeedForward(model, "feed_forward", sizes);
  model.forward = [=](const Pass& pass, const Tensors& inputs) {
    return pass.run(layer, {inputs[0]});
  };
  return model;
}

Model oneLayerModel(const ModelSizes& sizes) {
  Model model = blockModel(sizes, demandOfLayer);
  const Layer attention = addAttention(model, "attention", sizes);
  const Layer feedForward = addFeedForward(model, "feed_forward", sizes);
  model.forward = [=](const Pass& pass, const Tensors& inputs) {
    return pass.run(feedForward, {pass.run(attention, inputs)});
  };
  return model;
}

}  // namespace nvfuser_bench::training
