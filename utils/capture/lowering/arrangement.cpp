#include "utils/capture/lowering/arrangement.h"

#include "base/algorithms.h"

namespace nvfuser_bench::capture {

namespace {

// A view that changes nothing would still cost a call, and a node in autograd's graph.
at::Tensor withSizes(const at::Tensor& tensor, const Shape& sizes) {
  return tensor.sizes() == sizes ? tensor : tensor.reshape(sizes);
}

}  // namespace

Arrangement::Arrangement(const std::vector<Axes>& dims, Axes axes, Shape sizes)
    : axes_(std::move(axes)), sizes_(std::move(sizes)), toFusion_(axes_.size()) {
  for (const Axes& factors : dims) {
    dims_.emplace_back();
    for (const std::string& axis : factors) {
      toFusion_.at(indexOf(axes_, axis)) = std::ssize(toAten_);
      toAten_.push_back(dims_.back().emplace_back(indexOf(axes_, axis)));
    }
  }
  isPermuted_ = !std::ranges::is_sorted(toAten_);
}

Shape Arrangement::stridesFor(const Shape& strides) const {
  Shape result(axes_.size());
  for (size_t i = 0; i < dims_.size(); ++i) {
    int64_t stride = strides[i];
    for (auto position = dims_[i].rbegin(); position != dims_[i].rend(); ++position) {
      result[*position] = stride;
      stride *= sizes_[*position];
    }
  }
  return result;
}

Shape Arrangement::sizesInAten(c10::IntArrayRef sizes) const {
  return mapped(dims_, [&](const Shape& positions) {
    int64_t size = 1;
    for (const int64_t position : positions) {
      size *= sizes[position];
    }
    return size;
  });
}

at::Tensor Arrangement::toFusion(const at::Tensor& tensor, const Shape& sizes) const {
  const at::Tensor factored =
      withSizes(tensor, mapped(toAten_, [&](int64_t position) { return sizes[position]; }));
  return isPermuted_ ? factored.permute(toFusion_) : factored;
}

at::Tensor Arrangement::toAten(const at::Tensor& tensor) const {
  return withSizes(isPermuted_ ? tensor.permute(toAten_) : tensor, sizesInAten(tensor.sizes()));
}

}  // namespace nvfuser_bench::capture
