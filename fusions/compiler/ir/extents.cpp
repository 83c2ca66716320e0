#include "fusions/compiler/ir/extents.h"

#include <algorithm>
#include <numeric>

#include "base/algorithms.h"
#include "base/errors.h"

namespace nvfuser_bench::compiler {

Extents::Extents(const Graph& graph, const std::vector<Sizes>& inputSizes) {
  if (inputSizes.size() != graph.inputs.size()) {
    refuse("the fusion takes ", graph.inputs.size(), " inputs, not ", inputSizes.size());
  }
  for (size_t i = 0; i < inputSizes.size(); ++i) {
    bind(graph[graph.inputs[i]], inputSizes[i]);
  }
  graph.sizes.solve(extents_);
  for (const Node& node : graph.nodes) {
    double elements = 1;
    for (const int64_t size : sizes(node.axes)) {
      elements *= static_cast<double>(std::max<int64_t>(size, 1));
    }
    if (elements > static_cast<double>(kMaxElements)) {
      refuse("a tensor of ", join(sizes(node.axes), " x "), " is past the limit of 2^48 elements");
    }
  }
  for (const Requirement& requirement : graph.requirements) {
    if (count(requirement.axes) < requirement.minimum) {
      refuse(requirement.reason);
    }
  }
}

void Extents::bind(const Node& input, const Sizes& sizes) {
  if (sizes.size() != input.axes.size()) {
    refuse("input '", input.name, "' has the axes [", join(input.axes, ", "), "], but got sizes [",
           join(sizes, ", "), "]");
  }
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i] < 0) {
      refuse("axis '", input.axes[i], "' of input '", input.name, "' has the size ", sizes[i]);
    }
    const int64_t known = extents_.emplace(input.axes[i], sizes[i]).first->second;
    if (known != sizes[i]) {
      refuse("axis '", input.axes[i], "' is ", sizes[i], " in input '", input.name, "' but ", known,
             " in an earlier one");
    }
  }
}

Sizes Extents::sizes(const Axes& axes) const {
  Sizes result;
  for (const std::string& axis : axes) {
    result.push_back((*this)[axis]);
  }
  return result;
}

Sizes Extents::storedSizes(const Axes& axes, bool holdsOneChunk) const {
  return mapped(axes, [&](const std::string& axis) {
    return axis != chunks_.axis ? (*this)[axis] : holdsOneChunk ? chunks_.length : chunks_.total;
  });
}

int64_t Extents::wholeCount(const Axes& axes) const {
  const Sizes all = storedSizes(axes);
  return std::accumulate(all.begin(), all.end(), int64_t{1}, std::multiplies());
}

int64_t Extents::count(const Axes& axes) const {
  int64_t product = 1;
  for (const std::string& axis : axes) {
    product *= (*this)[axis];
  }
  return product;
}

}  // namespace nvfuser_bench::compiler
