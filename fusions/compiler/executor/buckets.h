// Sorts a scatter's indices by the place that they name. program.h describes the Buckets.
#pragma once

#include <ATen/core/Tensor.h>

#include "fusions/compiler/passes/program.h"

namespace nvfuser_bench::compiler {

// The tensors of Buckets, each as a matrix with a row for each batch. Indices out of range end up
// in no bucket.
struct BucketMatrices {
  at::Tensor indices;
  at::Tensor begins;
  at::Tensor ends;
  at::Tensor members;
};

// The first works on any device. The second only works on the host, but is many times faster there.
void sortWithLibrary(const BucketMatrices& matrices);
void sortByCounting(const BucketMatrices& matrices);

// `tensors` are those of the buffers of `buckets`, in their order.
void fillBuckets(const Program& program, const Buckets& buckets,
                 const std::vector<at::Tensor>& tensors);

}  // namespace nvfuser_bench::compiler
