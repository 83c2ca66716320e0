#include "utils/capture/replay/witnesses.h"

#include <cfloat>
#include <cmath>

#include "baselines/dropout.h"

namespace nvfuser_bench::capture {

namespace {

using torch::jit::Stack;

constexpr const char* kAttention = "scaled_dot_product_attention";

c10::IValue& argumentOn(Stack& stack, const Call& call, std::string_view name) {
  return stack[call.op.schema().argumentIndexWithName(name).value()];
}

// Attention written out, so that it can take a mask for its dropout.
at::Tensor attentionOf(Stack& stack, const Call& call, const at::Tensor& kept) {
  const auto argument = [&](const char* name) { return argumentOn(stack, call, name); };
  const at::Tensor q = argument("query").toTensor();
  const auto repeated = [&](const at::Tensor& x) {
    return argument("enable_gqa").toBool() ? x.repeat_interleave(q.size(-3) / x.size(-3), -3) : x;
  };
  const double scale = argument("scale").toOptional<double>().value_or(1 / std::sqrt(q.size(-1)));
  at::Tensor scores = q.matmul(repeated(argument("key").toTensor()).mT()).mul(scale);
  if (argument("is_causal").toBool()) {
    scores = scores.masked_fill(
        scores.new_ones({scores.size(-2), scores.size(-1)}, c10::kBool).triu_(1), -INFINITY);
  }
  if (const auto mask = argument("attn_mask").toOptional<at::Tensor>()) {
    scores = mask->is_floating_point() ? scores.add(*mask)
                                       : scores.masked_fill(mask->logical_not(), -INFINITY);
  }
  // A row without any key gives zeros.
  const at::Tensor powers = scores.sub(scores.detach().amax(-1, true).clamp_min(-DBL_MAX)).exp();
  // Dividing last makes the gradient depend on the result, as that of every tiled kernel does. The
  // check's rounding noise then reaches the gradient in the same way.
  const at::Tensor weights = kept.defined() ? powers.mul(kept) : powers;
  return weights.matmul(repeated(argument("value").toTensor()))
      .div(powers.sum(-1, true).clamp_min(0.5).mul(kept.defined() ? 1 - dropoutOf(call) : 1));
}

// Keeps a call from rounding to the captured type.
void widen(Stack& stack, const Call& call) {
  if (call.find("dtype") != nullptr) {
    c10::IValue& dtype = argumentOn(stack, call, "dtype");
    dtype = !dtype.isNone() && c10::isFloatingType(dtype.toScalarType()) ? c10::kDouble : dtype;
  }
  if (call.name == "rms_norm" && argumentOn(stack, call, "eps").isNone()) {
    argumentOn(stack, call, "eps") = double{FLT_EPSILON};
  }
}

// One run of a reference.
struct ReferenceRun {
  bool dropsInAttention;
  const std::function<Shape(TensorId)>& sizesOf;
  Tensors::const_iterator nextMask;
  Tensors reluOperands{};

  // Returns an undefined tensor for a call that the dispatcher can take.
  at::Tensor replacementOf(const Call& call, Stack& stack) {
    if (call.name == kAttention) {
      return attentionOf(stack, call,
                         dropsInAttention && dropoutOf(call) > 0 ? *nextMask++ : at::Tensor());
    }
    const auto operand = [&] { return stack[0].toTensor(); };
    if (call.name == "relu") {
      reluOperands.push_back(operand());
      return operand().mul(*nextMask++);
    }
    if (const double p = dropoutOf(call); p > 0) {
      return operand().mul(*nextMask++).mul(p < 1 ? 1 / (1 - p) : 0);
    }
    if (call.hasName({"view", "reshape", "_unsafe_view", "squeeze"})) {
      return operand().reshape(sizesOf(call.results[0]));
    }
    return call.name == "expand" ? operand().expand(sizesOf(call.results[0])) : at::Tensor();
  }

  void operator()(const Call& call, const c10::OperatorHandle& op, Stack& stack) {
    widen(stack, call);
    if (const at::Tensor result = replacementOf(call, stack); result.defined()) {
      stack = {result};
    } else {
      op.callBoxed(stack);
    }
  }
};

}  // namespace

double dropoutOf(const Call& call) {
  if (call.name == "dropout") {
    return call["train"].value.toBool() ? call["p"].value.toDouble() : 0;
  }
  return call.name == kAttention ? call["dropout_p"].value.toDouble() : 0;
}

Implementation baselineOf(const SharedModel& model, const Subgraph& part, bool dropsInAttention) {
  return [replay = Replay(model, part, {}), dropsInAttention](const Tensors& inputs) {
    Tensors masks;
    Tensors results = replay(inputs, [&](const Call& call, const auto& op, Stack& stack) {
      if (call.name == "dropout" && dropoutOf(call) > 0) {
        const auto [result, mask] = baselines::dropoutAndMask(stack[0].toTensor(), dropoutOf(call));
        masks.push_back(mask);
        stack = {result};
        return;
      }
      if (call.name == kAttention && !dropsInAttention) {
        argumentOn(stack, call, "dropout_p") = 0.0;
      }
      op.callBoxed(stack);
      if (call.name == "relu") {
        masks.push_back(stack[0].toTensor());
      }
    });
    results.insert(results.end(), masks.begin(), masks.end());
    return results;
  };
}

SlicedReference referenceOf(const SharedModel& model, const Subgraph& part, bool dropsInAttention) {
  return [replay = Replay(model, part, {.avoidsWrites = true}), dropsInAttention,
          masks = std::ssize(part.inputs)](const Tensors& inputs, const auto& sizesOf) {
    ReferenceRun run{dropsInAttention, sizesOf, inputs.begin() + masks};
    Tensors results = replay(inputs, std::ref(run));
    results.insert(results.end(), run.reluOperands.begin(), run.reluOperands.end());
    return results;
  };
}

}  // namespace nvfuser_bench::capture
