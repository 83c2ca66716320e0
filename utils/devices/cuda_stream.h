#pragma once

#include <c10/core/Allocator.h>
#include <cuda_runtime_api.h>

#include "fusions/compiler/executor/cuda_backend.h"
#include "utils/timing/event_timer.h"

namespace nvfuser_bench {

// Carries out the timing sequence on LibTorch's current stream.
class CudaTimingStream final : public TimingStream {
 public:
  CudaTimingStream(compiler::CudaBackend& backend, const cudaDeviceProp& properties);

  // With this, no stream's work starts before the first event, or ends after the second.
  void coverAllStreams(bool covers) { coversAllStreams_ = covers; }

  void flushCache() override;
  void closeGate(double timeoutSeconds) override;
  void recordStart() override;
  void recordStop() override;
  void openGate() override;
  void synchronise() override;
  bool gateTimedOut() override;
  double secondsBetweenEvents() override;

 private:
  struct GateFlags {
    volatile int open;
    volatile int timedOut;
  };
  using Event = std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)>;
  using MappedFlags = std::unique_ptr<GateFlags, decltype(&cudaFreeHost)>;

  static Event makeEvent(unsigned flags = cudaEventDefault);
  static MappedFlags makeFlags();

  const compiler::CudaFunction& flush_;
  const compiler::CudaFunction& gate_;
  int64_t flushBlocks_;
  size_t flushBytes_;
  c10::DataPtr flushBuffer_;
  Event start_ = makeEvent();
  Event stop_ = makeEvent();
  Event allWork_ = makeEvent(cudaEventDisableTiming);
  bool coversAllStreams_ = false;
  MappedFlags flags_ = makeFlags();
  GateFlags* flagsOnDevice_ = nullptr;
};

}  // namespace nvfuser_bench
