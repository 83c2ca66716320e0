#include "utils/profile/kineto.h"

#include <kineto/ActivityType.h>
#include <torch/csrc/autograd/profiler_kineto.h>

namespace nvfuser_bench {

namespace {

namespace profiler = torch::autograd::profiler;

std::optional<Event::Kind> kindOf(const profiler::KinetoEvent& event) {
  using enum libkineto::ActivityType;
  switch (static_cast<libkineto::ActivityType>(event.activityType())) {
    case USER_ANNOTATION:
      return Event::Kind::Range;
    case CPU_OP:
      return Event::Kind::Operator;
    case CUDA_RUNTIME:
    case CUDA_DRIVER:
      return Event::Kind::RuntimeCall;
    case CONCURRENT_KERNEL:
      return Event::Kind::Kernel;
    case GPU_MEMCPY:
    case GPU_MEMSET:
      return Event::Kind::Transfer;
    default:
      return std::nullopt;
  }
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
