#include "tests/cuda_stand_in/ordering.h"

#include <algorithm>
#include <deque>

#include "tests/cuda_stand_in/calls.h"

namespace nvfuser_bench::stand_in {

namespace {

// No timed call queues more than this.
constexpr size_t kRememberedWork = 4096;

struct Queues {
  uint64_t items = 0;  // of all streams, which are numbered in the order of the host's calls
  Moment awaitedByAll;
  std::map<cudaStream_t, Moment> ends;
  std::deque<Moment> work;
};

void advanceTo(Moment& moment, const Moment& other) {
  for (const auto& [stream, item] : other) {
    moment[stream] = std::max(moment[stream], item);
  }
}

bool isAtOrAfter(const Moment& moment, const Moment& other) {
  Moment later = moment;
  advanceTo(later, other);
  return later == moment;
}

uint64_t lastItemOf(const Moment& moment) {
  uint64_t last = 0;
  for (const auto& [stream, item] : moment) {
    last = std::max(last, item);
  }
  return last;
}

}  // namespace

Moment queueMark(cudaStream_t stream) {
  auto& queues = lasting<Queues>();
  Moment& end = queues.ends[stream];
  advanceTo(end, queues.awaitedByAll);
  end[stream] = ++queues.items;
  return end;
}

void queueWork(cudaStream_t stream) {
  std::deque<Moment>& work = lasting<Queues>().work;
  work.push_back(queueMark(stream));
  if (work.size() > kRememberedWork) {
    work.pop_front();
  }
}

Moment endOfAllWork() {
  Moment end;
  for (const auto& [stream, moment] : lasting<Queues>().ends) {
    advanceTo(end, moment);
  }
  return end;
}

void makeStreamWait(cudaStream_t stream, const Moment& moment) {
  advanceTo(lasting<Queues>().ends[stream], moment);
}

void makeAllStreamsWait(const Moment& moment) { advanceTo(lasting<Queues>().awaitedByAll, moment); }

void requireAllWorkBetween(const Moment& start, const Moment& stop) {
  const std::deque<Moment>& all = lasting<Queues>().work;
  for (auto work = all.rbegin(); work != all.rend() && lastItemOf(*work) > lastItemOf(start);
       ++work) {
    if (lastItemOf(*work) < lastItemOf(stop)) {
      require(isAtOrAfter(*work, start), cudaErrorInvalidValue,
              "work on another stream could start before the first event");
      require(isAtOrAfter(stop, *work), cudaErrorInvalidValue,
              "work on another stream could end after the second event");
    }
  }
}

}  // namespace nvfuser_bench::stand_in
