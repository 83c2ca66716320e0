#include "utils/cases/probes.h"

#include <numeric>

#include "utils/operation/input_layout.h"

namespace nvfuser_bench {

namespace {

// A probe of this size runs at about the whole case's rate, yet ends quickly even if that is slow.
constexpr int64_t kProbeElements = int64_t{1} << 21;
// The speed of matrix products differs a thousandfold between types, so their probes start small
// and grow in steps.
constexpr double kLeastProbeFlops = 2e7;
constexpr double kProbeGrowth = 4;

// Takes a slice along the first input's outermost axis. A slice of another axis, such as a few
// channels of NHWC, would run at a different rate.
std::vector<Probe> sliceOf(const Case& selected, int threads) {
  const compiler::Graph& graph = selected.operation->fusion;
  const compiler::Extents extents = selected.extents();
  const Axes axes = graph.inputs.empty() ? Axes() : graph[graph.inputs[0]].axes;
  if (axes.empty()) {
    return {};
  }
  const int64_t extent = extents[axes[0]];
  // A slice narrower than the number of threads would leave some of them idle.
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
    return {};  // The fusion refuses so small a part, so the warm-up will time the whole.
  }
  return {{inputs, static_cast<double>(extent) / static_cast<double>(width)}};
}

// Halves one size of the shape so that the work shrinks, or returns false. It tries the batch
// first, and then the others from the largest down.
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
  if (selected.operation->recorded) {
    return {};  // Its calls hold its sizes.
  }
  return selected.operation->productDepth() > 0 ? smallerShapesOf(selected)
                                                : sliceOf(selected, threads);
}

}  // namespace nvfuser_bench
