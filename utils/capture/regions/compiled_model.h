// Runs a whole captured model: its fused regions through the compiler, and the rest through ATen.
// Both record autograd's graph, so this is all that the torch.compile back end needs.
#pragma once

#include "nvfuser_bench/autograd.h"
#include "utils/capture/regions/regions.h"
#include "utils/capture/replay/replay.h"

namespace nvfuser_bench::capture {

class CompiledModel {
 public:
  CompiledModel(const SharedModel& model, c10::Device device);

  // Takes the model's inputs, with the captured sizes and strides.
  Tensors operator()(const Tensors& inputs) const;

  const Partition& parts() const { return partition_; }

 private:
  Tensors runFused(const Step& step, Tensors inputs) const;

  SharedModel model_;
  c10::Device device_;
  Partition partition_;
  std::map<int, FusedFunction> functions_;      // by region
  std::vector<std::optional<Replay>> replays_;  // by step, for those that are not fused
  std::vector<std::vector<TensorId>> frees_;    // by step
};

}  // namespace nvfuser_bench::capture
