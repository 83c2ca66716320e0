#include "utils/check/hard_inputs.h"

#include <ATen/ops/tensor.h>

#include <cmath>

#include "utils/check/graph_patterns.h"
#include "utils/check/tolerance.h"
#include "utils/operation/input_pool.h"

namespace nvfuser_bench {

namespace {

constexpr double kScoreOffset = 128;
// Larger offsets would overflow fp16, or leave it no digits for the values themselves.
constexpr double kLargestOffset = 4096;
constexpr double kLargestMeanInSpreads = 1024;
// Smaller values would be subnormal in fp16.
constexpr double kLeastSpread = 0x1p-10;

class HardshipPlanner {
 public:
  HardshipPlanner(const Operation& operation, const std::vector<Input>& inputs)
      : operation_(operation),
        graph_(operation.fusion),
        inputs_(inputs),
        extents_(extentsOf(graph_, inputs)),
        patterns_(graph_, extents_) {}

  std::vector<Hardship> forSoftmaxes() const {
    std::vector<Hardship> found;
    for (const compiler::NodeId id : patterns_.softmaxMaxima()) {
      const std::string axis = longestOf(graph_[id].axes);
      for (const auto& [source, offset] :
           patterns_.offsetsToAdd(graph_[id].operands[0], kScoreOffset)) {
        if (mayBeOffset(source) && std::abs(offset) <= kLargestOffset) {
          add(found, {.input = indexOf(graph_.inputs, source),
                      .axis = axis,
                      .offsets = {offset, -offset, 0}});
        }
      }
    }
    return found;
  }

  std::vector<Hardship> forNorms() const {
    std::vector<Hardship> found;
    double spread = 1;
    for (const GraphPatterns::Norm& norm : patterns_.norms()) {
      const double wanted = std::clamp(std::sqrt(norm.eps) / 2, kLeastSpread, 1.0);
      const std::string axis = longestOf(norm.sliceAxes);
      for (const compiler::NodeId source : patterns_.termsOf(norm.operand)) {
        const int index = indexOf(graph_.inputs, source);
        const Input& input = inputs_[index];
        const double size = std::max({std::abs(input.scale), std::abs(input.offset), wanted});
        Hardship hardship{.input = index, .axis = axis, .factors = {wanted / size, 1, 1}};
        if (norm.isCentred && source == norm.operand && mayBeOffset(source)) {
          // The type must keep three bits for the spread.
          const double spreads = std::exp2(accuracyOf(graph_[source].dtype).bits - 3);
          hardship.offsets[1] =
              std::min(size * std::min(spreads, kLargestMeanInSpreads), kLargestOffset);
        }
        add(found, hardship);
        spread = std::min(spread, wanted);
      }
    }
    // A norm's gradient is divided by the spread, and its sums must still fit in fp16.
    const double factor = std::min(1.0, 16 * spread);
    for (size_t i = inputs_.size(); !found.empty() && i < operation_.inputs().size(); ++i) {
      add(found, {.input = static_cast<int>(i), .factors = {factor, factor, factor}});
    }
    return found;
  }

 private:
  bool hasRecordedValues(int index) const {
    return index < std::ssize(inputs_) && inputs_[index].recorded &&
           inputs_[index].recorded->values;
  }

  void add(std::vector<Hardship>& found, const Hardship& hardship) const {
    if (!hasRecordedValues(hardship.input) &&
        !anyOf(found, [&](const Hardship& other) { return other.input == hardship.input; })) {
      found.push_back(hardship);
    }
  }

  std::string longestOf(const Axes& axes) const {
    const auto size = [&](const std::string& axis) { return extents_[axis]; };
    return axes.empty() ? "" : std::ranges::max(axes, {}, size);
  }

  // A uniform input has limits that the family chose, and an exponential elsewhere could overflow.
  bool mayBeOffset(compiler::NodeId source) const {
    return inputs_[indexOf(graph_.inputs, source)].distribution == Input::Distribution::Normal &&
           patterns_.takesLargeValues(source);
  }

  const Operation& operation_;
  const compiler::Graph& graph_;
  const std::vector<Input>& inputs_;
  compiler::Extents extents_;
  GraphPatterns patterns_;
};

}  // namespace

std::vector<std::vector<Hardship>> hardshipsOf(const Operation& operation,
                                               const std::vector<Input>& inputs) {
  const HardshipPlanner planner(operation, inputs);
  std::vector<std::vector<Hardship>> runs{planner.forSoftmaxes(), planner.forNorms()};
  std::erase_if(runs, [](const std::vector<Hardship>& run) { return run.empty(); });
  runs.resize(std::max<size_t>(runs.size(), 1));
  return runs;
}

void impose(const std::vector<Hardship>& hardships, const Operation& operation,
            const Tensors& inputs) {
  const std::vector<TensorForm> forms = operation.inputs();
  for (const Hardship& hardship : hardships) {
    const at::Tensor& input = inputs[hardship.input];
    const Axes& axes = forms[hardship.input].axes;
    Shape along(axes.size(), 1);
    int64_t slices = 1;
    if (const int dimension = indexOf(axes, hardship.axis); dimension < input.dim()) {
      slices = along[dimension] = input.size(dimension);
    }
    changeInPlace(input, [&](const at::Tensor& tensor) {
      const auto cycled = [&](const std::array<double, kHardshipCycle>& values) {
        const at::Tensor all = at::tensor(values).repeat({ceilDiv(slices, kHardshipCycle)});
        return all.narrow(0, 0, slices).view(along).to(tensor.options());
      };
      if (hardship.factors != Hardship().factors) {
        tensor.mul_(cycled(hardship.factors));
      }
      if (hardship.offsets != Hardship().offsets) {
        tensor.add_(cycled(hardship.offsets));
      }
    });
  }
}

}  // namespace nvfuser_bench
