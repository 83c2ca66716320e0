#include "utils/cases/probes.h"

#include <numeric>

#include "utils/operation/input_layout.h"

namespace nvfuser_bench {

namespace {

// Large enough to run at the whole case's rate, and small enough to be quick at any rate.
constexpr int64_t kProbeElements = int64_t{1} << 21;
// Rates of products differ a thousandfold between types, so their probes grow in steps.
constexpr double kLeastProbeFlops = 2e7;
constexpr double kProbeGrowth = 4;

// Along the outermost axis, since a few channels of NHWC would run at another rate.
std::vector<Probe> sliceOf(const Case& selected, int threads) {
  const compiler::Graph& graph = selected.operation->fusion;
  const compiler::Extents extents = selected.extents();
  const Axes axes = graph.inputs.empty() ? Axes() : graph[graph.inputs[0]].axes;
  if (axes.empty()) {
    return {};
  }
  const int64_t extent = extents[axes[0]];
  // With fewer slices than threads, a part would run on a few of them only.
  const int64_t width =
      std::max<int64_t>({2, threads, kProbeElements / (extents.count(axes) / extent)});
  if (4 * width > extent) {
    return {};
  }
  std::vector<Input> inputs = selected.inputs();
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (const Axes& own = graph[graph.inputs[i]].axes; contains(own, axes[0])) {
      inputs[i].sizes[indexOf(own, axes[0])] = width;
    }
  }
  try {
    extentsOf(graph, inputs);
  } catch (const Error&) {
    return {};  // the fusion refuses so small a part; warming up will time the whole
  }
  return {{inputs, static_cast<double>(extent) / static_cast<double>(width)}};
}

// Halves an argument: the first while it can, since that is the batch, and then the largest.
bool shrink(Case& part) {
  const double flops = part.cost().flops;
  std::vector<size_t> order(part.shape.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin() + 1, order.end(), [&](size_t a, size_t b) {
    return std::pair(part.shape[a], b) > std::pair(part.shape[b], a);
  });
  for (const size_t i : order) {
    Case smaller = part;
    smaller.shape[i] = ceilDiv(part.shape[i], 2);
    try {
      if (smaller.cost().flops < flops) {
        part = smaller;
        return true;
      }
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): another argument may do
    }
  }
  return false;
}

std::vector<Probe> smallerShapesOf(const Case& selected) {
  const double whole = selected.cost().flops;
  std::vector<Probe> probes;
  for (Case part = selected; part.cost().flops > kLeastProbeFlops && shrink(part);) {
    const double parts = whole / part.cost().flops;
    if (parts >= 0.9 * kProbeGrowth * (probes.empty() ? 1 : probes.front().parts)) {
      probes.insert(probes.begin(), {part.inputs(), parts});
    }
  }
  return probes;
}

}  // namespace

std::vector<Probe> probesOf(const Case& selected, int threads) {
  return selected.operation->productDepth() > 0 ? smallerShapesOf(selected)
                                                : sliceOf(selected, threads);
}

}  // namespace nvfuser_bench
