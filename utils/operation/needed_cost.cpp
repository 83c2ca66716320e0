#include "utils/operation/needed_cost.h"

#include <cmath>
#include <numeric>

#include "fusions/compiler/ir/data_type.h"
#include "utils/operation/input_layout.h"
#include "utils/operation/integer_inputs.h"

namespace nvfuser_bench {

using compiler::Graph;
using compiler::Node;
using compiler::NodeId;
using compiler::Op;

namespace {

// More integers than this are not drawn, so that even an absurd shape is refused at once.
constexpr int64_t kMostCounted = int64_t{1} << 22;

Axes loopAxesOf(const Node& node) {
  return node.isReduction() || node.op == Op::Product ? unionOf(node.axes, node.reducedAxes())
                                                      : node.axes;
}

// True if no result sees the axis except through a reduction that the lengths steer.
bool hidesPadding(const Graph& fusion, const compiler::IndexRange& lengths) {
  const auto isSteered = [&](NodeId id) {
    const Node& node = fusion[id];
    return contains(without(loopAxesOf(node), node.axes), lengths.axis) &&
           contains(fusion.ancestry({id}), lengths.values);
  };
  return !anyOf(fusion.ancestry(fusion.results(), isSteered),
                [&](NodeId id) { return contains(fusion[id].axes, lengths.axis); });
}

class CostCounter {
 public:
  CostCounter(const Operation& operation, const std::vector<Input>& inputs)
      : operation_(operation),
        graph_(operation.timedGraph()),
        inputs_(inputs),
        extents_(extentsOf(operation.fusion, inputs)),
        live_(graph_.ancestry(graph_.results())) {
    for (const compiler::IndexRange& range : operation.fusion.ranges) {
      if (range.isLength && hidesPadding(operation.fusion, range)) {
        addPadding(range);
      }
    }
  }

  compiler::Cost count() const {
    compiler::Cost cost = operation_.cost(extents_);
    double allFlops = 0;
    double neededFlops = 0;
    for (const NodeId id : live_) {
      const Node& node = graph_[id];
      const double share = unpaddedShareOf(loopAxesOf(node));
      allFlops += flopsOf(node, extents_);
      neededFlops += flopsOf(node, extents_) * share;
      if (fusionInputOf(id)) {
        const int64_t bytes = extents_.count(node.axes) * compiler::info(node.dtype).bytes;
        cost.bytesRead -=
            std::llround(static_cast<double>(bytes) * (1 - share * gatheredShareOf(id)));
      }
    }
    // A causal mask hides scores too, so the two shares are multiplied and not subtracted.
    cost.flops *= allFlops > 0 ? neededFlops / allFlops : 1;
    return cost;
  }

 private:
  struct Padding {
    Axes axes;  // The padded axis, and those of the lengths.
    double usedShare;
  };

  // Returns which of the fusion's inputs a node of the timed graph is, if any.
  std::optional<int> fusionInputOf(NodeId id) const {
    if (graph_[id].op != Op::Input) {
      return std::nullopt;
    }
    const int index = indexOf(graph_.inputs, id);
    if (!operation_.derivative) {
      return index;
    }
    const compiler::Origin& origin = operation_.derivative->origins[index];
    return origin.kind == compiler::Origin::Kind::Input ? std::optional(origin.index)
                                                        : std::nullopt;
  }

  std::optional<std::vector<int64_t>> valuesOf(std::optional<int> input) const {
    const Graph& fusion = operation_.fusion;
    if (!input || *input == std::ssize(inputs_) || !drawsIntegers(inputs_[*input]) ||
        extents_.count(fusion[fusion.inputs[*input]].axes) > kMostCounted) {
      return std::nullopt;
    }
    return integersOf(inputs_[*input], *input, /*draw=*/0);
  }

  void addPadding(const compiler::IndexRange& range) {
    const Graph& fusion = operation_.fusion;
    const Axes axes = unionOf({range.axis}, fusion[range.values].axes);
    const auto lengths = valuesOf(indexOf(fusion.inputs, range.values));
    if (lengths && extents_.count(axes) > 0) {
      const double used = std::accumulate(lengths->begin(), lengths->end(), 0.0);
      paddings_.push_back({axes, used / static_cast<double>(extents_.count(axes))});
    }
  }

  double unpaddedShareOf(const Axes& axes) const {
    double share = 1;
    for (const Padding& padding : paddings_) {
      share = std::min(share, isSubset(padding.axes, axes) ? padding.usedShare : 1);
    }
    return share;
  }

  // Counts the distinct rows that a gather names. Along the axes that its table shares with the
  // indices, each part of the table has rows of its own.
  int64_t rowsReadBy(const Node& gather, const Axes& shared) const {
    const int64_t end = extents_[gather.get<compiler::Along>().axis];
    const Axes& axes = graph_[gather.operands[1]].axes;
    const auto indices = valuesOf(fusionInputOf(gather.operands[1]));
    if (!indices) {
      return extents_.count(axes);
    }
    const compiler::Sizes sizes = extents_.sizes(axes);
    const auto isShared = mapped(axes, [&](const auto& axis) { return contains(shared, axis); });
    std::vector<int64_t> rows;
    for (int64_t i = 0; i < std::ssize(*indices); ++i) {
      int64_t row = (*indices)[i];
      if (row < 0 || row >= end) {
        continue;  // It is the ignored index.
      }
      for (int64_t rest = i, d = std::ssize(axes) - 1; d >= 0; rest /= sizes[d--]) {
        row = isShared[d] ? row * sizes[d] + rest % sizes[d] : row;
      }
      rows.push_back(row);
    }
    std::ranges::sort(rows);
    return std::unique(rows.begin(), rows.end()) - rows.begin();
  }

  // Returns 1 unless only gathers read the input, as their table.
  double gatheredShareOf(NodeId table) const {
    if (contains(graph_.results(), table) || extents_.count(graph_[table].axes) == 0) {
      return 1;
    }
    double share = 0;
    for (const NodeId id : live_) {
      const Node& user = graph_[id];
      if (!contains(user.operands, table)) {
        continue;
      }
      if (user.op != Op::Gather || user.operands[1] == table) {
        return 1;
      }
      const std::string& axis = user.get<compiler::Along>().axis;
      const Axes others = without(graph_[table].axes, {axis});
      const Axes shared = without(others, without(others, graph_[user.operands[1]].axes));
      share += static_cast<double>(rowsReadBy(user, shared)) /
               static_cast<double>(extents_[axis] * extents_.count(shared));
    }
    return std::min(share, 1.0);
  }

  const Operation& operation_;
  const Graph& graph_;
  const std::vector<Input>& inputs_;
  compiler::Extents extents_;
  std::vector<NodeId> live_;
  std::vector<Padding> paddings_;
};

}  // namespace

compiler::Cost neededCost(const Operation& operation, const std::vector<Input>& inputs) {
  return operation.isFused() ? CostCounter(operation, inputs).count()
                             : operation.recorded->unfused->cost;
}

}  // namespace nvfuser_bench
