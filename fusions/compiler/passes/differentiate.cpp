// Splits a fusion into a forward and a backward graph. ir/adjoints.cpp appends the gradients to a
// copy of the graph. This pass then cuts that joint graph in two, by choosing which forward values
// the backward graph receives and which it computes again.
//
//   Fusion            Forward                  Backward, from x, saved_s and grad_y
//   s = sum(x)        output y                 t = tanh(saved_s)             (computed again)
//   y = x * tanh(s)   output saved_s = s       grad_x = grad_y * t + ...
//
// Pointwise arithmetic is cheaper than memory traffic, so it is computed again, and so are dropout
// masks. What is saved is small or in memory anyway: reduced values, matrix products and their
// operands, and outputs that a closed form uses or that stand for several inputs.
#include "fusions/compiler/passes/differentiate.h"

#include "base/algorithms.h"
#include "base/errors.h"
#include "fusions/compiler/ir/adjoints.h"
#include "fusions/compiler/ir/attention.h"
#include "fusions/compiler/ir/data_type.h"
#include "fusions/compiler/ir/views.h"
#include "fusions/compiler/passes/simplify.h"

namespace nvfuser_bench::compiler {

namespace {

// The matrix products and their operands, which the forward pass has in memory anyway. Attention's
// scores and weights are left out, since its kernel never stores them. So is a product that runs in
// chunks, unless it is an output.
std::vector<NodeId> aroundProducts(const Graph& graph) {
  std::vector<NodeId> stored;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (graph[id].op != Op::Product) {
      continue;
    }
    for (NodeId value : unionOf({id}, graph[id].operands)) {
      while (graph[value].isView()) {
        value = graph[value].operands[0];
      }
      stored.push_back(value);
    }
  }
  for (const Attention& attention : findAttention(graph)) {
    stored = without(stored, attention.interior);
  }
  std::erase_if(stored, [&](NodeId id) {
    return graph[id].inChunks &&
           !anyOf(graph.outputs, [&](const Output& output) { return output.value == id; });
  });
  return stored;
}

class Differentiator {
 public:
  // The backward graph computes the products `widened` in fp32.
  Differentiator(const Graph& graph, std::vector<NodeId> widened)
      : original_(graph),
        stored_(aroundProducts(graph)),
        widened_(std::move(widened)),
        joint_(std::make_shared<Graph>(graph)) {
    result_.forward = graph;
  }

  std::optional<Derivative> run(const std::vector<NodeId>& wanted) && {
    std::vector<NodeId> roots = appendGradients(wanted);
    if (roots.empty()) {
      return std::nullopt;
    }
    const size_t gradients = roots.size();
    for (const Mask& mask : original_.masks) {
      roots.push_back(mask.passes);
    }
    copyToBackward(roots);

    Graph& backward = result_.backward;
    for (size_t i = 0; i < gradients; ++i) {
      const std::string& name = original_[original_.inputs[result_.differentiated[i]]].name;
      backward.outputs.push_back({"grad_" + name, renamed_.at(roots[i])});
    }
    for (const Mask& mask : original_.masks) {
      backward.masks.push_back({renamed_.at(mask.passes), mask.keepRate});
    }
    backward.sizes = original_.sizes;
    addInputsForSizes();
    return std::move(result_);
  }

 private:
  bool isUpdated(NodeId input) const {
    return anyOf(original_.updates, [&](const Update& update) { return update.input == input; });
  }

  // Gives each floating output an input for its gradient, and returns the gradients of `sources`.
  std::vector<NodeId> appendGradients(std::vector<NodeId> sources) {
    std::vector<std::pair<NodeId, Value>> seeds;
    for (int index = 0; index < std::ssize(original_.outputs); ++index) {
      const auto& [name, id] = original_.outputs[index];
      if (const Node& output = original_[id]; isFloating(output.dtype)) {
        const NodeId seed =
            joint_->add({.dtype = output.dtype, .axes = output.axes, .name = "grad_" + name});
        seeds.emplace_back(id, GraphAccess::value(joint_, seed));
        seedOf_[seed] = index;
        result_.seeded.push_back(index);
      }
    }
    std::erase_if(sources,
                  [&](NodeId id) { return !isFloating(original_[id].dtype) || isUpdated(id); });
    std::vector<NodeId> gradients;
    for (const auto& [id, adjoint] : appendAdjoints(joint_, sources, seeds)) {
      const Value gradient = cast(broadcast(adjoint, original_[id].axes), original_[id].dtype);
      gradients.push_back(GraphAccess::node(joint_, gradient));
      result_.differentiated.push_back(indexOf(original_.inputs, id));
    }
    return gradients;
  }

