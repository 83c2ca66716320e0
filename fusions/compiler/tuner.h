#pragma once

#include <functional>
#include <string>
#include <vector>

namespace nvfuser_bench::compiler {

class KernelCache;

// Picks the fastest of several ways to do one thing, and remembers it.
struct Tuner {
  using Call = std::function<void()>;

  std::function<double(const Call& call)> seconds;
  std::string conditions;  // all else that those times depend on
  KernelCache& cache;

  // `prepare` gives the call of each of `count` ways. It is not used where the cache has `key`. The
  // first way stays unless another is clearly faster.
  size_t choose(const std::string& key, size_t count,
                const std::function<Call(size_t way)>& prepare) const;
};

}  // namespace nvfuser_bench::compiler
