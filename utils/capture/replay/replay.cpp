#include "utils/capture/replay/replay.h"

#include <c10/core/GradMode.h>

#include <map>
#include <set>

#include "base/algorithms.h"
#include "base/errors.h"

namespace nvfuser_bench::capture {

namespace {

c10::IValue valueOf(const Argument& argument, const Tensors& slots) {
  switch (argument.kind) {
    case Argument::Kind::Plain:
      break;
    case Argument::Kind::Tensor:
      return slots[argument.tensors[0]];
    case Argument::Kind::Tensors:
      return mapped(argument.tensors, [&](int slot) { return slots[slot]; });
    case Argument::Kind::OptionalTensors: {
      c10::List<std::optional<at::Tensor>> list;
      for (const int slot : argument.tensors) {
        list.push_back(slot == kNone ? std::nullopt : std::optional(slots[slot]));
      }
      return list;
    }
  }
  return argument.value;
}

Tensors tensorsOn(torch::jit::Stack& stack) {
  Tensors tensors;
  for (c10::IValue& value : stack) {
    if (value.isTensorList()) {
      std::ranges::move(value.toTensorVector(), std::back_inserter(tensors));
    } else if (value.isTensor() && value.toTensor().defined()) {
      tensors.push_back(std::move(value).toTensor());
    }
  }
  return tensors;
}

// Another device, or another kernel, may lay a tensor out so that view() refuses it. reshape()
// gives the same view wherever there is one.
c10::OperatorHandle operatorFor(const Call& call) {
  const bool isPlainView = call.name == "view" && call.find("size") != nullptr;
  return isPlainView ? c10::Dispatcher::singleton().findSchemaOrThrow("aten::reshape", "")
                     : call.op;
}

void placeOn(c10::Device device, const Call& call, std::vector<Argument>& arguments) {
  const c10::FunctionSchema& schema = call.op.schema();
  if (const std::optional<int> index = schema.argumentIndexWithName("device")) {
    arguments[*index].value = device;
  }
  if (const std::optional<int> index = schema.argumentIndexWithName("pin_memory")) {
    arguments[*index].value = c10::IValue();
  }
}

bool takeSameArguments(const c10::FunctionSchema& one, const c10::FunctionSchema& other) {
  return std::ranges::equal(one.arguments(), other.arguments(), [](const auto& a, const auto& b) {
    return a.name() == b.name() && *a.type() == *b.type();
  });
}

}  // namespace

Replay::Replay(SharedModel model, const Subgraph& part, const ReplaySettings& settings)
    : model_(std::move(model)), inputCount_(part.inputs.size()) {
  std::map<TensorId, int> slots{{kNone, kNone}};
  const auto newSlot = [&](TensorId id) { return slots[id] = static_cast<int>(slotCount_++); };
  std::ranges::for_each(part.inputs, newSlot);
  std::set<TensorId> writable;
  std::map<int, size_t> lastSteps;
  for (const CallId id : part.calls) {
    const Call& call = model_->calls[id];
    Step step{&call, operatorFor(call), call.arguments};
    for (Argument& argument : step.arguments) {
      argument.tensors = mapped(argument.tensors, [&](TensorId each) { return slots.at(each); });
    }
    if (settings.device) {
      placeOn(*settings.device, call, step.arguments);
    }
    const bool writesOwn = allOf(call.written, [&](TensorId each) {
      const auto isEarlierForm = [&](TensorId output) {
        return model_->tensors[output].base == model_->tensors[each].base &&
               model_->tensors[output].producer < id;
      };
      return writable.contains(each) && !anyOf(part.outputs, isEarlierForm);
    });
    if (settings.avoidsWrites || !(writesOwn || (call.isPinned && settings.writesInputs))) {
      redirectWrites(step);
    }
    // A ReLU's result also serves as its mask, so it must not be overwritten.
    if (call.name != "relu" && (!model_->isView(call) || writable.contains(call.operands[0]))) {
      writable.insert(call.results.begin(), call.results.end());
    }
    step.results = mapped(call.results, newSlot);
    for (const TensorId each : unionOf(call.operands, call.results)) {
      lastSteps[slots.at(each)] = steps_.size();
    }
    steps_.push_back(std::move(step));
  }
  outputs_ = mapped(part.outputs, [&](TensorId id) { return slots.at(id); });
  for (const auto& [slot, step] : lastSteps) {
    if (!contains(outputs_, slot)) {
      steps_[step].frees.push_back(slot);
    }
  }
}

// Prefers the operator's other form, which costs what the one in place does. A copy would not.
void Replay::redirectWrites(Step& step) {
  if (step.call->written.empty()) {
    return;
  }
  const c10::FunctionSchema& schema = step.op.schema();
  const auto other =
      c10::Dispatcher::singleton().findSchema({"aten::" + step.call->name, schema.overload_name()});
  // aten::copy has no derivative.
  if (other && step.call->name != "copy" && !other->schema().is_mutable() &&
      takeSameArguments(other->schema(), schema)) {
    step.op = *other;
    step.isOutOfPlace = true;
    return;
  }
  for (int i = 0; i < std::ssize(step.arguments); ++i) {
    const c10::AliasInfo* alias = schema.arguments()[i].alias_info();
    if (alias != nullptr && alias->isWrite() && step.arguments[i].kind == Argument::Kind::Tensor) {
      step.copiedArguments.push_back(i);
    }
  }
}

void Replay::run(const Step& step, Tensors& slots, const Interceptor& intercept) {
  const c10::AutoGradMode gradients(c10::GradMode::is_enabled() && !step.call->isWithoutGradient);
  torch::jit::Stack stack =
      mapped(step.arguments, [&](const Argument& argument) { return valueOf(argument, slots); });
  for (const int index : step.copiedArguments) {
    stack[index] = stack[index].toTensor().clone();
  }
  // In place, the result would have kept the first operand's type.
  const auto type = step.isOutOfPlace ? stack[0].toTensor().scalar_type() : c10::kFloat;
  intercept ? intercept(*step.call, step.op, stack) : step.op.callBoxed(stack);
  Tensors results = tensorsOn(stack);
  if (results.size() != step.results.size()) {
    refuse(step.call->fullName(), " gave ", results.size(), " tensors, but the workload says ",
           step.results.size());
  }
  for (size_t i = 0; i < results.size(); ++i) {
    slots[step.results[i]] = step.isOutOfPlace ? results[i].to(type) : std::move(results[i]);
  }
  for (const int slot : step.frees) {
    slots[slot].reset();
  }
}

Tensors Replay::operator()(const Tensors& inputs, const Interceptor& intercept) const {
  Tensors slots(slotCount_);
  std::copy_n(inputs.begin(), inputCount_, slots.begin());
  for (const Step& step : steps_) {
    run(step, slots, intercept);
  }
  return mapped(outputs_, [&](int slot) { return slots[slot]; });
}

}  // namespace nvfuser_bench::capture
