#pragma once

#include <ATen/core/Tensor.h>

#include "fusions/compiler/pipeline/pipeline.h"

namespace nvfuser_bench::compiler {

at::Tensor allocate(c10::IntArrayRef sizes, c10::IntArrayRef strides, c10::ScalarType type,
                    c10::Device device);

// On a CPU, a temporary that only generated kernels see is a plain block of memory. Making it a
// tensor would take longer than a small kernel. Returns each buffer's bytes, or 0 if it is a
// tensor.
Sizes bytesOfPlainBlocks(const Plan& plan, c10::Device device);

// The tensors of one run of a plan. Each is allocated at its first use, and freed after its last,
// so that later kernels can reuse the memory.
class RunTensors {
 public:
  // `given` has an entry for each buffer, which is undefined unless it exists before the run.
  // `blockBytes` is from bytesOfPlainBlocks().
  RunTensors(const Plan& plan, c10::Device device, std::vector<at::Tensor> given,
             const Sizes& blockBytes)
      : plan_(plan),
        device_(device),
        tensors_(std::move(given)),
        blockBytes_(blockBytes),
        blocks_(blockBytes.size()) {}

  const at::Tensor& whole(BufferId buffer);
  // The part that a kernel works on, which is all of it unless the kernel runs in chunks.
  at::Tensor partFor(const KernelPlan& kernel, BufferId buffer);
  // Where that starts. For a view this makes no tensor, which would cost more than a launch.
  void* addressFor(const KernelPlan& kernel, BufferId buffer);
  void free(BufferId buffer) {
    tensors_[buffer].reset();
    blocks_[buffer].clear();
  }

  // Where the current chunk starts along the buffer's axes. That is 0 if it lacks the chunks' axis.
  int64_t chunkStartIn(const KernelPlan& kernel, BufferId buffer) const;
  // Adds up the results that are sums over all chunks, and moves on by `length`.
  void endChunk(int64_t length);

 private:
  const Plan& plan_;
  c10::Device device_;
  std::vector<at::Tensor> tensors_;
  const Sizes& blockBytes_;
  std::vector<c10::DataPtr> blocks_;
  int64_t chunkStart_ = 0;
  std::vector<at::Tensor> totals_;  // in float32, one for each of Chunks::summed
};

}  // namespace nvfuser_bench::compiler
