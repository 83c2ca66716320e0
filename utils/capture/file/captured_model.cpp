#include "utils/capture/file/captured_model.h"

#include <c10/util/accumulate.h>

#include "base/algorithms.h"
#include "base/errors.h"

namespace nvfuser_bench::capture {

int64_t CapturedTensor::count() const { return c10::multiply_integers(sizes); }

const Argument* Call::find(std::string_view argument) const {
  const std::optional<int> index = op.schema().argumentIndexWithName(argument);
  return index ? &arguments[*index] : nullptr;
}

const Argument& Call::operator[](std::string_view argument) const {
  const Argument* found = find(argument);
  if (found == nullptr) {
    refuse("this form of it has no argument '", argument, "'");
  }
  return *found;
}

bool Call::hasName(std::initializer_list<std::string_view> names) const {
  return contains(names, name);
}

bool CapturedModel::isView(const Call& call) const {
  return call.written.empty() &&
         allOf(call.results, [&](TensorId id) { return tensors[id].base != id; });
}

std::vector<CallId> CapturedModel::predecessors(const Call& call) const {
  std::vector<CallId> earlier = call.after;
  for (const TensorId operand : call.operands) {
    if (tensors[operand].producer != kNone) {
      earlier.push_back(tensors[operand].producer);
    }
  }
  return earlier;
}

Subgraph subgraphOf(const CapturedModel& model, std::vector<CallId> calls) {
  std::ranges::sort(calls);
  const auto isInside = [&](CallId id) { return std::ranges::binary_search(calls, id); };
  Subgraph part{calls};
  for (const CallId id : calls) {
    const Call& call = model.calls[id];
    for (const TensorId operand : call.operands) {
      if (!isInside(model.tensors[operand].producer)) {
        appendUnique(part.inputs, operand);
      }
    }
    // Eager mode pays for a call that nothing uses, so its results count as outputs.
    const bool isUnused =
        allOf(call.results, [&](TensorId result) { return model.tensors[result].users.empty(); });
    for (const TensorId result : call.results) {
      const CapturedTensor& tensor = model.tensors[result];
      if (isUnused || tensor.isOutput || !allOf(tensor.users, isInside)) {
        part.outputs.push_back(result);
      }
    }
  }
  return part;
}

}  // namespace nvfuser_bench::capture
