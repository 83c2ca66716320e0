// The program from its flags to its exit status. All that can be refused comes before any work.
#include <iostream>

#include "fusions/compiler/cuda/nvrtc.h"
#include "fusions/compiler/support/algorithms.h"
#include "fusions/compiler/support/errors.h"
#include "utils/cases/kernel_dump.h"
#include "utils/cases/selection.h"
#include "utils/cases/shards.h"
#include "utils/devices/choice.h"
#include "utils/interrupt.h"
#include "utils/report/library.h"
#include "utils/report/progress.h"
#include "utils/report/provenance.h"
#include "utils/report/result_file.h"
#include "utils/report/summary.h"
#include "utils/runner.h"

namespace nvfuser_bench {

namespace {

enum ExitStatus { kSuccess = 0, kRowFailed = 1, kRefused = 2, kSignalBase = 128 };

// Takes out the cases that cannot run.
std::vector<Case> admit(std::vector<Case> cases, const Limits& limits, Ledger& ledger) {
  std::erase_if(cases, [&](const Case& selected) {
    const std::optional<std::string> reason = limits.reasonToLeaveOut(selected);
    for (size_t i = 0; reason && i < selected.rows.size(); ++i) {
      ledger.skip(selected.rows[i].name, *reason);
    }
    return reason.has_value();
  });
  return cases;
}

[[noreturn]] void refuseEmptyRun(const Ledger& ledger) {
  const Absence& first = ledger.skipped().front();
  refuse("nothing to run: every selected row is left out. The first is ", first.name, ": ",
         first.reason);
}

Progress makeProgress(const std::vector<Case>& cases, int repetitions, bool onCuda, Clock& clock) {
  int steps = 0;
  double seconds = 0;
  for (const Case& selected : cases) {
    const int caseSteps = repetitions * static_cast<int>(selected.rows.size());
    steps += caseSteps;
    seconds += caseSteps * expectedSeconds(selected, onCuda);
  }
  const int columns = terminalColumns();
  return {columns > 0 ? &std::cerr : nullptr, clock, steps, seconds, columns};
}

int compileForTarget(const std::vector<Definition>& definitions, const Options& options) {
  const compiler::GpuDescription gpu = compiler::describeArchitecture(options.target);
  compiler::describeNvrtc();  // refuses a build without it
  Ledger ledger(1);
  const Shard shard = takeShard(selectCases(definitions, options, true), options, /*onCuda=*/true);
  const std::vector<Case> cases =
      admit(shard.cases, Limits(options, /*onCuda=*/true, INT64_MAX), ledger);
  if (cases.empty() && !options.shard) {
    refuseEmptyRun(ledger);
  }
  dumpKernels(cases, gpu, options.dumpDirectory);
  printGpuResources(cases, gpu, std::cout);
  printAbsences(ledger, std::cout);
  return kSuccess;
}

EarlierRun resume(const Options& options, const Context& context) {
  EarlierRun earlier = options.resume ? readEarlierRun(options.out, context) : EarlierRun();
  if (!earlier.finished.empty()) {
    std::cerr << "nvfuser_bench: keeping " << earlier.finished.size() << " rows of " << options.out
              << ", of which " << earlier.failures.size() << " failed\n";
  }
  return earlier;
}

int measureAll(const std::string& programName, const Shard& shard, const Options& options,
               std::optional<int> gpu) {
  Clock clock;
  std::optional<ResultFile> resultFile;
  if (!options.out.empty()) {
    resultFile.emplace(options.out, options.resume, clock);
  }
  const Context libTorch = configureLibTorch(options);
  const std::unique_ptr<Device> device = gpu ? makeCudaDevice(*gpu) : makeCpuDevice();
  const Context context =
      unionOf(describeRun(options, libTorch, device->describe()), shard.context);
  EarlierRun earlier = resume(options, context);

  Ledger ledger(options.repetitions);
  const Limits limits(options, gpu.has_value(), device->freeBytes());
  const std::vector<Case> cases = admit(earlier.takeRemaining(shard.cases), limits, ledger);
  const bool mayTimeNothing = options.shard || !earlier.finished.empty();
  if (cases.empty() && !mayTimeNothing) {
    refuseEmptyRun(ledger);
  }
  if (!options.dumpDirectory.empty()) {
    dumpKernels(cases, device->backend().target(), options.dumpDirectory);
  }

  Runner runner(*device, options, limits, ledger);
  Progress progress = makeProgress(cases, options.repetitions, gpu.has_value(), clock);
  const auto measure = [&](const Case& selected, const Row& row) {
    progress.begin(row.name);
    runner.measure(selected, row);
    progress.end(expectedSeconds(selected, gpu.has_value()));
  };
  const auto checkpoint = [&](const std::function<std::string()>& content) {
    if (resultFile) {
      resultFile->checkpoint(content);
    }
  };
  catchInterrupts();
  const std::string results = runWithLibrary(cases, {programName, options, context, gpu.has_value(),
                                                     ledger, earlier, measure, checkpoint});

  std::ostream& out = options.format == "console" ? std::cout : std::cerr;
  printSpeedups(cases, ledger, out);
  printAbsences(ledger, out);
  out.flush();
  const bool ranNothing = !ledger.hasAnyTime() && ledger.failures().empty();
  if (ranNothing && !mayTimeNothing && caughtSignal() == 0) {
    refuse("nothing was timed: every selected row is left out");
  }
  if (resultFile) {
    resultFile->save(results, /*isWhole=*/!ledger.wasInterrupted());
  }
  if (caughtSignal() != 0) {
    return kSignalBase + caughtSignal();
  }
  const bool failed = !ledger.failures().empty() || !earlier.failures.empty();
  return failed || ledger.wasInterrupted() ? kRowFailed : kSuccess;
}

int run(const std::string& programName, const Options& options) {
  if (options.help) {
    std::cout << helpText();
    return kSuccess;
  }
  const std::vector<Definition> definitions = Registry::global().resolve();
  if (!options.target.empty() && !options.listOnly) {
    return compileForTarget(definitions, options);
  }
  const std::optional<int> gpu = options.target.empty() ? chooseGpu(options.device) : 0;
  const Shard shard =
      takeShard(selectCases(definitions, options, gpu.has_value()), options, gpu.has_value());
  if (!options.listOnly) {
    return measureAll(programName, shard, options, gpu);
  }
  for (const Case& selected : shard.cases) {
    for (const Row& row : selected.rows) {
      std::cout << row.name << '\n';
    }
  }
  return kSuccess;
}

}  // namespace

int runBenchmarks(int argc, char** argv) {
  try {
    return run(argv[0], parseOptions({argv + 1, argv + argc}));
  } catch (const std::exception& error) {
    std::cerr << "nvfuser_bench: " << error.what() << '\n';
    return kRefused;
  }
}

}  // namespace nvfuser_bench
