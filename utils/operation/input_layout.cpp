#include "utils/operation/input_layout.h"
#include "base/algorithms.h"

#include <numeric>

namespace nvfuser_bench {

compiler::Extents extentsOf(const compiler::Graph& graph, const std::vector<Input>& inputs) {
  return {graph, mapped(inputs, [](const Input& input) { return input.sizes; })};
}

compiler::Layout layoutOf(const Input& input) {
  std::vector<int> order(input.sizes.size());
  std::iota(order.begin(), order.end(), 0);
  if (input.isChannelsLast && order.size() > 2) {
    std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  }
  return compiler::denseLayout(input.sizes, order);
}

std::vector<Input> withGradients(const Operation& operation, std::vector<Input> inputs) {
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
