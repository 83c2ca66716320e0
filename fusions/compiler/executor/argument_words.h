#pragma once

#include <cstring>

#include "fusions/compiler/pipeline/pipeline.h"

namespace nvfuser_bench::compiler {

// Builds a kernel's runtime::Arguments as an array of 64-bit words. The host cannot use that struct
// itself, since its size depends on the kernel's numbers of loops and tensors.
class ArgumentWords {
 public:
  explicit ArgumentWords(const KernelPlan& kernel) : words_(kTilingWords + 1) {
    if (kernel.isLibraryCall()) {
      return;
    }
    const std::vector<Loop> loops = kernel.schedule.nest.all();
    for (const Loop& loop : loops) {
      words_.push_back(loop.extent);
    }
    words_.insert(words_.end(), kernel.counts.begin(), kernel.counts.end());
    words_.push_back(0);
    for (size_t tensor = 0; tensor < kernel.buffers.size(); ++tensor) {
      pointerWords_.push_back(words_.size());
      words_.push_back(0);
      for (const Loop& loop : loops) {
        words_.push_back(loop.strides[tensor]);
      }
    }
  }

  void setTiling(const runtime::Tiling& tiling) { std::memcpy(data(), &tiling, sizeof(tiling)); }
  void setWorkspace(void* address) { words_[kTilingWords] = reinterpret_cast<int64_t>(address); }
  void setTensor(size_t tensor, void* address) {
    words_[pointerWords_[tensor]] = reinterpret_cast<int64_t>(address);
  }

  // In place of an address, random numbers have their generator's key, and positions their first.
  void setKey(size_t tensor, uint64_t key) {
    words_[pointerWords_[tensor]] = static_cast<int64_t>(key);
  }

  void* data() { return words_.data(); }
  size_t bytes() const { return words_.size() * sizeof(int64_t); }

 private:
  static constexpr size_t kTilingWords = sizeof(runtime::Tiling) / sizeof(int64_t);

  std::vector<int64_t> words_;
  std::vector<size_t> pointerWords_;
};

}  // namespace nvfuser_bench::compiler
