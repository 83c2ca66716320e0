#include "utils/operation/operation.h"

#include "base/algorithms.h"
#include "base/errors.h"
#include "fusions/compiler/ir/band.h"
#include "fusions/compiler/passes/missed_attention.h"
#include "fusions/compiler/passes/simplify.h"

namespace nvfuser_bench {

using compiler::Graph;
using compiler::NodeId;
using Kind = compiler::Origin::Kind;

namespace {

TensorForm formOf(const Graph& graph, NodeId id, const std::string& name) {
  return {name, graph[id].dtype, graph[id].axes};
}

compiler::Derivative derivativeOf(const Graph& graph, const RecordedRegion& region) {
  if (region.unfused) {
    Graph gradients = graph;
    gradients.outputs = mapped(region.differentiated, [&](int index) {
      return compiler::Output{"grad_" + graph[graph.inputs[index]].name, graph.inputs[index]};
    });
    return {graph, gradients, {}, region.unfused->seeded, region.differentiated};
  }
  std::optional<compiler::Derivative> derivative = differentiate(graph, region.differentiated);
  if (!derivative) {
    refuse("no result has a gradient");
  }
  return std::move(*derivative);
}

}  // namespace

Operation::Operation(Graph graph, bool isBackward, std::shared_ptr<const RecordedRegion> region)
    : fusion(std::move(graph)), recorded(std::move(region)) {
  if (isBackward) {
    derivative = recorded ? derivativeOf(fusion, *recorded) : differentiate(fusion);
  }
  if (isFused()) {
    simplified_ = simplify(timedGraph());
  }
}

std::vector<TensorForm> Operation::inputs() const {
  auto forms =
      mapped(fusion.inputs, [&](NodeId id) { return formOf(fusion, id, fusion[id].name); });
  for (const int index : derivative ? derivative->seeded : std::vector<int>()) {
    const auto& [name, id] = fusion.outputs[index];
    forms.push_back(formOf(fusion, id, "grad_" + name));
  }
  return forms;
}

std::vector<TensorForm> Operation::results() const {
  const Graph& graph = timedGraph();
  auto forms = mapped(graph.outputs,
                      [&](const auto& output) { return formOf(graph, output.value, output.name); });
  for (const compiler::Update& update : graph.updates) {
    forms.push_back(formOf(graph, update.input, graph[update.input].name));
  }
  return forms;
}

std::vector<TensorForm> Operation::masks() const {
  std::vector<TensorForm> forms;
  forms.reserve(fusion.masks.size());
  for (const compiler::Mask& mask : fusion.masks) {
    forms.push_back({concat(mask.keepRate ? "dropout" : "relu", "_mask_", forms.size()),
                     DataType::Bool, fusion[mask.passes].axes});
  }
  return forms;
}

int Operation::productDepth() const {
  if (!isFused()) {
    return recorded->unfused->cost.flops > 0 ? 1 : 0;
  }
  const auto depthOf = [](const Graph& graph) {
    const std::vector<int> depths = graph.productDepths();
    return depths.empty() ? 0 : std::ranges::max(depths);
  };
  return depthOf(fusion) + (derivative ? depthOf(simplified_) : 0);
}

compiler::Cost Operation::cost(const compiler::Extents& extents) const {
  if (!isFused()) {
    return recorded->unfused->cost;
  }
  std::vector<NodeId> saved;
  for (size_t i = 0; derivative && i < derivative->origins.size(); ++i) {
    if (derivative->origins[i].kind == Kind::Saved) {
      saved.push_back(timedGraph().inputs[i]);
    }
  }
  compiler::Cost cost = costOf(timedGraph(), extents, saved);
  // A baseline saves such a product, and so has no need to compute it again.
  for (NodeId id = 0; derivative && id < simplified_.size(); ++id) {
    cost.flops -= simplified_[id].inChunks ? flopsOf(simplified_[id], extents) : 0;
  }
  cost.flops -= maskedFlops(simplified_, extents);
  cost.flops += flopsAsIfTiled(simplify(fusion), derivative ? &simplified_ : nullptr, extents);
  return cost;
}

std::optional<DataType> Operation::roundedOutput() const {
  for (size_t i = 0; derivative && i < derivative->origins.size(); ++i) {
    const DataType dtype = timedGraph()[timedGraph().inputs[i]].dtype;
    if (derivative->origins[i].kind == Kind::Output && dtype != DataType::Float) {
      return dtype;
    }
  }
  return std::nullopt;
}

}  // namespace nvfuser_bench
