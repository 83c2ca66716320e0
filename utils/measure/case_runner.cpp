#include "utils/measure/case_runner.h"

#include "base/algorithms.h"
#include "fusions/compiler/executor/torch_types.h"
#include "utils/measure/case_run.h"

namespace nvfuser_bench {

class CaseRunner::State {
 public:
  RunResources resources;
  std::map<const Case*, CasePreparation> preparations{};
  RepetitionRequests requests{};
};

CaseRunner::CaseRunner(Device& device, const Options& options, const Limits& limits, Ledger& ledger,
                       Profiler& profiler)
    : state_(new State{{device, options, limits, ledger, profiler,
                        InputPool(compiler::deviceOf(device.backend())), Roofline(device)}}) {}

CaseRunner::~CaseRunner() = default;

void CaseRunner::measure(const Case& selected, const Row& row) {
  RunResources& resources = state_->resources;
  const Visit visit = state_->requests.next(row.name, resources.ledger, resources.options);
  if (visit.repetitions > 0) {
    resources.errorHandler.run(mapped(selected.rows, std::mem_fn(&Row::name)), [&] {
      resources.device.releaseCachedMemory();
      CaseRun(selected, resources, state_->preparations[&selected]).measure(visit);
    });
  }
}

}  // namespace nvfuser_bench
