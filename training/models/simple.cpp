#include "training/models/simple.h"

#include <ATen/ops/conv2d.h>
#include <ATen/ops/randn.h>

namespace nvfuser_bench::training {

namespace {

const Block kResidualSum{"ResidualSum", setupResidualSum, baselines::residualSum};
const Block kBatchNormSum{"BatchNormSum", setupBatchNormSum, baselines::batchNormSum};

constexpr int64_t kChannelsIn = 32;
constexpr int64_t kChannelsOut = 64;

}  // namespace

Model simpleModel(const ModelSizes& sizes) {
  Model model;
  const Layer layer =
      model.addLayer("layer", kResidualSum, Model::linear("linear", {sizes.embed}, {sizes.embed}));
  model.forward = [=](const Pass& pass, const Tensors& inputs) { return pass.run(layer, inputs); };
  model.draw = [=](int64_t /*length*/, at::Generator& generator) {
    return Batch{{at::randn({sizes.batch, sizes.embed}, generator)}};
  };
  model.demand = [=](int64_t /*length*/) {
    const double elements = 1.0 * sizes.batch * sizes.embed;
    return Demand{4 * elements * sizes.embed, 8 * elements};
  };
  return model;
}

Model simpleConvModel(const ModelSizes& sizes) {
  using Kind = Parameter::Kind;
  Model model;
  const int filters = model.add("conv", {"weight", {kChannelsOut, kChannelsIn, 3, 3}});
  const Layer norm = model.addLayer("norm", kBatchNormSum,
                                    {{"weight", {kChannelsOut}, 1, Kind::Float32Weight},
                                     {"bias", {kChannelsOut}, 0, Kind::Float32Weight},
                                     {"running_mean", {kChannelsOut}, 0, Kind::Statistic},
                                     {"running_variance", {kChannelsOut}, 1, Kind::Statistic}});
  model.forward = [=](const Pass& pass, const Tensors& inputs) {
    const at::Tensor weight = pass.options.forProduct(pass.parameters[filters]);
    return pass.run(norm, {at::conv2d(inputs[0], weight, {}, /*stride=*/1, /*padding=*/1)});
  };
  model.draw = [=](int64_t /*length*/, at::Generator& generator) {
    return Batch{{at::randn({sizes.batch, kChannelsIn, sizes.image, sizes.image}, generator)}};
  };
  model.demand = [=](int64_t /*length*/) {
    const double outputs = 1.0 * sizes.batch * kChannelsOut * sizes.image * sizes.image;
    return Demand{4 * outputs * kChannelsIn * 9, 7 * outputs};
  };
  return model;
}

}  // namespace nvfuser_bench::training
