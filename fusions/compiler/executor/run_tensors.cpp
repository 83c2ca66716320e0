#include "fusions/compiler/executor/run_tensors.h"

#include <ATen/EmptyTensor.h>
#include <ATen/ops/empty_strided.h>
#include <c10/core/CPUAllocator.h>

#include "fusions/compiler/executor/torch_types.h"

namespace nvfuser_bench::compiler {

// Bypasses LibTorch's dispatcher on a CPU, where it would take longer than a small kernel does.
at::Tensor allocate(c10::IntArrayRef sizes, c10::IntArrayRef strides, c10::ScalarType type,
                    c10::Device device) {
  return device.is_cpu() ? at::Tensor(at::detail::empty_strided_cpu(sizes, strides, type))
                         : at::empty_strided(sizes, strides, at::TensorOptions(device).dtype(type));
}

Sizes bytesOfPlainBlocks(const Plan& plan, c10::Device device) {
  const Program& program = *plan.program;
  Sizes bytes(program.buffers.size(), 0);
  if (!device.is_cpu() || plan.chunks) {
    return bytes;
  }
  const size_t firstTemporary = program.graph.inputs.size() + program.graph.outputs.size();
  for (size_t index = firstTemporary; index < bytes.size(); ++index) {
    const Buffer& form = program.buffers[index];
    const Layout& layout = plan.buffers[index];
    if (!form.view && !form.holdsPositions && !form.randomStream) {
      bytes[index] = static_cast<int64_t>(
          at::detail::computeStorageNbytes(layout.sizes, layout.strides, info(form.dtype).bytes));
    }
  }
  for (const KernelPlan& kernel : plan.kernels) {
    for (const BufferId buffer :
         kernel.isLibraryCall() ? kernel.buffers : std::vector<BufferId>()) {
      bytes[program.owner(buffer)] = 0;
    }
  }
  return bytes;
}

const at::Tensor& RunTensors::whole(BufferId buffer) {
  const Buffer& form = plan_.program->buffers[buffer];
  const Layout& layout = plan_.buffers[buffer];
  if (form.lookup) {
    return whole(form.view->base);
  }
  if (!tensors_[buffer].defined() && form.view) {
    const at::Tensor& base = whole(form.view->base);
    tensors_[buffer] =
        base.as_strided(layout.sizes, layout.strides, base.storage_offset() + layout.offset);
  } else if (!tensors_[buffer].defined()) {
    tensors_[buffer] = allocate(layout.sizes, layout.strides, scalarType(form.dtype), device_);
  }
  return tensors_[buffer];
}

at::Tensor RunTensors::partFor(const KernelPlan& kernel, BufferId buffer) {
  const Buffer& form = plan_.program->buffers[buffer];
  if (form.lookup) {
    return partFor(kernel, form.view->base);
  }
  if (kernel.chunkLength == 0 || !contains(form.axes, plan_.chunks->axis)) {
    return whole(buffer);
  }
  return whole(buffer).narrow(indexOf(form.axes, plan_.chunks->axis), chunkStartIn(kernel, buffer),
                              kernel.chunkLength);
}

void* RunTensors::addressFor(const KernelPlan& kernel, BufferId buffer) {
  const Buffer& form = plan_.program->buffers[buffer];
  if (kernel.chunkLength > 0) {
    return partFor(kernel, buffer).data_ptr();
  }
  if (blockBytes_[buffer] > 0) {
    if (!blocks_[buffer]) {
      blocks_[buffer] = c10::GetCPUAllocator()->allocate(blockBytes_[buffer]);
    }
    return blocks_[buffer].get();
  }
  if (!form.view) {
    return whole(buffer).data_ptr();
  }
  auto* const base = static_cast<char*>(addressFor(kernel, form.view->base));
  const bool moves = base != nullptr && !form.lookup;
  return moves ? base + plan_.buffers[buffer].offset * info(form.dtype).bytes : base;
}

int64_t RunTensors::chunkStartIn(const KernelPlan& kernel, BufferId buffer) const {
  const Buffer& form = plan_.program->buffers[buffer];
  const bool moves =
      kernel.chunkLength > 0 && !form.holdsOneChunk && contains(form.axes, plan_.chunks->axis);
  return moves ? chunkStart_ : 0;
}

void RunTensors::endChunk(int64_t length) {
  const Chunks& chunks = plan_.chunks.value();
  chunkStart_ += length;
  totals_.resize(chunks.summed.size());
  for (size_t index = 0; index < totals_.size(); ++index) {
    const at::Tensor& part = whole(chunks.summed[index]);
    at::Tensor& total = totals_[index];
    total = total.defined() ? total.add_(part)
                            : part.to(c10::kFloat, /*non_blocking=*/false, /*copy=*/true);
    if (chunkStart_ == chunks.total) {
      part.copy_(total);
      total.reset();
    }
  }
}

}  // namespace nvfuser_bench::compiler
