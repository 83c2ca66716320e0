#include "utils/profile/kineto.h"

#include <torch/csrc/autograd/profiler_kineto.h>

#include <map>

namespace nvfuser_bench {

namespace {

namespace profiler = torch::autograd::profiler;

// The keys are the values of libkineto::ActivityType, whose header some builds of LibTorch lack.
std::optional<Event::Kind> kindOf(const profiler::KinetoEvent& event) {
  using enum Event::Kind;
  static const std::map<int, Event::Kind> kKinds{
      {0, Operator},     // CPU_OP
      {1, Range},        // USER_ANNOTATION
      {3, Transfer},     // GPU_MEMCPY
      {4, Transfer},     // GPU_MEMSET
      {5, Kernel},       // CONCURRENT_KERNEL
      {7, RuntimeCall},  // CUDA_RUNTIME
      {8, RuntimeCall},  // CUDA_DRIVER
  };
  const auto found = kKinds.find(event.activityType());
  return found == kKinds.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace

std::vector<Event> recordEvents(const Call& work, bool onCuda) {
  const profiler::ProfilerConfig config(profiler::ProfilerState::KINETO);
  std::set activities{profiler::ActivityType::CPU};
  if (onCuda) {
    activities.insert(profiler::ActivityType::CUDA);
  }
  profiler::prepareProfiler(config, activities);
  profiler::enableProfiler(config, activities);
  try {
    work();
  } catch (...) {
    profiler::disableProfiler();
    throw;
  }
  const auto result = profiler::disableProfiler();
  std::vector<Event> events;
  for (const profiler::KinetoEvent& event : result->events()) {
    if (const std::optional<Event::Kind> kind = kindOf(event)) {
      const bool isLibTorchs = kind <= Event::Kind::Operator;
      events.push_back({*kind, event.name(), static_cast<int64_t>(event.startNs()),
                        static_cast<int64_t>(event.durationNs()), event.deviceResourceId(),
                        isLibTorchs ? event.correlationId() : event.linkedCorrelationId(),
                        isLibTorchs ? 0 : event.correlationId()});
    }
  }
  return events;
}

}  // namespace nvfuser_bench
