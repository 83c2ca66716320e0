// Runs captured calls through LibTorch's dispatcher. It knows nothing of the compiler.
#pragma once

#include "utils/capture/file/captured_model.h"

namespace nvfuser_bench::capture {

// Makes a call in the replay's place, usually through `op`. It replaces the arguments on the stack
// with the results.
using Interceptor =
    std::function<void(const Call& call, const c10::OperatorHandle& op, torch::jit::Stack& stack)>;

struct ReplaySettings {
  // Whether the writes of pinned calls reach the inputs, as they did in the model.
  bool writesInputs = false;
  bool avoidsWrites = false;  // Every call in place gets a new tensor.
  // Replaces the device that the calls name, since a file runs anywhere.
  std::optional<c10::Device> device{};
};

class Replay {
 public:
  Replay(SharedModel model, const Subgraph& part, const ReplaySettings& settings);

  // Ignores any tensors past the subgraph's inputs.
  Tensors operator()(const Tensors& inputs, const Interceptor& intercept = nullptr) const;

 private:
  struct Step {
    const Call* call;
    c10::OperatorHandle op;
    std::vector<Argument> arguments;  // These and the results name slots in place of tensors.
    std::vector<int> results{};
    std::vector<int> frees{};
    std::vector<int> copiedArguments{};  // They would be written, and are not this replay's own.
    bool isOutOfPlace = false;           // `op` is the form that makes a new tensor.
  };

  static void redirectWrites(Step& step);
  static void run(const Step& step, Tensors& slots, const Interceptor& intercept);

  SharedModel model_;
  size_t inputCount_;
  size_t slotCount_ = 0;
  std::vector<Step> steps_;
  std::vector<int> outputs_;
};

}  // namespace nvfuser_bench::capture
