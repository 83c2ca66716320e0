// Streams and events. Nothing runs, so only the order of the work is kept.
#include "tests/cuda_stand_in/streams.h"

#include <cuda.h>
#include <cuda_runtime_api.h>

#include "tests/cuda_stand_in/handles.h"
#include "tests/cuda_stand_in/ordering.h"

namespace nvfuser_bench::stand_in {

namespace {

// Exactly one second between any two events, which nobody can take for a kernel's time.
constexpr float kMillisecondsBetweenEvents = 1000;

struct Stream {};

struct Event {
  bool hasTiming = true;
  bool isRecorded = false;
  uint64_t waitsBeforeRecord = 0;
  Moment moment{};
};

using Streams = Handles<cudaStream_t, Stream>;
using Events = Handles<cudaEvent_t, Event>;

}  // namespace

void requireStream(cudaStream_t stream) {
  if (stream != nullptr && stream != cudaStreamLegacy && stream != cudaStreamPerThread) {
    Streams::at(stream);
  }
}

extern "C" {

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return runtimeCall(__func__, [&] {
    *least = 0;
    *greatest = -5;
  });
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned /*flags*/,
                                         int /*priority*/) {
  return runtimeCall(__func__, [&] { *stream = Streams::create(); });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return runtimeCall(__func__, [&] { Streams::destroy(stream); });
}

cudaError_t cudaDeviceSynchronize() {
  return runtimeCall(__func__, [] {
    waitForDevice();
    makeAllStreamsWait(endOfAllWork());
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return runtimeCall(__func__, [&] {
    requireStream(stream);
    waitForDevice();
    makeAllStreamsWait(queueMark(stream));
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return runtimeCall(__func__, [&] {
    requireStream(stream);
    *status = cudaStreamCaptureStatusNone;
  });
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* /*mode*/) {
  return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  return runtimeCall(__func__, [&] {
    requireStream(stream);
    makeStreamWait(stream, Events::at(event).moment);
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return runtimeCall(
      __func__, [&] { *event = Events::create({.hasTiming = !(flags & cudaEventDisableTiming)}); });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, 0); }

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return runtimeCall(__func__, [&] { Events::destroy(event); });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return runtimeCall(__func__, [&] {
    requireStream(stream);
    Events::at(event).isRecorded = true;
    Events::at(event).waitsBeforeRecord = waitCount();
    Events::at(event).moment = queueMark(stream);
  });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned /*flags*/) {
  return cudaEventRecord(event, stream);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return runtimeCall(__func__, [&] {
    makeAllStreamsWait(Events::at(event).moment);
    waitForDevice();
  });
}

cudaError_t cudaEventQuery(cudaEvent_t event) { return cudaEventSynchronize(event); }

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t stop) {
  return runtimeCall(__func__, [&] {
    for (const Event& event : {Events::at(start), Events::at(stop)}) {
      require(event.isRecorded, cudaErrorInvalidResourceHandle, "an event was never recorded");
      require(event.hasTiming, cudaErrorInvalidResourceHandle, "an event has timing turned off");
      require(event.waitsBeforeRecord < waitCount(), cudaErrorNotReady,
              "nothing has waited for the device since an event was recorded");
    }
    requireAllWorkBetween(Events::at(start).moment, Events::at(stop).moment);
    *milliseconds = kMillisecondsBetweenEvents;
  });
}

CUresult cuCtxRecordEvent(CUcontext /*context*/, CUevent event) {
  return static_cast<CUresult>(
      driverCall(__func__, [&] { Events::at(event).moment = endOfAllWork(); }));
}

CUresult cuCtxWaitEvent(CUcontext /*context*/, CUevent event) {
  return static_cast<CUresult>(
      driverCall(__func__, [&] { makeAllStreamsWait(Events::at(event).moment); }));
}

}  // extern "C"

}  // namespace nvfuser_bench::stand_in
