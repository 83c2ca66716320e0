#include "fusions/compiler/executor/library_product.h"

#include <ATen/ops/addmm.h>
#include <ATen/ops/baddbmm.h>
#include <ATen/ops/bmm.h>
#include <ATen/ops/mm.h>
#include <c10/util/accumulate.h>

#include "base/algorithms.h"

namespace nvfuser_bench::compiler {

namespace {

class Operands {
 public:
  Operands(const Program& program, const KernelPlan& kernel, const std::vector<at::Tensor>& tensors)
      : program_(program), kernel_(kernel), tensors_(tensors) {
    for (size_t index = 0; index < tensors.size(); ++index) {
      for (const std::string& axis : axesOf(index)) {
        sizes_[axis] = tensors[index].size(indexOf(axesOf(index), axis));
      }
    }
  }

  const Axes& axesOf(size_t index) const { return program_.buffers[kernel_.buffers[index]].axes; }

  // Returns tensor `index` with one dimension for each axis of the groups, in their order.
  at::Tensor ordered(size_t index, const std::vector<Axes>& groups) const {
    const Axes& own = axesOf(index);
    Sizes sizes;
    Sizes strides;
    for (const Axes& group : groups) {
      for (const std::string& axis : group) {
        sizes.push_back(sizes_.at(axis));
        strides.push_back(contains(own, axis) ? tensors_[index].stride(indexOf(own, axis)) : 0);
      }
    }
    return tensors_[index].as_strided(sizes, strides);
  }

  // The same with one dimension for each group. It is a view, unless the strides force a copy.
  at::Tensor grouped(size_t index, const std::vector<Axes>& groups) const {
    const Sizes sizes = mapped(groups, [&](const Axes& group) { return count(group); });
    const at::Tensor result = ordered(index, groups).reshape(sizes);
    return needsFloat64() ? result.to(c10::kDouble) : result;
  }

 private:
  int64_t count(const Axes& axes) const {
    return c10::multiply_integers(mapped(axes, [&](const auto& axis) { return sizes_.at(axis); }));
  }

  // For a result that is smaller than its register block, MKL adds all terms in one chain. Over
  // 25,000 terms that has ten times the usual error, which then spreads to all users of the result.
  bool needsFloat64() const {
    constexpr int64_t kLeastBlock = 16;
    constexpr int64_t kLongestChain = 1024;
    const auto& product = kernel_.libraryProduct.value();
    return tensors_[0].is_cpu() && tensors_[0].scalar_type() == c10::kFloat &&
           std::max(count(product.rows), count(product.columns)) < kLeastBlock &&
           count(product.depth) > kLongestChain;
  }

  const Program& program_;
  const KernelPlan& kernel_;
  const std::vector<at::Tensor>& tensors_;
  std::map<std::string, int64_t> sizes_;
};

}  // namespace

void runLibraryProduct(const Program& program, const KernelPlan& kernel,
                       const std::vector<at::Tensor>& tensors) {
  const auto& [batch, rows, columns, depth] = kernel.libraryProduct.value();
  const Operands operands(program, kernel, tensors);
  const auto matrices = [&, &batch = batch](size_t index, const Axes& first, const Axes& second) {
    return operands.grouped(
        index, batch.empty() ? std::vector{first, second} : std::vector{batch, first, second});
  };
  const at::Tensor a = matrices(0, rows, depth);
  const at::Tensor b = matrices(1, depth, columns);
  at::Tensor result = matrices(tensors.size() - 1, rows, columns);
  if (tensors.size() == 3) {
    batch.empty() ? at::mm_out(result, a, b) : at::bmm_out(result, a, b);
  } else if (!batch.empty()) {
    at::baddbmm_out(result, matrices(2, rows, columns), a, b);
  } else {
    // LibTorch fuses a bias into cuBLASLt's epilogue only if it has one dimension.
    const bool isRow = isSubset(operands.axesOf(2), columns);
    at::addmm_out(result, isRow ? operands.grouped(2, {columns}) : matrices(2, rows, columns), a,
                  b);
  }
  // A chunk of the result, or its place in a join, need not be a matrix in memory.
  if (!result.is_alias_of(tensors.back())) {
    const at::Tensor target = operands.ordered(tensors.size() - 1, {batch, rows, columns});
    target.copy_(result.view(target.sizes()));
  }
}

}  // namespace nvfuser_bench::compiler
