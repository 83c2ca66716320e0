#include "utils/capture/families/unfused_family.h"

#include "base/algorithms.h"
#include "base/text.h"
#include "utils/capture/families/region_inputs.h"
#include "utils/capture/file/allowed_operators.h"
#include "utils/capture/regions/regions.h"
#include "utils/capture/replay/replay.h"
#include "utils/capture/replay/valid_values.h"
#include "utils/registry/recorded.h"

namespace nvfuser_bench::capture {

namespace {

// A graph with the forms of the inputs and outputs, and no operator. Their real types are in their
// descriptions, since the compiler knows only some.
compiler::Graph formsOf(const CapturedModel& model, const Subgraph& part) {
  compiler::Graph graph;
  const auto add = [&](TensorId id) {
    compiler::Node node{.name = concat("tensor", graph.size())};
    for (const int64_t size : model.tensors[id].sizes) {
      node.axes.push_back(concat('d', graph.sizes.fixed.size()));
      graph.sizes.fixed[node.axes.back()] = size;
    }
    return graph.add(node);
  };
  graph.inputs = mapped(part.inputs, add);
  graph.outputs = mapped(part.outputs, [&](TensorId id) {
    const compiler::NodeId node = add(id);
    return compiler::Output{graph[node].name, node};
  });
  return graph;
}

// A view moves nothing forward, but the roofline's copy needs a size.
compiler::Cost costOf(const CapturedModel& model, const Subgraph& part, bool isBackward) {
  const auto bytesOf = [&](const std::vector<TensorId>& tensors, bool onlyGradients) {
    int64_t bytes = 0;
    for (const TensorId id : tensors) {
      const CapturedTensor& tensor = model.tensors[id];
      const auto size = static_cast<int64_t>(c10::elementSize(tensor.dtype));
      bytes += onlyGradients && !tensor.needsGradient ? 0 : tensor.count() * size;
    }
    return bytes;
  };
  const Call& call = model.calls[part.calls[0]];
  const double flops = flopsOf(model, call);
  if (!isBackward) {
    return model.isView(call) ? compiler::Cost{1, 1}
                              : compiler::Cost{std::max<int64_t>(1, bytesOf(part.inputs, false)),
                                               bytesOf(part.outputs, false), flops};
  }
  // Each of a product's two operands takes a product for its gradient.
  const auto products = std::ranges::count_if(part.inputs, [&](TensorId id) {
    return model.tensors[id].needsGradient && model.tensors[id].sizes.size() > 1;
  });
  return {bytesOf(part.outputs, true) + (model.isView(call) ? 0 : bytesOf(part.inputs, false)),
          bytesOf(part.inputs, true), flops * static_cast<double>(std::min<int64_t>(products, 2))};
}

}  // namespace

Family unfusedFamily(const SharedModel& model, const Subgraph& part, c10::Device device,
                     bool isBackward) {
  RecordedRegion::Unfused unfused{formsOf(*model, part), costOf(*model, part, isBackward),
                                  positionsNeedingGradient(*model, part.outputs)};
  for (const int position : unfused.seeded) {
    unfused.gradients.push_back(gradientAt(model->tensors[part.outputs[position]]));
  }
  for (const CallId id : part.calls) {
    if (!isSafeToCall(model->calls[id]) && !multipliesByExperts(*model, model->calls[id])) {
      unfused.whyUntimed = model->calls[id].fullName() + " is no operator that a file may call";
    }
  }
  std::vector<Input> inputs;
  inputs.reserve(part.inputs.size());
  for (size_t i = 0; i < part.inputs.size(); ++i) {
    inputs.push_back(inputOf(model, part, i, std::nullopt));
  }
  const Replay replay(model, part, {.device = device});
  return withRecording(Family(nullptr, [=](const Shape& /*shape*/) { return inputs; })
                           .baseline([=](const Tensors& given) { return replay(given); }),
                       {.differentiated = differentiatedInputs(*model, part), .unfused = unfused});
}

}  // namespace nvfuser_bench::capture
