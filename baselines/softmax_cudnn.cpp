// LibTorch has no operator for cuDNN's softmax, so this calls it directly.
#include <ATen/cudnn/Handle.h>
#include <torch/csrc/autograd/custom_function.h>

#include "baselines/softmax.h"

namespace nvfuser_bench {

namespace {

using torch::autograd::AutogradContext;

constexpr float kOne = 1;
constexpr float kZero = 0;

void check(cudnnStatus_t status) {
  TORCH_CHECK(status == CUDNN_STATUS_SUCCESS, "cuDNN: ", cudnnGetErrorString(status));
}

// Describes a contiguous matrix to cuDNN as NCHW, with `dimension` as the channels, which its
// softmax reduces.
auto describe(const at::Tensor& matrix, int64_t dimension) {
  TORCH_CHECK(matrix.numel() <= INT_MAX, "cuDNN takes fewer than 2^31 elements");
  TORCH_CHECK(matrix.scalar_type() == at::kFloat || matrix.scalar_type() == at::kHalf,
              "cuDNN's softmax takes fp32 or fp16");
  cudnnTensorDescriptor_t raw = nullptr;
  check(cudnnCreateTensorDescriptor(&raw));
  std::unique_ptr<cudnnTensorStruct, decltype(&cudnnDestroyTensorDescriptor)> descriptor(
      raw, cudnnDestroyTensorDescriptor);
  const auto size = [&](int64_t index) { return static_cast<int>(matrix.size(index)); };
  check(cudnnSetTensor4dDescriptor(
      raw, CUDNN_TENSOR_NCHW,
      matrix.scalar_type() == at::kFloat ? CUDNN_DATA_FLOAT : CUDNN_DATA_HALF,
      dimension == 1 ? size(0) : 1, size(dimension), dimension == 0 ? size(1) : 1, 1));
  return descriptor;
}

// cuDNN's softmax as an autograd function. It runs on LibTorch's current stream, to which
// getCudnnHandle binds the handle.
template <int64_t kDimension>
struct CudnnSoftmax : torch::autograd::Function<CudnnSoftmax<kDimension>> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& input) {
    const at::Tensor x = input.contiguous();
    at::Tensor y = x.new_empty(x.sizes());
    const auto form = describe(x, kDimension);
    check(cudnnSoftmaxForward(at::native::getCudnnHandle(), CUDNN_SOFTMAX_ACCURATE,
                              CUDNN_SOFTMAX_MODE_CHANNEL, &kOne, form.get(), x.data_ptr(), &kZero,
                              form.get(), y.data_ptr()));
    context->save_for_backward({y});
    return y;
  }

  static Tensors backward(AutogradContext* context, const Tensors& gradients) {
    const at::Tensor y = context->get_saved_variables()[0];
    const at::Tensor dy = gradients[0].contiguous();
    const at::Tensor dx = y.new_empty(y.sizes());
    const auto form = describe(y, kDimension);
    check(cudnnSoftmaxBackward(at::native::getCudnnHandle(), CUDNN_SOFTMAX_ACCURATE,
                               CUDNN_SOFTMAX_MODE_CHANNEL, &kOne, form.get(), y.data_ptr(),
                               form.get(), dy.data_ptr(), &kZero, form.get(), dx.data_ptr()));
    return {dx};
  }
};

}  // namespace

Tensors baselines::softmaxInnerCudnn(const Tensors& inputs) {
  return {CudnnSoftmax<1>::apply(inputs[0])};
}
Tensors baselines::softmaxOuterCudnn(const Tensors& inputs) {
  return {CudnnSoftmax<0>::apply(inputs[0])};
}

}  // namespace nvfuser_bench
