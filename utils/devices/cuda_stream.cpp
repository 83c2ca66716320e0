#include "utils/devices/cuda_stream.h"

#include <ATen/record_function.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAStream.h>

#include <array>
#include <atomic>

#include "utils/devices/kernel_sources.h"

namespace nvfuser_bench {

namespace {

cudaStream_t stream() { return c10::cuda::getCurrentCUDAStream().stream(); }

}  // namespace

CudaTimingStream::Event CudaTimingStream::makeEvent(unsigned flags) {
  cudaEvent_t event = nullptr;
  C10_CUDA_CHECK(cudaEventCreateWithFlags(&event, flags));
  return {event, cudaEventDestroy};
}

CudaTimingStream::MappedFlags CudaTimingStream::makeFlags() {
  void* memory = nullptr;
  C10_CUDA_CHECK(cudaHostAlloc(&memory, sizeof(GateFlags), cudaHostAllocMapped));
  return {new (memory) GateFlags{}, cudaFreeHost};
}

CudaTimingStream::CudaTimingStream(compiler::CudaBackend& backend, const cudaDeviceProp& properties)
    : flush_(backend.function(kGpuHarness->text, "flushCache")),
      gate_(backend.function(kGpuHarness->text, "gate")),
      flushBlocks_(int64_t{8} * properties.multiProcessorCount),
      flushBytes_(size_t{2} * properties.l2CacheSize),
      flushBuffer_(c10::cuda::CUDACachingAllocator::get()->allocate(flushBytes_)) {
  void* mapped = nullptr;
  C10_CUDA_CHECK(cudaHostGetDevicePointer(&mapped, flags_.get(), 0));
  flagsOnDevice_ = static_cast<GateFlags*>(mapped);
  C10_CUDA_CHECK(cudaMemsetAsync(flushBuffer_.get(), 0, flushBytes_, stream()));
}

void CudaTimingStream::flushCache() {
  RECORD_USER_SCOPE("harness::flush");
  void* buffer = flushBuffer_.get();
  unsigned long long packets = flushBytes_ / 16;
  std::array<void*, 2> parameters{&buffer, &packets};
  flush_.launch(flushBlocks_, {.threads = 256}, parameters.data());
}

void CudaTimingStream::closeGate(double timeoutSeconds) {
  RECORD_USER_SCOPE("harness::gate");
  flags_->open = 0;
  flags_->timedOut = 0;
  std::atomic_thread_fence(std::memory_order_seq_cst);
  volatile int* open = &flagsOnDevice_->open;
  volatile int* timedOut = &flagsOnDevice_->timedOut;
  auto nanoseconds = static_cast<unsigned long long>(timeoutSeconds * 1e9);
  std::array<void*, 3> parameters{&open, &timedOut, &nanoseconds};
  gate_.launch(1, {.threads = 1}, parameters.data());
}

void CudaTimingStream::recordStart() {
  C10_CUDA_CHECK(cudaEventRecord(start_.get(), stream()));
  if (coversAllStreams_ && compiler::hasContextEvents()) {
    compiler::makeAllStreamsWait(start_.get());
  }
}

// An older driver can only make the host wait. The gate then times out, so the case runs ungated.
void CudaTimingStream::recordStop() {
  if (coversAllStreams_ && compiler::hasContextEvents()) {
    compiler::recordAllStreams(allWork_.get());
    C10_CUDA_CHECK(cudaStreamWaitEvent(stream(), allWork_.get(), 0));
  } else if (coversAllStreams_) {
    synchronise();
  }
  C10_CUDA_CHECK(cudaEventRecord(stop_.get(), stream()));
}

void CudaTimingStream::openGate() {
  std::atomic_thread_fence(std::memory_order_seq_cst);
  flags_->open = 1;
}

// The whole device, so that no work on another stream runs into the next sample.
void CudaTimingStream::synchronise() { C10_CUDA_CHECK(cudaDeviceSynchronize()); }

bool CudaTimingStream::gateTimedOut() { return flags_->timedOut != 0; }

double CudaTimingStream::secondsBetweenEvents() {
  float milliseconds = 0;
  C10_CUDA_CHECK(cudaEventElapsedTime(&milliseconds, start_.get(), stop_.get()));
  return milliseconds / 1e3;
}

}  // namespace nvfuser_bench
