#pragma once

#include "utils/cases/limits.h"
#include "utils/measure/case_check.h"
#include "utils/measure/case_timer.h"
#include "utils/measure/profiler.h"
#include "utils/measure/roofline.h"
#include "utils/measure/row_error_handler.h"
#include "utils/measure/visit.h"
#include "utils/operation/binding.h"
#include "utils/operation/input_pool.h"
#include "utils/operation/peer_variant.h"

namespace nvfuser_bench {

// The objects that all cases of a run share.
struct RunResources {
  Device& device;
  const Options& options;
  const Limits& limits;
  Ledger& ledger;
  Profiler& profiler;
  InputPool inputPool;
  Roofline roofline;
  RowErrorHandler errorHandler{device, ledger};
};

// The results of a case's check and roofline. They outlive its CaseRun, so that they are computed
// once even if random interleaving returns to the case many times.
struct CasePreparation {
  bool complete = false;
  std::map<std::string, Verdict> verdicts;
  Protocol protocol;
  std::optional<double> arithmeticSeconds;
  std::map<std::string, int64_t> sampleCounts;  // Those of the first repetition, by row.
};

// One case with its inputs in memory. The constructor checks and warms up its rows, and records in
// the ledger those that are wrong or too slow.
class CaseRun {
 public:
  CaseRun(const Case& selected, RunResources& resources, CasePreparation& preparation);

  // Times the rows together, checks them again, and records in the ledger those that are still
  // right. Call it only once.
  void measure(const Visit& visit);

 private:
  struct WarmCall {
    int64_t peakBytes;
    double seconds;
  };

  Binding bind(const Row& row, const Tensors& inputs, Purpose purpose = Purpose::Timing);
  Call timedCall(const Row& row);
  void forLiveRows(const std::function<void(const Row&)>& work);
  bool hasLiveRows() const;

  void leaveOutIfSlow(const Row& slow, double secondsPerCall);
  void probeCallTime();
  CaseCheck checks();
  void warmUp();
  std::vector<std::vector<TimedRow>> timeRepetitions(int count);
  void checkAfterTiming();
  void describe(const Row& row, Measurement& result) const;

  const Case& case_;
  RunResources& resources_;
  CasePreparation& preparation_;
  std::optional<FusedVariant> fused_;
  std::map<std::pair<std::string, const Operation*>, PeerVariant> peers_;
  Tensors inputs_;
  std::map<std::string, Binding> bindings_;
  std::map<std::string, WarmCall> warmCalls_;
};

}  // namespace nvfuser_bench
