// cuDNN's graph interface, which LibTorch uses for attention and convolution. Every graph is
// accepted, and has one engine that needs no workspace.
#include "tests/cuda_stand_in/cudnn_call.h"
#include "tests/cuda_stand_in/handles.h"

namespace nvfuser_bench::stand_in {

namespace {

struct Descriptor {
  bool isFinal = false;
};

using Descriptors = Handles<cudnnBackendDescriptor_t, Descriptor>;

}  // namespace

extern "C" {

cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t,
                                           cudnnBackendDescriptor_t* descriptor) {
  return cudnnHostCall(__func__, [&] { *descriptor = Descriptors::create(); });
}

cudnnStatus_t cudnnBackendDestroyDescriptor(cudnnBackendDescriptor_t descriptor) {
  return cudnnHostCall(__func__, [&] { Descriptors::destroy(descriptor); });
}

cudnnStatus_t cudnnBackendSetAttribute(cudnnBackendDescriptor_t descriptor,
                                       cudnnBackendAttributeName_t, cudnnBackendAttributeType_t,
                                       int64_t, const void*) {
  return cudnnHostCall(__func__, [&] { Descriptors::at(descriptor); });
}

cudnnStatus_t cudnnBackendFinalize(cudnnBackendDescriptor_t descriptor) {
  return cudnnHostCall(__func__, [&] { Descriptors::at(descriptor).isFinal = true; });
}

// Lists of descriptors have one element, which the caller has created. Other lists are empty.
cudnnStatus_t cudnnBackendGetAttribute(cudnnBackendDescriptor_t descriptor,
                                       cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t type, int64_t room,
                                       int64_t* count, void* values) {
  return cudnnHostCall(__func__, [&] {
    Descriptors::at(descriptor);
    const bool isKnobs =
        name == CUDNN_ATTR_ENGINE_KNOB_INFO || name == CUDNN_ATTR_ENGINECFG_KNOB_CHOICES;
    if (count != nullptr) {
      *count = type == CUDNN_TYPE_INT64 || (type == CUDNN_TYPE_BACKEND_DESCRIPTOR && !isKnobs);
    }
    if (type == CUDNN_TYPE_INT32 && room > 0) {
      *static_cast<int32_t*>(values) = 0;
    }
    if (type == CUDNN_TYPE_INT64 && room > 0) {
      *static_cast<int64_t*>(values) = name == CUDNN_ATTR_OPERATIONGRAPH_ENGINE_GLOBAL_COUNT;
    }
  });
}

cudnnStatus_t cudnnBackendExecute(cudnnHandle_t, cudnnBackendDescriptor_t plan,
                                  cudnnBackendDescriptor_t variantPack) {
  return cudnnDeviceCall(__func__, [&] {
    require(Descriptors::at(plan).isFinal && Descriptors::at(variantPack).isFinal,
            cudaErrorInvalidValue, "a descriptor was not finalised");
  });
}

}  // extern "C"

}  // namespace nvfuser_bench::stand_in
