#include "utils/measure/case_check.h"

#include <ATen/Context.h>
#include <ATen/record_function.h>

#include <cmath>

#include "base/errors.h"
#include "utils/check/checker.h"
#include "utils/check/chunking.h"
#include "utils/measure/case_run.h"

namespace nvfuser_bench {

void allowCudnn(bool allowed) {
  at::globalContext().setUserEnabledCuDNN(allowed);
  at::globalContext().setSDPUseCuDNN(allowed);
}

CaseCheck::CaseCheck(const Case& selected, RunResources& resources, Tensors& inputs,
                     std::map<std::string, Verdict>& verdicts, Bind bind)
    : case_(selected),
      resources_(resources),
      inputs_(inputs),
      verdicts_(verdicts),
      bind_(std::move(bind)) {}

void CaseCheck::beforeTiming() {
  check(/*withoutDropout=*/false);
  if (case_.withoutDropout) {
    check(/*withoutDropout=*/true);
  }
}

void CaseCheck::afterTiming() {}

// Checks rows against the reference. With `withoutDropout` it takes those that hide their dropout
// mask, in their form without dropout. Otherwise it takes all the others.
void CaseCheck::check(bool withoutDropout) {
  RECORD_USER_SCOPE("harness::check");
  const Operation& operation = withoutDropout ? *case_.withoutDropout : *case_.operation;
  const Checker checker(operation, inputs_);
  std::vector<const Row*> rows;
  std::vector<Tensors> results;
  const auto run = [&](const Row& row) {
    if (static_cast<bool>(row.withoutDropout) != withoutDropout) {
      return;
    }
    const auto restoreInputs = [&] {
      inputs_ = resources_.inputPool.make(*case_.operation, case_.inputs());
    };
    Tensors got;
    try {
      resources_.device.runPoisoned([&] {
        got = checker.resultsOf([&](const Tensors& inputs) {
          allowCudnn(row.allowsCudnn);
          return (withoutDropout ? bindLibTorch(operation, row.withoutDropout, inputs)
                                 : bind_(row, inputs))
              .callWithMasks();
        });
      });
      if (!checker.inputsAreIntact()) {
        refuse("it wrote to an input that the fusion only reads");
      }
    } catch (...) {
      restoreInputs();
      throw;
    }
    rows.push_back(&row);
    results.push_back(got);
  };
  for (const Row& row : case_.rows) {
    if (!resources_.ledger.isDropped(row.name)) {
      resources_.errorHandler.run({row.name}, [&] { run(row); });
    }
  }

  const FamilyDescription& own = case_.definition->family.description();
  const FamilyDescription& family = withoutDropout ? own.withoutDropout->description() : own;
  const std::vector<Verdict> verdicts =
      checker.judge(std::move(results), family.reference ? family.reference : family.baseline,
                    checkedElements(resources_.device.isCuda()));
  for (size_t i = 0; i < rows.size(); ++i) {
    const bool excused =
        rows[i]->kind == Row::Kind::Baseline && std::isfinite(verdicts[i].maxError);
    if (!verdicts[i].isAccurate() && !excused) {
      resources_.ledger.fail(rows[i]->name, "wrong result: " + verdicts[i].mismatch);
    }
    verdicts_[rows[i]->name] = verdicts[i];
  }
}

}  // namespace nvfuser_bench
