#include "utils/measure/case_runner.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/record_function.h>
#include <torch/version.h>

#include "base/text.h"
#include "fusions/compiler/executor/torch_types.h"
#include "utils/measure/case_run.h"

namespace nvfuser_bench {

class Runner::State {
 public:
  Bench bench;
  std::map<const Case*, Findings> findings{};
  std::optional<CaseRun> current{};
};

Runner::Runner(Device& device, const Options& options, const Limits& limits, Ledger& ledger,
               Profiler& profiler)
    : state_(new State{{device, options, limits, ledger, profiler,
                        InputPool(compiler::deviceOf(device.backend())), Roofline(device)}}) {}

Runner::~Runner() = default;

void Runner::measure(const Case& selected, const Row& row) {
  Ledger& ledger = state_->bench.ledger;
  Attempts& attempts = state_->bench.attempts;
  std::optional<CaseRun>& current = state_->current;
  if (!ledger.isDropped(row.name) && (!current || &current->selected() != &selected)) {
    attempts.run(mapped(selected.rows, [](const Row& each) { return each.name; }), [&] {
      RECORD_USER_SCOPE("harness::prepare");
      current.reset();
      state_->bench.device.releaseCachedMemory();
      current.emplace(selected, state_->bench, state_->findings[&selected]);
    });
  }
  if (!ledger.isDropped(row.name)) {
    attempts.run({row.name}, [&] {
      ledger.record(row.name, current->measure(row));
      current->profileIfDue(row);
    });
  }
}

Context configureLibTorch(const Options& options) {
  // Also where it is the default: only this call gives MKL and OpenMP the same count.
  at::set_num_threads(options.threads.value_or(at::get_num_threads()));
  at::globalContext().setBenchmarkCuDNN(true);
  at::globalContext().setAllowTF32CuBLAS(false);
  at::globalContext().setAllowTF32CuDNN(false);
  return {{"libtorch_version", TORCH_VERSION},
          {"threads", concat(at::get_num_threads())},
          {"tf32", "false"}};
}

}  // namespace nvfuser_bench
