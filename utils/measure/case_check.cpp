#include "utils/measure/case_check.h"

#include <ATen/Context.h>
#include <ATen/record_function.h>

#include <cmath>

#include "base/errors.h"
#include "utils/check/checker.h"
#include "utils/check/chunking.h"
#include "utils/check/tolerance.h"
#include "utils/measure/case_run.h"

namespace nvfuser_bench {

namespace {

// A peer may round as ATen's unfused operators do. Past this many tolerances it computes something
// else.
constexpr double kPeerTolerances = 32;

}  // namespace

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

void CaseCheck::beforeTiming() { check({}); }

void CaseCheck::afterTiming() {
  int draw = 0;
  for (const std::vector<Hardship>& hardships : hardshipsOf(*case_.operation, case_.inputs())) {
    const Values values{++draw, hardships};
    write(values);
    check(values);
  }
}

void CaseCheck::write(const Values& values) {
  RECORD_USER_SCOPE("harness::check");
  resources_.inputPool.refill(inputs_, *case_.operation, case_.inputs(), values.draw);
  impose(values.hardships, *case_.operation, inputs_);
}

void CaseCheck::check(const Values& values) {
  for (const bool withoutDropout : {false, true}) {
    if (anyOf(case_.rows,
              [&](const Row& row) { return needsCheck(row, values, withoutDropout); })) {
      checkRows(values, withoutDropout);
    }
  }
}

bool CaseCheck::needsCheck(const Row& row, const Values& values, bool withoutDropout) {
  // The second pass can only label a library inaccurate, so it skips one that already is.
  const bool isSettled = values.draw > 0 && (row.kind == Row::Kind::Baseline || row.peer) &&
                         !verdicts_[row.name].isAccurate();
  return (resources_.options.verify || row.peer) && !isSettled &&
         static_cast<bool>(row.withoutDropout) == withoutDropout &&
         !resources_.ledger.isDropped(row.name);
}

// Checks rows against the reference. With `withoutDropout` it takes those that hide their dropout
// mask, in their form without dropout. Otherwise it takes all the others.
void CaseCheck::checkRows(const Values& values, bool withoutDropout) {
  RECORD_USER_SCOPE("harness::check");
  const Operation& operation = withoutDropout ? *case_.withoutDropout : *case_.operation;
  const Checker checker(operation, inputs_);
  std::vector<const Row*> rows;
  std::vector<Tensors> results;
  const auto run = [&](const Row& row) {
    Tensors got;
    try {
      resources_.device.runPoisoned([&] {
        got = checker.resultsOf([&](const Tensors& inputs) {
          return bind_(row, inputs, withoutDropout ? Purpose::CheckWithoutDropout : Purpose::Check)
              .callWithMasks();
        });
      });
      if (!checker.inputsAreIntact()) {
        refuse("it wrote to an input that the fusion only reads");
      }
    } catch (...) {
      // These are new tensors, in case the row has changed the sizes or strides of one.
      inputs_ = resources_.inputPool.make(*case_.operation, case_.inputs());
      write(values);
      throw;
    }
    rows.push_back(&row);
    results.push_back(got);
  };
  for (const Row& row : case_.rows) {
    if (needsCheck(row, values, withoutDropout)) {
      resources_.errorHandler.run({row.name}, [&] { run(row); });
    }
  }

  const FamilyDescription& own = case_.definition->family.description();
  const FamilyDescription& family = withoutDropout ? own.withoutDropout->description() : own;
  std::optional<SecondPass> second;
  if (values.draw > 0) {
    second = {values.hardships.empty() ? "" : values.hardships[0].axis,
              mapped(rows, [&](const Row* row) { return verdicts_[row->name]; })};
  }
  const std::vector<Verdict> verdicts =
      checker.judge(std::move(results), family.reference ? family.reference : family.baseline,
                    checkedElements(resources_.device.isCuda()), second);
  for (size_t i = 0; i < rows.size(); ++i) {
    record(*rows[i], verdicts[i], second.has_value());
  }
}

// A baseline is only labelled inaccurate, unless it is not finite on the timed inputs. So is a peer
// that comes near. A row's largest error is that on the timed inputs.
void CaseCheck::record(const Row& row, const Verdict& verdict, bool isSecondPass) {
  if (isSecondPass) {
    verdicts_[row.name].failIfFirst(verdict.mismatch);
  } else {
    verdicts_[row.name] = verdict;
  }
  const double peerLimit = kPeerTolerances * accuracyOf(case_.definition->dtype).tolerance;
  const bool isExcused = row.peer ? isSecondPass || verdict.maxError < peerLimit
                                  : row.kind == Row::Kind::Baseline &&
                                        (isSecondPass || std::isfinite(verdict.maxError));
  if (!verdict.isAccurate() && !isExcused) {
    resources_.ledger.fail(
        row.name, concat("wrong result: ", verdict.mismatch,
                         isSecondPass ? ", on the new and harder inputs after timing" : ""));
  }
}

}  // namespace nvfuser_bench
