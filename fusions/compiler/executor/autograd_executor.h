#pragma once

#include <ATen/core/Tensor.h>

#include <mutex>

#include "fusions/compiler/executor/backend.h"

namespace nvfuser_bench::compiler {

// Runs a graph as one node of LibTorch's autograd, whose backward pass is generated too. It derives
// only the gradients of the inputs that require one. Threads may share it.
class AutogradExecutor {
 public:
  // `backend` must outlive every autograd graph that this takes part in.
  AutogradExecutor(Graph graph, Backend& backend) : graph_(std::move(graph)), backend_(backend) {}

  std::vector<at::Tensor> run(const std::vector<at::Tensor>& inputs);

  // The forward and backward executors for one set of inputs that require a gradient.
  struct Passes;

 private:
  std::shared_ptr<Passes> passesFor(const std::vector<int>& wanted);

  Graph graph_;
  Backend& backend_;
  std::mutex mutex_;
  std::map<std::vector<int>, std::shared_ptr<Passes>> passes_;
};

}  // namespace nvfuser_bench::compiler
