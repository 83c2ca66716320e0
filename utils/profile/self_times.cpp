#include "utils/profile/self_times.h"

#include <algorithm>
#include <unordered_map>

namespace nvfuser_bench {

namespace {

using Kind = Event::Kind;

class Tally {
 public:
  explicit Tally(const std::vector<Event>& sorted) {
    for (const Event& event : sorted) {
      if (event.kind == Kind::Range && event.name == kIteration) {
        iterations_.push_back(&event);
      }
    }
  }

  // Adds the time to the iteration that was running at `when`. Time outside all iterations is
  // dropped.
  void add(const std::string& name, int64_t when, int64_t nanoseconds, int calls,
           bool addsUp = true) {
    const auto next = std::ranges::upper_bound(iterations_, when, {}, &Event::startNs);
    if (next != iterations_.begin() && when < next[-1]->endNs()) {
      SelfTime& time = times[name];
      time.seconds.resize(iterations_.size());
      time.seconds[next - 1 - iterations_.begin()] += 1e-9 * static_cast<double>(nanoseconds);
      time.calls += calls;
      time.addsUp = addsUp;
    }
  }

  std::map<std::string, SelfTime> times;

 private:
  std::vector<const Event*> iterations_;
};

void addHostTimes(const std::vector<Event>& sorted, Tally& tally) {
  std::map<int64_t, std::vector<const Event*>> open;  // Each thread's stack of open operators.
  for (const Event& event : sorted) {
    if (event.kind != Kind::Operator) {
      continue;
    }
    std::vector<const Event*>& stack = open[event.thread];
    while (!stack.empty() && stack.back()->endNs() <= event.startNs) {
      stack.pop_back();
    }
    if (!stack.empty()) {
      tally.add(stack.back()->name, event.startNs, -event.durationNs, 0);
    }
    tally.add(event.name, event.startNs, event.durationNs, 1);
    stack.push_back(&event);
  }
}

// A kernel that is launched to start early idles until the work before it on its stream has ended.
// That wait is the earlier work's time, and must not count twice.
void clipEarlyStarts(std::vector<Event>& sorted) {
  std::map<int64_t, int64_t> busyUntil;  // For each stream, the end of its work so far.
  for (Event& event : sorted) {
    if (event.isOnDevice()) {
      int64_t& end = busyUntil.try_emplace(event.thread, event.startNs).first->second;
      const int64_t start = std::max(event.startNs, end);
      end = std::max(end, event.endNs());
      event.startNs = start;
      event.durationNs = end - start;
    }
  }
}

// A kernel counts in the iteration that launched it, however late it ran.
void addDeviceTimes(const std::vector<Event>& sorted, Tally& tally) {
  // Each operator by id, and whether its call has been counted yet.
  std::unordered_map<uint64_t, std::pair<const Event*, bool>> operators;
  std::unordered_map<uint64_t, int64_t> launchTimes;
  for (const Event& event : sorted) {
    if (event.kind == Kind::Operator) {
      operators[event.owner] = {&event, false};
    } else if (event.kind == Kind::RuntimeCall) {
      launchTimes[event.launch] = event.startNs;
      tally.add(event.name, event.startNs, event.durationNs, 1, /*addsUp=*/false);
    }
  }
  for (const Event& event : sorted) {
    if (!event.isOnDevice()) {
      continue;
    }
    const auto owner = operators.find(event.owner);
    const bool isOwned = owner != operators.end();
    const int64_t when = launchTimes.contains(event.launch) ? launchTimes[event.launch]
                         : isOwned                          ? owner->second.first->startNs
                                                            : event.startNs;
    // A generated kernel has the same name as its operator, so the two share one entry.
    const bool hasOperator = isOwned && owner->second.first->name != event.name;
    tally.add(event.name, when, event.durationNs, 1, /*addsUp=*/!hasOperator);
    if (hasOperator) {
      auto& [caller, isCounted] = owner->second;
      tally.add(caller->name, when, event.durationNs, isCounted ? 0 : 1);
      isCounted = true;
    }
  }
}

}  // namespace

std::map<std::string, SelfTime> selfTimes(std::vector<Event> events, bool onCuda) {
  std::ranges::stable_sort(
      events, {}, [](const Event& each) { return std::pair(each.startNs, -each.durationNs); });
  clipEarlyStarts(events);
  Tally tally(events);
  onCuda ? addDeviceTimes(events, tally) : addHostTimes(events, tally);
  return std::move(tally.times);
}

}  // namespace nvfuser_bench
