#include "utils/profile/chrome_trace.h"

#include <algorithm>
#include <array>
#include <sstream>

#include "base/json.h"

namespace nvfuser_bench {

namespace {

constexpr int kHost = 1;
constexpr int kGpu = 0;

std::string processName(int process, const char* name) {
  return jsonLine(
      {{"ph", "M"}, {"name", "process_name"}, {"pid", process}, {"args", {{"name", name}}}});
}

double microseconds(int64_t nanoseconds) { return static_cast<double>(nanoseconds) / 1e3; }

}  // namespace

std::string chromeTrace(const std::vector<Event>& events) {
  static constexpr std::array kCategories{"user_annotation", "cpu_op", "cuda_runtime", "kernel",
                                          "gpu_memcpy"};
  // Times count from the first event, since a double cannot hold the nanoseconds since 1970.
  const int64_t origin = events.empty() ? 0 : std::ranges::min(events, {}, &Event::startNs).startNs;
  std::ostringstream text;
  text << "{\"traceEvents\": [\n" << processName(kHost, "Host");
  if (std::ranges::any_of(events, &Event::isOnDevice)) {
    text << ",\n" << processName(kGpu, "GPU");
  }
  for (const Event& event : events) {
    Json entry{{"ph", "X"},
               {"cat", kCategories.at(static_cast<size_t>(event.kind))},
               {"name", event.name},
               {"pid", event.isOnDevice() ? kGpu : kHost},
               {"tid", event.thread},
               {"ts", microseconds(event.startNs - origin)},
               {"dur", microseconds(event.durationNs)}};
    if (event.launch != 0) {
      entry["args"]["correlation"] = event.launch;
    }
    text << ",\n" << jsonLine(entry);
  }
  text << "\n]}\n";
  return text.str();
}

}  // namespace nvfuser_bench
