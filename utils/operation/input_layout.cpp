#include "utils/operation/input_layout.h"

#include <numeric>

#include "base/algorithms.h"
#include "base/errors.h"
#include "utils/operation/integer_inputs.h"

namespace nvfuser_bench {

namespace {

// Indices that the fusion computes are left to its own check, when it runs.
void checkRange(const compiler::Graph& graph, const compiler::IndexRange& range,
                const std::vector<Input>& inputs, int64_t size) {
  compiler::NodeId source = range.values;
  while (graph[source].isView() || graph[source].op == compiler::Op::Broadcast) {
    source = graph[source].operands[0];
  }
  const size_t index = indexOf(graph.inputs, source);
  if (index == graph.inputs.size() || !drawsIntegers(inputs[index])) {
    return;
  }
  for (const int64_t value : extremesOf(inputs[index], range.ignored)) {
    if (value < 0 || value > (range.isLength ? size : size - 1)) {
      refuse("input '", graph[source].name, "' can hold ", value, ", which is no valid ",
             range.isLength ? "length" : "index", " along axis '", range.axis, "' of size ", size);
    }
  }
}

}  // namespace

compiler::Extents extentsOf(const compiler::Graph& graph, const std::vector<Input>& inputs) {
  compiler::Extents extents(graph, mapped(inputs, [](const Input& input) { return input.sizes; }));
  for (const compiler::IndexRange& range : graph.ranges) {
    checkRange(graph, range, inputs, extents[range.axis]);
  }
  return extents;
}

compiler::Layout layoutOf(const Input& input) {
  if (input.recorded) {
    return {input.sizes, input.recorded->strides};
  }
  std::vector<int> order(input.sizes.size());
  std::iota(order.begin(), order.end(), 0);
  if (input.isChannelsLast && order.size() > 2) {
    std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  }
  return compiler::denseLayout(input.sizes, order);
}

std::vector<Input> withGradients(const Operation& operation, std::vector<Input> inputs) {
  if (!operation.isFused() && operation.derivative) {
    std::ranges::copy(operation.recorded->unfused->gradients, std::back_inserter(inputs));
    return inputs;
  }
  const compiler::Extents extents = extentsOf(operation.fusion, inputs);
  const std::vector<TensorForm> forms = operation.inputs();
  while (inputs.size() < forms.size()) {
    Input gradient = normal(extents.sizes(forms[inputs.size()].axes));
    if (gradient.sizes == inputs[0].sizes) {
      gradient.varyingDimension = inputs[0].varyingDimension;
      gradient.isChannelsLast = inputs[0].isChannelsLast;
    }
    inputs.push_back(gradient);
  }
  return inputs;
}

}  // namespace nvfuser_bench
