#include "utils/capture/file/dataflow.h"

#include <map>

#include "base/algorithms.h"

namespace nvfuser_bench::capture {

namespace {

// The tensors that share one block of memory, and the calls that touch it, both in their order.
struct Memory {
  std::vector<TensorId> tensors;
  std::vector<CallId> calls;
  std::vector<CallId> writers;
};

std::map<TensorId, Memory> writtenMemories(const CapturedModel& model) {
  std::map<TensorId, Memory> memories;
  for (CallId id = 0; id < std::ssize(model.calls); ++id) {
    for (const TensorId each :
         unionOf(model.calls[id].written, statisticsUpdatedBy(model.calls[id]))) {
      memories[model.tensors[each].base].writers.push_back(id);
    }
  }
  for (TensorId id = 0; id < std::ssize(model.tensors); ++id) {
    const CapturedTensor& tensor = model.tensors[id];
    if (const auto found = memories.find(tensor.base); found != memories.end()) {
      Memory& memory = found->second;
      memory.tensors.push_back(id);
      memory.calls.insert(memory.calls.end(), tensor.users.begin(), tensor.users.end());
      memory.calls.push_back(tensor.producer);
    }
  }
  for (auto& [base, memory] : memories) {
    std::ranges::sort(memory.calls);
    memory.calls.erase(std::ranges::unique(memory.calls).begin(), memory.calls.end());
    std::erase(memory.calls, kNone);
  }
  return memories;
}

// False if each write might as well have made a new tensor, as in `x = f(y); x += z`.
bool canWritesBeSeen(const CapturedModel& model, const Memory& memory) {
  const CallId origin = model.tensors[memory.tensors[0]].producer;
  const bool isInput = origin == kNone;
  // A write under no_grad() leaves the tensor its earlier gradient, unlike a new tensor.
  const auto writesItsResult = [&](CallId id) {
    const Call& call = model.calls[id];
    return call.written.size() == 1 && call.written[0] == call.operands[0] &&
           call.results.size() == 1 &&
           (!call.isWithoutGradient || model.calls[origin].isWithoutGradient);
  };
  if (isInput && memory.calls.size() == 1 && model.calls[memory.calls[0]].written.empty()) {
    return model.tensors[memory.tensors[0]].isOutput;  // It holds one batch norm's statistics.
  }
  return isInput || !allOf(memory.writers, writesItsResult) ||
         anyOf(memory.tensors, [&](TensorId id) {
           const CapturedTensor& tensor = model.tensors[id];
           const auto next = std::ranges::upper_bound(memory.writers, tensor.producer);
           return next != memory.writers.end() &&
                  (tensor.isOutput || (!tensor.users.empty() && tensor.users.back() > *next));
         });
}

void pin(CapturedModel& model, const Memory& memory) {
  CallId previous = kNone;
  for (const CallId id : memory.calls) {
    if (previous != kNone) {
      model.calls[id].after.push_back(previous);
    }
    if (id <= memory.writers.back()) {
      model.calls[id].isPinned = true;
      previous = id;
    }
  }
}

bool passesGradient(const Call& call) {
  return !call.isWithoutGradient && call.name != "detach" && !call.name.ends_with("_like") &&
         !call.name.starts_with("new_");
}

// Marks the tensors that depend on an input that wants a gradient, and those that are constant.
void propagateForward(CapturedModel& model) {
  std::vector<CapturedTensor>& tensors = model.tensors;
  for (const TensorId id : model.inputs) {
    tensors[id].isConstant = tensors[id].contents && !tensors[id].needsGradient;
  }
  // A write through a view changes every tensor of that memory.
  std::vector<bool> gotGradient(tensors.size());
  std::vector<bool> gotVariable(tensors.size());
  for (const Call& call : model.calls) {
    for (const TensorId id : call.operands) {
      tensors[id].needsGradient |= gotGradient[tensors[id].base] && tensors[id].isFloating();
      tensors[id].isConstant &= !gotVariable[tensors[id].base];
    }
    const bool varies = passesGradient(call) && anyOf(call.operands, [&](TensorId id) {
                          return tensors[id].needsGradient;
                        });
    const bool isConstant =
        allOf(call.operands, [&](TensorId id) { return tensors[id].isConstant; });
    for (const TensorId id : call.results) {
      tensors[id].needsGradient = varies && tensors[id].isFloating();
      tensors[id].isConstant = isConstant;
    }
    for (const TensorId id : call.isPinned ? call.written : std::vector<TensorId>()) {
      gotGradient[tensors[id].base] = gotGradient[tensors[id].base] || varies;
      gotVariable[tensors[id].base] = gotVariable[tensors[id].base] || !isConstant;
    }
  }
}

// Takes that mark from the tensors that the loss does not depend on.
void keepGradientsOfLoss(CapturedModel& model) {
  std::vector<bool> isReached(model.tensors.size());  // by base, since views share their writes
  for (const TensorId id : model.inputs) {
    isReached[id] = true;  // A write to one outlives the model.
  }
  for (const TensorId id : model.loss == kNone ? model.outputs : std::vector{model.loss}) {
    isReached[model.tensors[id].base] = true;
  }
  for (auto call = model.calls.rbegin(); call != model.calls.rend(); ++call) {
    const bool flows = anyOf(call->results, [&](TensorId id) {
      return model.tensors[id].needsGradient && isReached[model.tensors[id].base];
    });
    for (const TensorId id : flows ? call->operands : std::vector<TensorId>()) {
      isReached[model.tensors[id].base] = true;
    }
  }
  for (CapturedTensor& tensor : model.tensors) {
    tensor.needsGradient &= isReached[tensor.base];
  }
}

}  // namespace

std::vector<TensorId> statisticsUpdatedBy(const Call& call) {
  const Argument* training = call.find("training");
  if (call.find("running_var") == nullptr || training == nullptr || !training->value.toBool()) {
    return {};
  }
  return unionOf(call["running_mean"].tensors, call["running_var"].tensors);
}

void analyseDataflow(CapturedModel& model) {
  for (const auto& [base, memory] : writtenMemories(model)) {
    if (canWritesBeSeen(model, memory)) {
      pin(model, memory);
    }
  }
  propagateForward(model);
  keepGradientsOfLoss(model);
}

}  // namespace nvfuser_bench::capture
