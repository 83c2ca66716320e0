#include "utils/capture/families/region_inputs.h"

#include <ATen/ExpandUtils.h>

#include "base/algorithms.h"
#include "utils/capture/replay/valid_values.h"
#include "utils/registry/recorded.h"

namespace nvfuser_bench::capture {

namespace {

// A slice keeps its gaps, unless the whole tensor is this many times larger.
constexpr double kMostGaps = 8;

Shape usableStrides(const CapturedTensor& tensor, bool mayRepeat) {
  double span = 1;
  bool repeats = false;
  for (size_t i = 0; i < tensor.sizes.size(); ++i) {
    span += static_cast<double>(tensor.sizes[i] - 1) * static_cast<double>(tensor.strides[i]);
    repeats |= tensor.sizes[i] > 1 && tensor.strides[i] == 0;
  }
  const auto count = static_cast<double>(tensor.count());
  const bool isUsable = span <= kMostGaps * count && (repeats ? mayRepeat : span >= count);
  return isUsable ? tensor.strides : at::infer_dense_strides(tensor.sizes, tensor.strides);
}

}  // namespace

Input inputOf(const SharedModel& model, const Subgraph& part, size_t index,
              const std::optional<Arrangement>& arrangement) {
  const TensorId id = part.inputs[index];
  const CapturedTensor& tensor = model->tensors[id];
  RecordedInput recorded{usableStrides(tensor, needsValidValues(tensor)), tensor.dtype};
  if (arrangement) {
    recorded.strides = arrangement->stridesFor(recorded.strides);
  }
  if (needsValidValues(tensor)) {
    const auto user = std::ranges::find_first_of(part.calls, tensor.users);
    recorded.values = [=, call = user == part.calls.end() ? part.calls[0] : *user] {
      const at::Tensor values = validValuesOf(model, id, call);
      return arrangement ? arrangement->toFusion(values) : values;
    };
  }
  const Shape& sizes = arrangement ? arrangement->sizes() : tensor.sizes;
  Input input = mustBePositive(*model, part, id) ? uniform(sizes, 0.5, 1.5)
                                                 : normal(sizes, 0, spreadOf(*model, part, id));
  input.recorded = std::make_shared<RecordedInput>(std::move(recorded));
  return input;
}

std::vector<int> positionsNeedingGradient(const CapturedModel& model,
                                          const std::vector<TensorId>& tensors) {
  std::vector<int> positions;
  for (int i = 0; i < std::ssize(tensors); ++i) {
    if (model.tensors[tensors[i]].needsGradient) {
      positions.push_back(i);
    }
  }
  return positions;
}

std::vector<int> differentiatedInputs(const CapturedModel& model, const Subgraph& part) {
  return positionsNeedingGradient(model, part.outputs).empty()
             ? std::vector<int>()
             : positionsNeedingGradient(model, part.inputs);
}

Input gradientAt(const CapturedTensor& tensor) {
  Input gradient = normal(tensor.sizes);
  gradient.recorded = std::make_shared<RecordedInput>(
      RecordedInput{at::infer_dense_strides(tensor.sizes, tensor.strides), tensor.dtype});
  return gradient;
}

}  // namespace nvfuser_bench::capture
