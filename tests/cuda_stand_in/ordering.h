// Which queued work is certain to run before which. Streams run in any order, unless events or the
// host's waits tie them together.
#pragma once

#include <driver_types.h>

#include <cstdint>
#include <map>

namespace nvfuser_bench::stand_in {

// A point in the queued work: for each stream, the number of the last item that is over by then.
using Moment = std::map<cudaStream_t, uint64_t>;

// Queues a kernel, a copy or a fill.
void queueWork(cudaStream_t stream);
// Queues an event, and returns the moment of its end.
Moment queueMark(cudaStream_t stream);
// The moment at which all that is queued so far is over.
Moment endOfAllWork();

void makeStreamWait(cudaStream_t stream, const Moment& moment);
void makeAllStreamsWait(const Moment& moment);

// Refuses two events if work that the host queued between them could run outside them.
void requireAllWorkBetween(const Moment& start, const Moment& stop);

}  // namespace nvfuser_bench::stand_in
