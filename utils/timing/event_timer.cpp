#include "utils/timing/event_timer.h"

#include "base/errors.h"

namespace nvfuser_bench {

namespace {

// A gate can also time out because the host thread lost its core.
constexpr int kAttempts = 3;

}  // namespace

Sample EventTimer::attempt(const Call& call, const Protocol& protocol) {
  if (protocol.coldCache) {
    stream_.flushCache();
  }
  if (protocol.gated) {
    stream_.closeGate(kGateTimeoutSeconds);
  } else {
    stream_.synchronise();  // or a long flush would act as a gate for part of the call
  }
  Sample sample;
  try {
    stream_.recordStart();
    const double start = clock_.now();
    call();
    sample.hostSeconds = clock_.now() - start;
    stream_.recordStop();
  } catch (...) {
    stream_.openGate();
    stream_.synchronise();
    throw;
  }
  stream_.openGate();
  stream_.synchronise();
  sample.seconds = stream_.secondsBetweenEvents();
  return sample;
}

bool EventTimer::canGate(const Call& call) {
  attempt(call, {.coldCache = false, .gated = false});
  for (int tries = 0; tries < kAttempts - 1; ++tries) {
    attempt(call, {.coldCache = false, .gated = true});
    if (!stream_.gateTimedOut()) {
      return true;
    }
  }
  return false;
}

Sample EventTimer::time(const Call& call, const Protocol& protocol) {
  for (int tries = 0; tries < kAttempts; ++tries) {
    const Sample sample = attempt(call, protocol);
    if (!protocol.gated || !stream_.gateTimedOut()) {
      return sample;
    }
  }
  refuse("the gate timed out ", kAttempts,
         " times in a row: the call now waits for the GPU, "
         "although it did not when warming up");
}

}  // namespace nvfuser_bench