  // If the value of `id` should be saved, returns the forward node that has it. That can be another
  // node: the gradient of a variance asks anew for a mean that the forward pass already has.
  std::optional<NodeId> savedValue(NodeId id) const {
    if (contains(stored_, id)) {
      return id;
    }
    const Node& node = (*joint_)[id];
    for (NodeId other = 0; node.isReduction() && other < original_.size(); ++other) {
      const Node& known = original_[other];
      if (known.op == node.op && known.operands == node.operands &&
          known.attributes == node.attributes) {
        return other;
      }
    }
    return std::nullopt;
  }

  // True for an output such as x + residual, which is less to read than the inputs that it is
  // computed from.
  bool isOutputOfSeveralInputs(NodeId id) const {
    if (!anyOf(original_.outputs, [&](const Output& output) { return output.value == id; })) {
      return false;
    }
    return std::ranges::count_if(original_.ancestry({id}), [&](NodeId source) {
             return original_[source].op == Op::Input &&
                    sameSet(original_[source].axes, original_[id].axes);
           }) > 1;
  }

  // The number of an output from which the backward pass can read `id`. A closed form accepts a
  // rounded copy, as PyTorch's softmax does. A product's operand must be exact.
  std::optional<int> outputHolding(NodeId id) const {
    const bool mayBeRounded = original_.closedForms.contains(id);
    const bool isWanted = mayBeRounded || contains(stored_, id) || isOutputOfSeveralInputs(id);
    for (int index = 0; isWanted && index < std::ssize(original_.outputs); ++index) {
      const NodeId stored = original_.outputs[index].value;
      const Node& node = original_[stored];
      const bool fits = mayBeRounded ? isFloating(node.dtype) : node.dtype == original_[id].dtype;
      if (stored == id || (node.op == Op::Cast && fits && node.operands[0] == id)) {
        return index;
      }
    }
    return std::nullopt;
  }

  // The number of an output that only merges axes of `id`. Saving `id` too would take a copy.
  std::optional<int> outputMerging(NodeId id) const {
    for (int index = 0; index < std::ssize(original_.outputs); ++index) {
      if (const Node& node = original_[original_.outputs[index].value];
          node.op == Op::Merge && node.operands[0] == id &&
          axesOfView(node.axes, node.attributes) == original_[id].axes) {
        return index;
      }
    }
    return std::nullopt;
  }

  NodeId addInput(Node like, const std::string& name, Origin origin) {
    result_.origins.push_back(origin);
    result_.backward.inputs.push_back(
        result_.backward.add({.dtype = like.dtype, .axes = std::move(like.axes), .name = name}));
    return result_.backward.inputs.back();
  }

  // Gives the backward graph an input for the output numbered `index`, unless it has one.
  NodeId importOutput(int index) {
    for (size_t input = 0; input < result_.origins.size(); ++input) {
      if (const Origin& origin = result_.origins[input];
          origin.kind == Origin::Kind::Output && origin.index == index) {
        return result_.backward.inputs[input];
      }
    }
    const Output& output = original_.outputs[index];
    return addInput(original_[output.value], output.name, {Origin::Kind::Output, index});
  }

  // Returns the backward graph's node for `id`, and has the forward graph save it if need be.
  NodeId import(NodeId id) {
    const Node& node = (*joint_)[id];
    if (seedOf_.contains(id)) {
      return addInput(node, node.name, {Origin::Kind::Gradient, seedOf_.at(id)});
    }
    if (node.op == Op::Input) {
      if (isUpdated(id)) {
        refuse("the backward pass needs the old value of '", node.name, "', which is updated");
      }
      return addInput(node, node.name, {Origin::Kind::Input, indexOf(original_.inputs, id)});
    }
    if (const std::optional<int> index = outputHolding(id)) {
      return importOutput(*index);
    }
    if (const std::optional<int> index = outputMerging(id)) {
      return result_.backward.add(
          {.op = Op::Split,
           .operands = {importOutput(*index)},
           .dtype = node.dtype,
           .axes = node.axes,
           .attributes = original_[original_.outputs[*index].value].attributes});
    }
    const NodeId saved = savedValue(id).value();
    if (!renamed_.contains(saved)) {
      std::vector<Output>& outputs = result_.forward.outputs;
      outputs.push_back({kSavedPrefix + identifier(original_, saved), saved});
      renamed_[saved] = addInput(node, outputs.back().name,
                                 {Origin::Kind::Saved, static_cast<int>(outputs.size()) - 1});
    }
    return renamed_.at(saved);
  }

