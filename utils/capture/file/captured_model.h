// A model as its workload file gives it: ATen calls in their order, and the tensors between them.
#pragma once

#include <ATen/core/dispatch/Dispatcher.h>

#include "nvfuser_bench/benchmark.h"

namespace nvfuser_bench::capture {

using TensorId = int;
using CallId = int;
constexpr int kNone = -1;

// What the file says of a tensor's values: all of them, or else the range of its whole numbers.
struct Contents {
  at::Tensor values{};
  int64_t least = 0;
  int64_t most = 0;
  int64_t besides = 0;  // One more value, which takes this share of the elements.
  double share = 0;
};

struct CapturedTensor {
  std::string name;
  c10::ScalarType dtype = c10::kFloat;
  Shape sizes;
  Shape strides;
  std::optional<Contents> contents;
  CallId producer = kNone;
  TensorId base = kNone;  // The tensor that owns its memory, which may be itself.
  std::vector<CallId> users;
  bool isOutput = false;
  bool needsGradient = false;
  bool isConstant = false;  // It follows from stored values alone, as a mask does.

  int64_t count() const;
  bool isFloating() const { return c10::isFloatingType(dtype) || c10::isComplexType(dtype); }
};

struct Argument {
  enum class Kind { Plain, Tensor, Tensors, OptionalTensors };

  Kind kind = Kind::Plain;
  c10::IValue value{};  // A number in place of a tensor is Plain, and a wrapped scalar here.
  std::vector<TensorId> tensors{};
};

struct Call {
  std::string module;
  c10::OperatorHandle op;
  std::string name;  // Without namespace, overload and the mark of an in-place form, as in "add".
  std::string function{};             // The helper of the module that made the call, if any.
  std::vector<Argument> arguments{};  // One for each in the operator's schema.
  std::vector<TensorId> operands{};
  std::vector<TensorId> results{};
  std::vector<TensorId> written{};
  bool isWithoutGradient = false;  // It ran under no_grad().
  // It writes or reads memory that is changed in place while other tensors still refer to it. Such
  // a call must run as it is, and after these others.
  bool isPinned = false;
  std::vector<CallId> after{};

  const Argument* find(std::string_view argument) const;
  // Refuses a call whose operator has no such argument.
  const Argument& operator[](std::string_view argument) const;
  std::string fullName() const { return op.schema().name(); }
  bool hasName(std::initializer_list<std::string_view> names) const;
};

struct CapturedModel {
  std::string name;
  std::string digest;
  std::vector<std::string> notes;
  std::vector<CapturedTensor> tensors;
  std::vector<TensorId> inputs;
  std::vector<Call> calls;
  std::vector<TensorId> outputs;
  TensorId loss = kNone;

  // True if the call only makes other views of its first operand.
  bool isView(const Call& call) const;
  // The calls that must run before this one.
  std::vector<CallId> predecessors(const Call& call) const;
};

using SharedModel = std::shared_ptr<const CapturedModel>;

// Some calls of a model, in their order, with the tensors that enter and leave them.
struct Subgraph {
  std::vector<CallId> calls;
  std::vector<TensorId> inputs{};
  std::vector<TensorId> outputs{};
};

Subgraph subgraphOf(const CapturedModel& model, std::vector<CallId> calls);

}  // namespace nvfuser_bench::capture
