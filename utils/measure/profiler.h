#pragma once

#include <set>

#include "utils/devices/device.h"
#include "utils/measure/row_error_handler.h"
#include "utils/profile/nvtx.h"
#include "utils/profile/profile.h"
#include "utils/results/ledger.h"
#include "utils/results/result_file.h"

namespace nvfuser_bench {

// All that the profiling flags add to a run.
class Profiler {
 public:
  // Refuses a --trace_out that cannot be written.
  Profiler(const Options& options, Device& device, Ledger& ledger);

  // Runs a row's timed calls, as what an outside profiler captures.
  void capture(const std::string& row, const Call& timedCalls);
  // One of those calls. It gets a range only for such a profiler.
  Call asIteration(Call call) const;

  // True once the row has had its last repetition, if it is to be profiled.
  bool isDue(const std::string& row) const;
  // As many as the user has timed, within bounds.
  int64_t callCount() const;
  // Makes further calls, and enters their profile in the ledger, or a failure beside the row's
  // time. Their memory counts from
  // `liveBytesBefore`, or else from what is live as each begins.
  void profile(const std::string& row, const std::vector<Call>& calls, bool coldCache,
               std::optional<int64_t> liveBytesBefore = std::nullopt);

  void printProfiles(std::ostream& out) const;
  // Writes the trace, and warns of targets that never ran.
  void finish();

 private:
  void recordCalls(const std::string& row, const std::vector<Call>& calls, bool coldCache,
                   std::optional<int64_t> liveBytesBefore);

  const Options& options_;
  Device& device_;
  Ledger& ledger_;
  RowErrorHandler errorHandler_{device_, ledger_};
  Clock clock_;
  std::optional<ResultFile> traceFile_;
  std::optional<NvtxRanges> nvtx_;
  std::vector<Event> trace_;
  std::vector<std::string> profiledRows_;
  std::set<std::string> seenOperators_;
};

}  // namespace nvfuser_bench
