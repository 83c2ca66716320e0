// cuDNN's batch norm and softmax, which check their tensors and compute nothing.
#include <vector>

#include "tests/cuda_stand_in/cudnn_call.h"
#include "tests/cuda_stand_in/handles.h"
#include "tests/cuda_stand_in/memory.h"
#include "tests/cuda_stand_in/streams.h"

namespace nvfuser_bench::stand_in {

namespace {

// Not zero, so that the callers' code for allocating it runs.
constexpr size_t kScratchBytes = 256;

struct Cudnn {
  cudaStream_t stream = nullptr;
};

struct TensorForm {
  std::vector<int> sizes{};
  size_t spanBytes = 0;
};

using CudnnHandles = Handles<cudnnHandle_t, Cudnn>;
using TensorForms = Handles<cudnnTensorDescriptor_t, TensorForm>;

struct Operand {
  const char* name;
  cudnnTensorDescriptor_t form;
  const void* start;
};

// They must all have the sizes of the first.
void checkOperands(cudnnHandle_t handle, const std::vector<Operand>& operands) {
  CudnnHandles::at(handle);
  for (const auto& [name, form, start] : operands) {
    const TensorForm& tensor = TensorForms::at(form);
    require(!tensor.sizes.empty() && tensor.sizes == TensorForms::at(operands[0].form).sizes,
            cudaErrorInvalidValue, name, " has no sizes, or not those of ", operands[0].name);
    requireOnDevice(start, tensor.spanBytes, name);
  }
}

cudnnStatus_t scratchSize(size_t* bytes) {
  *bytes = kScratchBytes;
  return CUDNN_STATUS_SUCCESS;
}

}  // namespace

extern "C" {

size_t cudnnGetVersion() { return CUDNN_VERSION; }
size_t cudnnGetCudartVersion() { return CUDART_VERSION; }
const char* cudnnGetErrorString(cudnnStatus_t) { return "refused by the CUDA stand-in"; }
void cudnnGetLastErrorString(char* text, size_t /*size*/) { *text = '\0'; }

cudnnStatus_t cudnnCreate(cudnnHandle_t* handle) {
  return cudnnDeviceCall(__func__, [&] { *handle = CudnnHandles::create(); });
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
  return cudnnHostCall(__func__, [&] {
    requireStream(stream);
    CudnnHandles::at(handle).stream = stream;
  });
}

cudnnStatus_t cudnnGetStream(cudnnHandle_t handle, cudaStream_t* stream) {
  return cudnnHostCall(__func__, [&] { *stream = CudnnHandles::at(handle).stream; });
}

cudnnStatus_t cudnnCreateTensorDescriptor(cudnnTensorDescriptor_t* form) {
  return cudnnHostCall(__func__, [&] { *form = TensorForms::create(); });
}

cudnnStatus_t cudnnDestroyTensorDescriptor(cudnnTensorDescriptor_t form) {
  return cudnnHostCall(__func__, [&] { TensorForms::destroy(form); });
}

cudnnStatus_t cudnnSetTensorNdDescriptor(cudnnTensorDescriptor_t form, cudnnDataType_t type,
                                         int rank, const int* sizes, const int* strides) {
  return cudnnHostCall(__func__, [&] {
    size_t span = 1;
    for (int axis = 0; axis < rank; ++axis) {
      require(sizes[axis] > 0 && strides[axis] > 0, cudaErrorInvalidValue, "axis ", axis,
              " has a size or stride that is not positive");
      span += static_cast<size_t>(sizes[axis] - 1) * strides[axis];
    }
    const size_t elementBytes = type == CUDNN_DATA_DOUBLE ? 8 : type == CUDNN_DATA_FLOAT ? 4 : 2;
    TensorForms::at(form) = {{sizes, sizes + rank}, span * elementBytes};
  });
}

// Both layouts are dense, so they span the same bytes.
cudnnStatus_t cudnnSetTensor4dDescriptor(cudnnTensorDescriptor_t form, cudnnTensorFormat_t,
                                         cudnnDataType_t type, int n, int c, int h, int w) {
  const std::vector sizes{n, c, h, w};
  const std::vector strides{c * h * w, h * w, w, 1};
  return cudnnSetTensorNdDescriptor(form, type, 4, sizes.data(), strides.data());
}

cudnnStatus_t cudnnSoftmaxForward(cudnnHandle_t handle, cudnnSoftmaxAlgorithm_t, cudnnSoftmaxMode_t,
                                  const void*, cudnnTensorDescriptor_t xForm, const void* x,
                                  const void*, cudnnTensorDescriptor_t yForm, void* y) {
  return cudnnDeviceCall(__func__, [&] {
    checkOperands(handle, {{"x", xForm, x}, {"y", yForm, y}});
  });
}

cudnnStatus_t cudnnSoftmaxBackward(cudnnHandle_t handle, cudnnSoftmaxAlgorithm_t,
                                   cudnnSoftmaxMode_t, const void*, cudnnTensorDescriptor_t yForm,
                                   const void* y, cudnnTensorDescriptor_t dyForm, const void* dy,
                                   const void*, cudnnTensorDescriptor_t dxForm, void* dx) {
  return cudnnDeviceCall(__func__, [&] {
    checkOperands(handle, {{"y", yForm, y}, {"dy", dyForm, dy}, {"dx", dxForm, dx}});
  });
}

cudnnStatus_t cudnnGetBatchNormalizationForwardTrainingExWorkspaceSize(
    cudnnHandle_t, cudnnBatchNormMode_t, cudnnBatchNormOps_t, cudnnTensorDescriptor_t,
    cudnnTensorDescriptor_t, cudnnTensorDescriptor_t, cudnnTensorDescriptor_t,
    cudnnActivationDescriptor_t, size_t* bytes) {
  return scratchSize(bytes);
}

cudnnStatus_t cudnnGetBatchNormalizationBackwardExWorkspaceSize(
    cudnnHandle_t, cudnnBatchNormMode_t, cudnnBatchNormOps_t, cudnnTensorDescriptor_t,
    cudnnTensorDescriptor_t, cudnnTensorDescriptor_t, cudnnTensorDescriptor_t,
    cudnnTensorDescriptor_t, cudnnTensorDescriptor_t, cudnnActivationDescriptor_t, size_t* bytes) {
  return scratchSize(bytes);
}

cudnnStatus_t cudnnGetBatchNormalizationTrainingExReserveSpaceSize(
    cudnnHandle_t, cudnnBatchNormMode_t, cudnnBatchNormOps_t, cudnnActivationDescriptor_t,
    cudnnTensorDescriptor_t, size_t* bytes) {
  return scratchSize(bytes);
}

cudnnStatus_t cudnnBatchNormalizationForwardTrainingEx(
    cudnnHandle_t handle, cudnnBatchNormMode_t, cudnnBatchNormOps_t, const void*, const void*,
    cudnnTensorDescriptor_t xForm, const void* x, cudnnTensorDescriptor_t, const void*,
    cudnnTensorDescriptor_t yForm, void* y, cudnnTensorDescriptor_t channels, const void* weight,
    const void* bias, double, void*, void*, double, void* mean, void* inverseDeviation,
    cudnnActivationDescriptor_t, void* workspace, size_t workspaceBytes, void* reserve,
    size_t reserveBytes) {
  return cudnnDeviceCall(__func__, [&] {
    checkOperands(handle, {{"x", xForm, x}, {"y", yForm, y}});
    checkOperands(handle, {{"the weight", channels, weight},
                           {"the bias", channels, bias},
                           {"the saved mean", channels, mean},
                           {"the saved deviation", channels, inverseDeviation}});
    requireOnDevice(workspace, workspaceBytes, "the workspace");
    requireOnDevice(reserve, reserveBytes, "the reserve");
  });
}

cudnnStatus_t cudnnBatchNormalizationForwardInference(
    cudnnHandle_t handle, cudnnBatchNormMode_t, const void*, const void*,
    cudnnTensorDescriptor_t xForm, const void* x, cudnnTensorDescriptor_t yForm, void* y,
    cudnnTensorDescriptor_t channels, const void* weight, const void* bias, const void* mean,
    const void* variance, double) {
  return cudnnDeviceCall(__func__, [&] {
    checkOperands(handle, {{"x", xForm, x}, {"y", yForm, y}});
    checkOperands(handle, {{"the weight", channels, weight},
                           {"the bias", channels, bias},
                           {"the running mean", channels, mean},
                           {"the running variance", channels, variance}});
  });
}

cudnnStatus_t cudnnBatchNormalizationBackwardEx(
    cudnnHandle_t handle, cudnnBatchNormMode_t, cudnnBatchNormOps_t, const void*, const void*,
    const void*, const void*, cudnnTensorDescriptor_t xForm, const void* x, cudnnTensorDescriptor_t,
    const void*, cudnnTensorDescriptor_t dyForm, const void* dy, cudnnTensorDescriptor_t, void*,
    cudnnTensorDescriptor_t dxForm, void* dx, cudnnTensorDescriptor_t channels, const void* weight,
    const void*, void* weightGradient, void* biasGradient, double, const void*, const void*,
    cudnnActivationDescriptor_t, void* workspace, size_t workspaceBytes, void* reserve,
    size_t reserveBytes) {
  return cudnnDeviceCall(__func__, [&] {
    checkOperands(handle, {{"x", xForm, x}, {"dy", dyForm, dy}, {"dx", dxForm, dx}});
    checkOperands(handle, {{"the weight", channels, weight},
                           {"the weight's gradient", channels, weightGradient},
                           {"the bias's gradient", channels, biasGradient}});
    requireOnDevice(workspace, workspaceBytes, "the workspace");
    requireOnDevice(reserve, reserveBytes, "the reserve");
  });
}

}  // extern "C"

}  // namespace nvfuser_bench::stand_in
