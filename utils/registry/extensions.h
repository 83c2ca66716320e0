// What the Python module adds to the harness: plug-ins and peers. The plain program has neither.
#pragma once

#include <memory>

#include "nvfuser_bench/benchmark.h"

namespace nvfuser_bench {

// Another compiler or runtime, whose rows are traced from each family's baseline.
struct Peer {
  std::string name;   // The prefix of its rows, such as Inductor.
  std::string label;  // For example "Inductor, avx512".
  bool trains;        // Without this it has no gradients, no updates and no dropout.
  bool hasOwnThreads;
  // Returns a function that computes the first `results` results of `function`, for inputs with the
  // layouts and types of `example`.
  std::function<Implementation(const Implementation& function, const Tensors& example,
                               size_t results)>
      compile;
};

using Peers = std::vector<std::shared_ptr<const Peer>>;

struct Extensions {
  static Extensions& global();

  std::function<void(const std::string& path)> loadPlugin{};
  std::function<Peer(const std::string& name, bool onCuda)> makePeer{};
  // Describes the exception that is being handled if it came from Python, and else returns nothing.
  std::function<std::string()> describeException{};
};

// Refuses `flag` in a program without the module.
void requireExtensions(const char* flag);

Peers makePeers(const std::vector<std::string>& names, bool onCuda);

}  // namespace nvfuser_bench
