#include "fusions/compiler/executor/run_tensors.h"

#include <ATen/EmptyTensor.h>
#include <ATen/ops/empty_strided.h>

#include "fusions/compiler/executor/torch_types.h"

namespace nvfuser_bench::compiler {

// Bypasses LibTorch's dispatcher on a CPU, where it would take longer than a small kernel does.
at::Tensor allocate(c10::IntArrayRef sizes, c10::IntArrayRef strides, c10::ScalarType type,
                    c10::Device device) {
  return device.is_cpu() ? at::Tensor(at::detail::empty_strided_cpu(sizes, strides, type))
                         : at::empty_strided(sizes, strides, at::TensorOptions(device).dtype(type));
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
