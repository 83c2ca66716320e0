#include "fusions/compiler/executor/buckets.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/searchsorted.h>

#include <numeric>
#include <span>

namespace nvfuser_bench::compiler {

void sortWithLibrary(const BucketMatrices& matrices) {
  auto [indices, begins, ends, members] = matrices;
  const auto [sorted, order] = indices.sort(/*stable=*/true, /*dim=*/1, /*descending=*/false);
  members.copy_(order);
  const at::Tensor places =
      at::arange(begins.size(1), begins.options()).expand_as(begins).contiguous();
  at::searchsorted_out(begins, sorted, places);
  at::searchsorted_out(ends, sorted, places, /*out_int32=*/false, /*right=*/true);
}

void sortByCounting(const BucketMatrices& matrices) {
  for (int64_t batch = 0; batch < matrices.indices.size(0); ++batch) {
    const auto rowOf = [&](const at::Tensor& matrix) {
      return std::span(matrix.data_ptr<int64_t>() + batch * matrix.size(1), matrix.size(1));
    };
    const auto indices = rowOf(matrices.indices);
    const auto begins = rowOf(matrices.begins);
    const auto ends = rowOf(matrices.ends);
    const auto members = rowOf(matrices.members);
    const auto isInRange = [&](int64_t index) { return index >= 0 && index < std::ssize(ends); };
    std::ranges::fill(ends, 0);
    for (const int64_t index : indices) {
      if (isInRange(index)) {
        ++ends[index];
      }
    }
    std::exclusive_scan(ends.begin(), ends.end(), begins.begin(), int64_t{0});
    std::ranges::copy(begins, ends.begin());
    std::ranges::fill(members, 0);  // A kernel prefetches for the member after a bucket's last.
    for (int64_t member = 0; member < std::ssize(indices); ++member) {
      if (isInRange(indices[member])) {
        members[ends[indices[member]]++] = member;
      }
    }
  }
}

void fillBuckets(const Program& program, const Buckets& buckets,
                 const std::vector<at::Tensor>& tensors) {
  const at::Tensor& begins = tensors[1];
  if (begins.numel() == 0) {
    return;
  }
  const int64_t places = begins.size(-1);
  const int64_t batches = begins.numel() / places;
  const Axes& own = program.buffers[buckets.indices].axes;
  const auto order = mapped(program.buffers[buckets.members].axes,
                            [&](const std::string& axis) { return int64_t{indexOf(own, axis)}; });
  const at::Tensor members = tensors[3].view({batches, tensors[3].numel() / batches});
  const BucketMatrices matrices{
      tensors[0].detach().permute(order).to(c10::kLong).contiguous().view(members.sizes()),
      begins.view({batches, places}), tensors[2].view({batches, places}), members};
  begins.is_cpu() ? sortByCounting(matrices) : sortWithLibrary(matrices);
}

}  // namespace nvfuser_bench::compiler
