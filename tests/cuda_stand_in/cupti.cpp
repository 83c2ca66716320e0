// As much of CUPTI as LibTorch's profiler needs to learn which operator launched which kernel.
#include "tests/cuda_stand_in/cupti.h"

#include <cupti.h>
#include <pthread.h>
#include <unistd.h>

#include <chrono>
#include <cstring>
#include <map>
#include <set>
#include <vector>

#include "tests/cuda_stand_in/calls.h"

namespace nvfuser_bench::stand_in {

namespace {

// Kernels take no time, but a profile leaves out what took none. This is in the clock's own unit.
constexpr uint64_t kKernelTicks = 10;

// Every record takes this much of a buffer, so that the next is easy to find.
constexpr size_t kRecordBytes = 512;

uint64_t nanosecondsSince1970() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

struct Tracer {
  std::set<CUpti_ActivityKind> enabled;
  CUpti_BuffersCallbackRequestFunc requestBuffer = nullptr;
  CUpti_BuffersCallbackCompleteFunc returnBuffer = nullptr;
  CUpti_TimestampCallbackFunc now = nanosecondsSince1970;
  uint8_t* buffer = nullptr;
  size_t bufferBytes = 0;
  size_t usedBytes = 0;
  std::set<std::string> names;  // which records point to
  uint32_t launches = 0;

  template <class Activity>
  void add(CUpti_ActivityKind kind, Activity activity) {
    static_assert(sizeof(activity) <= kRecordBytes);
    if (!enabled.contains(kind)) {
      return;
    }
    if (usedBytes + kRecordBytes > bufferBytes) {
      flush();
      size_t maxRecords = 0;
      requestBuffer(&buffer, &bufferBytes, &maxRecords);
      require(bufferBytes >= kRecordBytes, cudaErrorInvalidValue, "the profiler gave no buffer");
    }
    activity.kind = kind;
    std::memset(buffer + usedBytes, 0, kRecordBytes);
    std::memcpy(buffer + usedBytes, &activity, sizeof(activity));
    usedBytes += kRecordBytes;
  }

  void flush() {
    if (usedBytes > 0) {
      returnBuffer(nullptr, 0, buffer, bufferBytes, usedBytes);
    }
    bufferBytes = usedBytes = 0;
  }
};

// The operators and ranges that the profiler has opened on this thread.
thread_local std::map<CUpti_ExternalCorrelationKind, std::vector<uint64_t>> openIds;

CUptiResult withTracer(const char* function, const std::function<void(Tracer&)>& body) {
  const cudaError_t code = answer(function, [&] { body(lasting<Tracer>()); });
  return code == cudaSuccess ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

}  // namespace

void traceLaunch(Api api, const std::string& kernel) {
  Tracer& tracer = lasting<Tracer>();
  if (!tracer.enabled.contains(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)) {
    return;
  }
  const uint32_t launch = ++tracer.launches;
  for (const auto& [kind, ids] : openIds) {
    if (!ids.empty()) {
      CUpti_ActivityExternalCorrelation link{};
      link.externalKind = kind;
      link.externalId = ids.back();
      link.correlationId = launch;
      tracer.add(CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION, link);
    }
  }

  const bool byDriver = api == Api::Driver;
  CUpti_ActivityAPI call{};
  call.cbid = byDriver ? uint32_t{CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx}
                       : uint32_t{CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000};
  call.start = call.end = tracer.now();
  call.processId = getpid();
  call.threadId = static_cast<uint32_t>(pthread_self());
  call.correlationId = launch;
  tracer.add(byDriver ? CUPTI_ACTIVITY_KIND_DRIVER : CUPTI_ACTIVITY_KIND_RUNTIME, call);

  CUpti_ActivityKernel9 work{};
  work.name = tracer.names.insert(kernel).first->c_str();
  work.start = call.end;
  work.end = work.start + kKernelTicks;
  work.gridX = work.gridY = work.gridZ = work.blockX = work.blockY = work.blockZ = 1;
  work.correlationId = launch;
  tracer.add(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, work);
}

extern "C" {

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  return withTracer(__func__, [&](Tracer& tracer) {
    tracer.requestBuffer = request;
    tracer.returnBuffer = complete;
  });
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc now) {
  return withTracer(__func__, [&](Tracer& tracer) { tracer.now = now; });
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  return withTracer(__func__, [&](Tracer& tracer) {
    require(tracer.requestBuffer != nullptr, cudaErrorInvalidValue, "no callbacks are registered");
    tracer.enabled.insert(kind);
  });
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  return withTracer(__func__, [&](Tracer& tracer) { tracer.enabled.erase(kind); });
}

CUptiResult cuptiActivityFlushAll(uint32_t /*flags*/) {
  return withTracer(__func__, &Tracer::flush);
}

CUptiResult cuptiActivityGetNextRecord(uint8_t* buffer, size_t bytes, CUpti_Activity** record) {
  uint8_t* next = *record == nullptr ? buffer : reinterpret_cast<uint8_t*>(*record) + kRecordBytes;
  if (next >= buffer + bytes) {
    return CUPTI_ERROR_MAX_LIMIT_REACHED;
  }
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext, uint32_t, size_t* dropped) {
  *dropped = 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityPushExternalCorrelationId(CUpti_ExternalCorrelationKind kind,
                                                   uint64_t id) {
  openIds[kind].push_back(id);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityPopExternalCorrelationId(CUpti_ExternalCorrelationKind kind, uint64_t*) {
  if (openIds[kind].empty()) {
    return CUPTI_ERROR_QUEUE_EMPTY;
  }
  openIds[kind].pop_back();
  return CUPTI_SUCCESS;
}

// These only tune what is recorded.
CUptiResult cuptiSubscribe(CUpti_SubscriberHandle*, CUpti_CallbackFunc, void*) {
  return CUPTI_SUCCESS;
}
CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle) { return CUPTI_SUCCESS; }
CUptiResult cuptiEnableCallback(uint32_t, CUpti_SubscriberHandle, CUpti_CallbackDomain,
                                CUpti_CallbackId) {
  return CUPTI_SUCCESS;
}
CUptiResult cuptiEnableDomain(uint32_t, CUpti_SubscriberHandle, CUpti_CallbackDomain) {
  return CUPTI_SUCCESS;
}
CUptiResult cuptiActivityEnableDriverApi(CUpti_CallbackId, uint8_t) { return CUPTI_SUCCESS; }
CUptiResult cuptiActivityEnableRuntimeApi(CUpti_CallbackId, uint8_t) { return CUPTI_SUCCESS; }
CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute, size_t*, void*) {
  return CUPTI_SUCCESS;
}

}  // extern "C"

}  // namespace nvfuser_bench::stand_in