  // Copies what `roots` need from the joint graph, as far back as the values that it is given.
  void copyToBackward(const std::vector<NodeId>& roots) {
    const auto isGiven = [&](NodeId id) {
      return (*joint_)[id].op == Op::Input || outputHolding(id) || savedValue(id);
    };
    for (const NodeId id : joint_->ancestry(roots, isGiven)) {
      if (isGiven(id)) {
        renamed_.emplace(id, import(id));
        continue;
      }
      Node node = (*joint_)[id];
      for (NodeId& operand : node.operands) {
        operand = renamed_.at(operand);
        if (contains(widened_, id)) {
          node.dtype = DataType::Float;
          operand = result_.backward.add(
              {.op = Op::Cast, .operands = {operand}, .axes = result_.backward[operand].axes});
        }
      }
      renamed_[id] = result_.backward.add(std::move(node));
    }
  }

  // Adds the forward inputs that the backward graph needs only for their sizes. For example, the
  // gradient of y = sum(x) is a broadcast of dy, and only x tells to what size.
  void addInputsForSizes() {
    Axes used;
    for (const Node& node : result_.backward.nodes) {
      used = unionOf(unionOf(used, node.axes), node.attributeAxes());
    }
    for (int index = 0; index < std::ssize(original_.inputs); ++index) {
      const Axes sized = result_.backward.sizedAxes();
      const Axes helpful = without(original_.sizes.connectedTo(without(used, sized)), sized);
      if (const Node& input = original_[original_.inputs[index]]; intersects(input.axes, helpful)) {
        addInput(input, input.name, {Origin::Kind::Input, index});
      }
    }
  }

  const Graph& original_;
  std::vector<NodeId> stored_;
  std::vector<NodeId> widened_;
  std::shared_ptr<Graph> joint_;      // the original's nodes, followed by those of the gradients
  std::map<NodeId, int> seedOf_;      // for each incoming gradient, the number of its output
  std::map<NodeId, NodeId> renamed_;  // from the joint graph to the backward graph
  Derivative result_;
};

// A tiled forward pass takes its maxima and sums from scores that were never rounded. A backward
// pass that is not tiled, as with a learned bias, would store its own in 16 bits, and its weights
// would then not add up to 1. This returns the scores for which that is so.
std::vector<NodeId> scoresAtRiskOfRounding(const Graph& forward, const Graph& backward) {
  std::vector<NodeId> scores = mapped(findAttention(forward), std::mem_fn(&Attention::scores));
  std::erase_if(scores, [&](NodeId id) { return forward[id].dtype == DataType::Float; });
  const Graph simplified = scores.empty() ? Graph() : simplify(backward);
  for (const Attention& tiled : findAttention(simplified)) {
    std::erase_if(scores, [&](NodeId id) {
      return sameSet(forward[id].axes, simplified[tiled.scores].axes);
    });
  }
  return scores;
}

std::optional<Derivative> derivativeFor(const Graph& graph, const std::vector<NodeId>& wanted) {
  std::optional<Derivative> derivative = Differentiator(graph, {}).run(wanted);
  const std::vector<NodeId> widened =
      derivative ? scoresAtRiskOfRounding(graph, derivative->backward) : std::vector<NodeId>();
  return widened.empty() ? derivative : Differentiator(graph, widened).run(wanted);
}

}  // namespace

Derivative differentiate(const Graph& graph) {
  std::optional<Derivative> derivative = derivativeFor(graph, graph.inputs);
  if (!derivative) {
    refuse("the fusion has no gradient: no input of floating type affects such an output");
  }
  return std::move(*derivative);
}

std::optional<Derivative> differentiate(const Graph& graph, const std::vector<int>& wanted) {
  return derivativeFor(graph, mapped(wanted, [&](int index) { return graph.inputs[index]; }));
}

}  // namespace nvfuser_bench::compiler
