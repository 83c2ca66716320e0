#include "utils/capture/regions/compiled_model.h"

#include <ATen/ops/empty_strided.h>
#include <c10/core/impl/LocalDispatchKeySet.h>

#include "base/algorithms.h"
#include "base/errors.h"

namespace nvfuser_bench::capture {

namespace {

// Later code may view a result in a way that only its captured strides allow.
at::Tensor laidOutAs(const CapturedTensor& captured, const at::Tensor& tensor) {
  bool fits = true;
  for (int64_t i = 0; i < tensor.dim(); ++i) {
    fits &= tensor.size(i) == 1 || tensor.stride(i) == captured.strides[i];
  }
  if (fits || contains(captured.strides, 0)) {
    return tensor;
  }
  return at::empty_strided(captured.sizes, captured.strides, tensor.options()).copy_(tensor);
}

}  // namespace

CompiledModel::CompiledModel(const SharedModel& model, c10::Device device)
    : model_(model),
      device_(device),
      partition_(partition(*model, processorFor(device.is_cuda()))),
      frees_(partition_.steps.size()) {
  std::map<TensorId, size_t> lastSteps;
  for (const auto& [part, region] : partition_.steps) {
    for (const TensorId id : unionOf(part.inputs, part.outputs)) {
      lastSteps[id] = replays_.size();
    }
    std::optional<Replay>& replay = replays_.emplace_back();
    if (region != kNone && partition_.regions[region].lowered) {
      functions_.try_emplace(region, partition_.regions[region].lowered->fusion);
    } else {
      replay.emplace(model, part, ReplaySettings{.writesInputs = true});
    }
  }
  for (const auto& [id, step] : lastSteps) {
    if (!model->tensors[id].isOutput) {
      frees_[step].push_back(id);
    }
  }
}

Tensors CompiledModel::runFused(const Step& step, Tensors inputs) const {
  const LoweredRegion& lowered = *partition_.regions[step.region].lowered;
  // ATen lets a single number on the CPU meet tensors on a GPU.
  const bool usesDevice = anyOf(inputs, [&](const auto& each) { return each.device() == device_; });
  for (size_t i = 0; i < inputs.size(); ++i) {
    const bool moves = usesDevice && inputs[i].device() != device_;
    inputs[i] = lowered.inputs[i].toFusion(moves ? inputs[i].to(device_) : inputs[i]);
  }
  Tensors outputs = functions_.at(step.region)(inputs);
  for (size_t i = 0; i < outputs.size(); ++i) {
    const CapturedTensor& captured = model_->tensors[step.part.outputs[i]];
    const bool detaches = outputs[i].requires_grad() && !captured.needsGradient;
    outputs[i] =
        laidOutAs(captured, lowered.outputs[i].toAten(detaches ? outputs[i].detach() : outputs[i]));
  }
  return outputs;
}

Tensors CompiledModel::operator()(const Tensors& inputs) const {
  internalCheck(inputs.size() == model_->inputs.size(), "a model got another number of inputs");
  // Autocast's casts are among the captured calls.
  const c10::impl::ExcludeDispatchKeyGuard withoutAutocast(c10::autocast_dispatch_keyset);
  Tensors values(model_->tensors.size());
  const auto valuesOf = [&](const std::vector<TensorId>& ids) {
    return mapped(ids, [&](TensorId id) { return values[id]; });
  };
  for (size_t i = 0; i < inputs.size(); ++i) {
    values[model_->inputs[i]] = inputs[i];
  }
  for (size_t index = 0; index < replays_.size(); ++index) {
    const Step& step = partition_.steps[index];
    Tensors results = replays_[index] ? (*replays_[index])(valuesOf(step.part.inputs))
                                      : runFused(step, valuesOf(step.part.inputs));
    for (size_t i = 0; i < results.size(); ++i) {
      values[step.part.outputs[i]] = std::move(results[i]);
    }
    for (const TensorId id : frees_[index]) {
      values[id].reset();
    }
  }
  return valuesOf(model_->outputs);
}

}  // namespace nvfuser_bench::capture
