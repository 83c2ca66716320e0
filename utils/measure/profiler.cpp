#include "utils/measure/profiler.h"

#include <ATen/record_function.h>

#include <iostream>
#include <numeric>

#include "base/interrupt.h"
#include "base/text.h"
#include "utils/profile/chrome_trace.h"
#include "utils/profile/kineto.h"

namespace nvfuser_bench {

namespace {

constexpr int64_t kFewestCalls = 5;
constexpr int64_t kMostCalls = 100;

}  // namespace

Profiler::Profiler(const Options& options, Device& device, Ledger& ledger)
    : options_(options), device_(device), ledger_(ledger) {
  if (!options.profile.traceOut.empty()) {
    traceFile_.emplace("--trace_out", options.profile.traceOut, /*resumes=*/false, clock_);
  }
  if (options.profile.nvtx) {
    nvtx_.emplace();
  }
}

void Profiler::capture(const std::string& row, const Call& timedCalls) {
  if (!nvtx_) {
    return timedCalls();
  }
  device_.whileCapturing([&] {
    RECORD_USER_SCOPE(row);
    timedCalls();
  });
}

Call Profiler::asIteration(Call call) const {
  if (!nvtx_) {
    return call;
  }
  return [call = std::move(call)] {
    RECORD_USER_SCOPE(kIteration);
    call();
  };
}

int64_t Profiler::callCount() const {
  const int64_t asked = options_.training.steps.value_or(options_.sampleCount.value_or(0));
  return std::clamp(asked, kFewestCalls, kMostCalls);
}

void Profiler::profile(const std::string& row, const std::vector<Call>& calls, bool coldCache,
                       std::optional<int64_t> liveBytesBefore) {
  RECORD_USER_SCOPE("harness::profile");
  if (caughtSignal() == 0) {
    errorHandler_.run({row + "/profile"},
                      [&] { recordCalls(row, calls, coldCache, liveBytesBefore); });
  }
}

void Profiler::recordCalls(const std::string& row, const std::vector<Call>& calls, bool coldCache,
                           std::optional<int64_t> liveBytesBefore) {
  Profile result;
  const auto makeCalls = [&] {
    RECORD_USER_SCOPE(row);
    for (const Call& call : calls) {
      if (caughtSignal() != 0) {
        break;  // The trace keeps what there is.
      }
      const Call iteration = [&] {
        RECORD_USER_SCOPE(kIteration);
        call();
      };
      const int64_t heldBytes = liveBytesBefore ? device_.liveBytes() - *liveBytesBefore : 0;
      // These calls are not gated: the profiler may wait for the GPU, which would block behind the
      // gate kernel.
      result.memory.push_back(device_.memoryUse(
          [&] { result.seconds.push_back(device_.time(iteration, {coldCache}).seconds); }));
      *result.memory.back().allocated += heldBytes;
    }
  };
  std::vector<Event> events = recordEvents(makeCalls, device_.isCuda());
  if (options_.profile.operators && result.seconds.size() == calls.size()) {
    const auto times = selfTimes(events, device_.isCuda());
    for (const auto& entry : times) {
      seenOperators_.insert(entry.first);
    }
    result.operators = chooseOperators(
        times, std::reduce(result.seconds.begin(), result.seconds.end()), options_.profile);
    ledger_.recordProfile(row, std::move(result));
    profiledRows_.push_back(row);
  }
  if (traceFile_) {
    std::ranges::move(events, std::back_inserter(trace_));
  }
}

void Profiler::printProfiles(std::ostream& out) const {
  for (const std::string& row : profiledRows_) {
    if (!ledger_.isDropped(row)) {
      printProfile(row, *ledger_.profile(row), out);
    }
  }
}

void Profiler::finish() {
  for (const std::string& target : options_.profile.targets) {
    if (!profiledRows_.empty() && !seenOperators_.contains(target)) {
      const auto near = nearMatches(target, {seenOperators_.begin(), seenOperators_.end()});
      std::cerr << "nvfuser_bench: warning: --target_operators: '" << target << "' never ran"
                << (near.empty() ? ", nor anything like it" : "; near it are " + join(near, ", "))
                << '\n';
    }
  }
  if (traceFile_ && !trace_.empty()) {
    traceFile_->save(chromeTrace(trace_), /*isWhole=*/true);
  }
}

}  // namespace nvfuser_bench
