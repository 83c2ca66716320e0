// Derives the backward graph of a fusion, and what the forward pass must save for it.
#pragma once

#include "base/algorithms.h"
#include "fusions/compiler/ir/graph.h"

namespace nvfuser_bench::compiler {

// Starts the name of each output that only the backward pass wants.
constexpr const char* kSavedPrefix = "saved_";

// Where an input of the backward graph comes from.
struct Origin {
  enum class Kind { Input, Output, Saved, Gradient };

  Kind kind;
  int index;  // into the forward graph's inputs for an Input, and else into its outputs
};

struct Derivative {
  Graph forward;   // with the saved values as further outputs
  Graph backward;  // must run with the forward pass's seed
  std::vector<Origin> origins;
  std::vector<int> seeded;          // the outputs that take a gradient: those of floating type
  std::vector<int> differentiated;  // the input that each output of `backward` is the gradient of

  // Picks the inputs of `backward` from the forward pass's tensors, or from their layouts.
  // `gradients` are in the order of `seeded`.
  template <class T>
  std::vector<T> backwardInputs(const std::vector<T>& inputs, const std::vector<T>& outputs,
                                const std::vector<T>& gradients) const {
    return mapped(origins, [&](const Origin& origin) {
      return origin.kind == Origin::Kind::Gradient ? gradients[indexOf(seeded, origin.index)]
             : origin.kind == Origin::Kind::Input  ? inputs[origin.index]
                                                   : outputs[origin.index];
    });
  }
};

// Every input that is of floating type, is not updated and affects an output gets a gradient.
Derivative differentiate(const Graph& graph);

// The same, for only the inputs numbered `wanted`. Returns nothing if none of them has a gradient.
std::optional<Derivative> differentiate(const Graph& graph, const std::vector<int>& wanted);

}  // namespace nvfuser_bench::compiler
