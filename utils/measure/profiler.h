#pragma once

#include <set>

#include "utils/devices/device.h"
#include "utils/measure/row_error_handler.h"
#include "utils/profile/nvtx.h"
#include "utils/profile/profile.h"
#include "utils/results/ledger.h"
#include "utils/results/result_file.h"

namespace nvfuser_bench {

// Carries out the profiling flags: operator times, Chrome traces and NVTX ranges.
class Profiler {
 public:
  // Refuses a --trace_out that cannot be written.
  Profiler(const Options& options, Device& device, Ledger& ledger);

  // Runs a row's timed calls. With NVTX on, it marks them as the range that an external profiler,
  // such as Nsight Systems, should capture.
  void capture(const std::string& row, const Call& timedCalls);
  // Wraps one timed call in an "iteration" range if NVTX is on.
  Call asIteration(Call call) const;

  // Returns true if an external profiler watches. Each row's samples must then be in one block.
  bool needsBlocks() const { return nvtx_.has_value(); }

  // Returns true if the flags ask for profile().
  bool isWanted() const { return options_.profile.operators || traceFile_; }
  // Returns the number of calls to profile: the user's count of steps or samples, clamped to
  // between 5 and 100.
  int64_t callCount() const;
  // Makes `calls` under LibTorch's profiler, and records their profile in the ledger. If they fail,
  // the row keeps its time and <row>/profile is listed as failed. Their peak memory is counted from
  // `liveBytesBefore` if that is given, and otherwise from the start of each call.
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
