#include "utils/capture/replay/valid_values.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/empty.h>
#include <c10/core/GradMode.h>

#include <cmath>
#include <set>

#include "base/algorithms.h"
#include "base/errors.h"
#include "utils/capture/file/allowed_operators.h"
#include "utils/capture/replay/replay.h"

namespace nvfuser_bench::capture {

namespace {

at::Tensor drawn(const CapturedTensor& tensor, TensorId seed) {
  const at::Generator random = at::detail::createCPUGenerator(seed);
  const auto empty = [&](c10::ScalarType type) { return at::empty(tensor.sizes, type); };
  if (!tensor.contents) {
    // 0 is valid as an index, and true as a mask.
    return tensor.isFloating() ? empty(c10::kFloat).normal_(0, 1, random).to(tensor.dtype)
                               : empty(tensor.dtype).fill_(tensor.dtype == c10::kBool);
  }
  const auto& [values, least, most, besides, share] = *tensor.contents;
  if (values.defined()) {
    return values.clone();
  }
  const auto end = most == INT64_MAX ? std::nullopt : std::optional(most + 1);
  return empty(c10::kLong)
      .random_(least, end, random)
      .masked_fill_(empty(c10::kFloat).uniform_(0, 1, random).lt(share), besides)
      .to(tensor.dtype);
}

bool isReplayed(const CapturedModel& model, const CapturedTensor& tensor) {
  return tensor.producer != kNone && !tensor.contents && needsValidValues(tensor) &&
         isSafeToCall(model.calls[tensor.producer]);
}

std::vector<CallId> callsLeadingTo(const CapturedModel& model, TensorId tensor, CallId user) {
  std::set<CallId> found;
  std::vector<CallId> open;
  const auto follow = [&](const std::vector<TensorId>& operands, const Call& call) {
    std::vector<CallId> earlier = call.after;
    for (const TensorId id : operands) {
      if (isReplayed(model, model.tensors[id])) {
        earlier.push_back(model.tensors[id].producer);
      }
    }
    for (const CallId id : earlier) {
      if (isSafeToCall(model.calls[id]) && found.insert(id).second) {
        open.push_back(id);
      }
    }
  };
  for (follow({tensor}, model.calls[user]); !open.empty();) {
    const Call& call = model.calls[open.back()];
    open.pop_back();
    follow(call.operands, call);
  }
  return {found.begin(), found.end()};
}

bool isArgument(const Call& call, const char* name, TensorId tensor) {
  return call.find(name) != nullptr && contains(call[name].tensors, tensor);
}

bool refusesNegative(const Call& call, TensorId tensor) {
  if (call.name == "pow" && isArgument(call, "self", tensor)) {
    const c10::IValue& exponent = call["exponent"].value;
    return !exponent.isScalar() || exponent.toScalar().toDouble() < 0 ||
           std::fmod(exponent.toScalar().toDouble(), 1) != 0;
  }
  return call.hasName({"sqrt", "rsqrt", "log", "log2", "log10", "log1p", "reciprocal"}) ||
         (call.name == "div" && isArgument(call, "other", tensor)) ||
         isArgument(call, "running_var", tensor);
}

bool passesSign(const CapturedModel& model, const Call& call) {
  const bool isSquare = call.name == "mul" && call.operands.size() == 1 &&
                        isArgument(call, "other", call.operands[0]);
  return model.isView(call) ||
         (!isSquare && call.hasName({"add", "mul", "div", "sum", "mean", "amax", "amin", "cat",
                                     "to", "_to_copy", "clone", "contiguous", "reshape", "where"}));
}

}  // namespace

bool needsValidValues(const CapturedTensor& tensor) {
  return tensor.isConstant || !tensor.isFloating();
}

bool multipliesByExperts(const CapturedModel& model, const Call& call) {
  const auto hasRank = [&](const char* argument, size_t rank) {
    const std::vector<TensorId>& tensors = call[argument].tensors;
    return !tensors.empty() && model.tensors[tensors[0]].sizes.size() == rank;
  };
  return call.name == "_grouped_mm" && hasRank("self", 2) && hasRank("mat2", 3) &&
         hasRank("offs", 1) && !model.tensors[call["offs"].tensors[0]].isFloating();
}

at::Tensor validValuesOf(const SharedModel& model, TensorId tensor, CallId user) {
  if (const Call& call = model->calls[user];
      multipliesByExperts(*model, call) && isArgument(call, "offs", tensor)) {
    const int64_t rows = model->tensors[call["self"].tensors[0]].sizes[0];
    const int64_t experts = model->tensors[tensor].count();
    const int64_t share = ceilDiv(rows, std::max<int64_t>(experts, 1));
    return at::arange(1, experts + 1).mul_(share).clamp_max_(rows);
  }
  const c10::NoGradGuard withoutHistory;
  Subgraph part = subgraphOf(*model, callsLeadingTo(*model, tensor, user));
  if (!contains(part.calls, model->tensors[tensor].producer)) {
    appendUnique(part.inputs, tensor);
  }
  part.outputs = {tensor};
  const at::Tensor values = Replay(model, part, {.writesInputs = true, .device = c10::kCPU})(
      mapped(part.inputs, [&](TensorId id) { return drawn(model->tensors[id], id); }))[0];
  if (const CapturedTensor& wanted = model->tensors[tensor]; values.sizes() != wanted.sizes) {
    refuse("the workload gives '", wanted.name, "' the sizes ", c10::IntArrayRef(wanted.sizes),
           ", but its calls give it ", values.sizes());
  }
  return values;
}

double spreadOf(const CapturedModel& model, const Subgraph& part, TensorId tensor) {
  std::vector<TensorId> forms{tensor};
  for (const CallId id : part.calls) {
    const Call& call = model.calls[id];
    if (call.name == "scaled_dot_product_attention" && intersects(call["query"].tensors, forms)) {
      const Shape& sizes = model.tensors[call["query"].tensors[0]].sizes;
      const double scale = call["scale"].value.toOptional<double>().value_or(0);
      return sizes.empty() ? 1 : 1 / std::max(1.0, scale * std::sqrt(sizes.back()));
    }
    if (intersects(call.operands, forms) && passesSign(model, call)) {
      forms = unionOf(forms, call.results);
    }
  }
  return 1;
}

bool mustBePositive(const CapturedModel& model, const Subgraph& part, TensorId tensor) {
  std::vector<TensorId> mayBeNegative{tensor};
  for (const CallId id : part.calls) {
    const Call& call = model.calls[id];
    if (anyOf(mayBeNegative, [&](TensorId each) {
          return contains(call.operands, each) && refusesNegative(call, each);
        })) {
      return true;
    }
    if (intersects(call.operands, mayBeNegative) && passesSign(model, call)) {
      mayBeNegative = unionOf(mayBeNegative, call.results);
    }
  }
  return false;
}

}  // namespace nvfuser_bench::capture
