#include "utils/measure/case_runner.h"

#include <ATen/record_function.h>

#include "base/algorithms.h"
#include "fusions/compiler/executor/torch_types.h"
#include "utils/measure/case_run.h"

namespace nvfuser_bench {

class CaseRunner::State {
 public:
  RunResources resources;
  std::map<const Case*, CasePreparation> preparations{};
  std::optional<CaseRun> current{};
};

CaseRunner::CaseRunner(Device& device, const Options& options, const Limits& limits, Ledger& ledger,
                       Profiler& profiler)
    : state_(new State{{device, options, limits, ledger, profiler,
                        InputPool(compiler::deviceOf(device.backend())), Roofline(device)}}) {}

CaseRunner::~CaseRunner() = default;

void CaseRunner::measure(const Case& selected, const Row& row) {
  Ledger& ledger = state_->resources.ledger;
  RowErrorHandler& errorHandler = state_->resources.errorHandler;
  std::optional<CaseRun>& current = state_->current;
  if (!ledger.isDropped(row.name) && (!current || &current->selected() != &selected)) {
    errorHandler.run(mapped(selected.rows, [](const Row& each) { return each.name; }), [&] {
      RECORD_USER_SCOPE("harness::prepare");
      current.reset();
      state_->resources.device.releaseCachedMemory();
      current.emplace(selected, state_->resources, state_->preparations[&selected]);
    });
  }
  if (!ledger.isDropped(row.name)) {
    errorHandler.run({row.name}, [&] {
      ledger.record(row.name, current->measure(row));
      current->profileIfDue(row);
    });
  }
}

}  // namespace nvfuser_bench
