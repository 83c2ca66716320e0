// Runs the program, from its flags to its exit status. Bad input is refused before any row runs.
#include <unistd.h>

#include <iostream>

#include "base/algorithms.h"
#include "base/errors.h"
#include "base/interrupt.h"
#include "base/json.h"
#include "base/terminal.h"
#include "fusions/compiler/cuda/nvrtc.h"
#include "utils/console/console.h"
#include "utils/console/step_answer.h"
#include "utils/devices/empty_kernel.h"
#include "utils/devices/gpu_choice.h"
#include "utils/program/libtorch_settings.h"
#include "utils/program/provenance.h"
#include "utils/program/standard_output.h"
#include "utils/registry/extensions.h"
#include "utils/registry/registry.h"
#include "utils/report/leads.h"
#include "utils/report/listing.h"
#include "utils/report/progress.h"
#include "utils/report/summary.h"
#include "utils/results/google_benchmark.h"
#include "utils/results/result_file.h"
#include "utils/workloads/workload.h"

namespace nvfuser_bench {

namespace {

enum ExitStatus { kSuccess = 0, kRowFailed = 1, kRefused = 2, kSignalBase = 128 };

constexpr int kPipedColumns = 120;

[[noreturn]] void refuseEmptyRun(const Ledger& ledger) {
  const UntimedRow& first = ledger.skipped().front();
  refuse("nothing to run: every selected row is left out. The first is ", first.name, ": ",
         first.reason);
}

Progress makeProgress(const Workload& workload, size_t rows, int repetitions, Clock& clock) {
  double weight = 0;
  for (size_t row = 0; row < rows; ++row) {
    weight += repetitions * workload.weightOf(row);
  }
  const int columns = terminalColumns(STDERR_FILENO);
  return {columns > 0 ? &std::cerr : nullptr, clock, repetitions * static_cast<int>(rows), weight,
          columns};
}

int compileForTarget(Workload& workload, const Options& options) {
  const compiler::GpuDescription gpu = compiler::describeArchitecture(options.target);
  compiler::describeNvrtc();  // This throws if the build has no NVRTC.
  Ledger ledger(1);
  workload.admit(INT64_MAX, ledger);
  if (!workload.rows().empty()) {
    const std::vector<PlannedFusion> fusions = workload.plan(gpu);
    dumpKernels(fusions, gpu, options.dumpDirectory);
    printGpuResources(fusions, gpu, std::cout);
  } else if (!options.shard && ledger.failures().empty()) {
    refuseEmptyRun(ledger);
  }
  printUntimedRows(ledger, std::cout);
  return ledger.failures().empty() ? kSuccess : kRowFailed;
}

// The tuner's calls are not gated: a candidate's first call loads its module, which would block
// behind the gate kernel.
void enableTuning(Device& device, const Options& options) {
  const auto seconds = [&](const Call& call) {
    return device.time(call, {options.coldCache}).seconds;
  };
  const std::string conditions =
      join(device.describe(), " ", [](const auto& x) { return x.second; });
  device.backend().tuner = std::make_unique<compiler::Tuner>(
      seconds, concat(conditions, options.coldCache), compiler::KernelCache::standard());
}

// Leaves in the workload the rows that this run will time, and in `earlier` those that it keeps.
void settleRows(Workload& workload, EarlierRun& earlier, int64_t freeBytes, Ledger& ledger) {
  for (const ListedRow& row : workload.rows()) {
    earlier.skipped.erase(row.name);  // This run decides again whether to skip the row.
  }
  workload.dropFinished(earlier);
  Ledger limited(1);
  workload.admit(freeBytes, limited);
  for (const UntimedRow& row : limited.skipped()) {
    if (!earlier.isFinished(row.name)) {  // A half-finished case that cannot run keeps its times.
      ledger.skip(row.name, row.reason);
    }
  }
  auto names = mapped(workload.rows(), std::mem_fn(&ListedRow::name));
  for (const UntimedRow& row : limited.failures()) {
    ledger.fail(row.name, row.reason);
    names.push_back(row.name);
  }
  earlier.forget({names.begin(), names.end()});
}

int measureAll(const std::string& programName, Workload& workload, const Options& options,
               std::optional<int> gpu) {
  Clock clock;
  std::optional<ResultFile> resultFile;
  if (!options.out.empty()) {
    resultFile.emplace("--benchmark_out", options.out, options.resume, clock);
  }
  const Context libTorch = configureLibTorch(options);
  const std::unique_ptr<Device> device =
      gpu ? makeCudaDevice(*gpu, options.profile.once) : makeCpuDevice();
  const Context context =
      unionOf(describeRun(options, libTorch, device->describe()), workload.context());
  checkUserContext(options, context);
  if (options.autotune) {
    enableTuning(*device, options);
  }
  EarlierRun earlier = options.resume ? readEarlierRun(options.out, context) : EarlierRun();

  const std::vector<ListedRow> selected = workload.rows();
  Ledger ledger(options.repetitions, options.statistics);
  Profiler profiler(options, *device, ledger);
  settleRows(workload, earlier, device->freeBytes(), ledger);
  if (earlier.finishedRows() > 0) {
    std::cerr << "nvfuser_bench: keeping " << earlier.finishedRows() << " rows of " << options.out
              << ", of which " << earlier.failed.size() << " failed\n";
  }
  const std::vector<ListedRow> rows = workload.rows();
  const bool mayTimeNothing = options.shard || earlier.finishedRows() > 0;
  if (rows.empty() && !mayTimeNothing && ledger.failures().empty()) {
    refuseEmptyRun(ledger);
  }
  if (!options.dumpDirectory.empty() && !rows.empty()) {
    const compiler::Target target = device->backend().target();
    dumpKernels(workload.plan(target), target, options.dumpDirectory);
  }

  std::optional<Console> console;
  if (const std::optional<Screen> screen = screenForPeople(options)) {
    console.emplace(*screen, options, ledger, rows);
    console->printHeader(context);
  }
  const auto measureRow = workload.start(*device, ledger, profiler);
  Progress progress = makeProgress(workload, rows.size(), options.repetitions, clock);
  const auto measure = [&](size_t row) {
    progress.begin(rows[row].name);
    measureRow(row);
    progress.end(workload.weightOf(row));
    if (console) {
      console->printFinishedCases();
    }
  };
  const auto checkpoint = [&](const std::function<std::string()>& content) {
    if (resultFile) {
      resultFile->checkpoint(content);
    }
  };
  // The empty kernel's time stays out of `context`, which --resume compares, because a measured
  // value differs in every run.
  const Context reported = unionOf(
      context, timeEmptyKernel(*device, {options.coldCache, /*gated=*/!options.profile.once}));
  catchInterrupts();
  const std::string results = runWithGoogleBenchmark(
      rows, {programName, options, reported, gpu.has_value(), ledger, earlier, measure, checkpoint,
             /*printsRows=*/!console, workload.regions()});

  std::ostream& out = options.format == "console" ? std::cout : std::cerr;
  profiler.printProfiles(out);
  if (console) {
    std::ostringstream notes;
    workload.printNotes(ledger, notes);
    printTunings(ledger, notes);
    console->printClosing(selected, notes.str(), gpu.has_value());
  } else {
    printTunings(ledger, out);
    workload.printSummary(ledger, out);
    printLeads(selected, ledger, out);
    printUntimedRows(ledger, out);
  }
  printStepAnswers(
      workload.regions(), ledger, earlier,
      screenForPeople(options).value_or(Screen(out, kPipedColumns, /*hasColour=*/false)));
  out.flush();
  const bool ranNothing = !ledger.hasAnyTime() && ledger.failures().empty();
  if (ranNothing && !mayTimeNothing && caughtSignal() == 0) {
    refuse("nothing was timed: every selected row is left out");
  }
  if (resultFile) {
    resultFile->save(results, /*isWhole=*/!ledger.wasInterrupted());
  }
  profiler.finish();
  if (caughtSignal() != 0) {
    return kSignalBase + caughtSignal();
  }
  const bool failed = !ledger.failures().empty() || !earlier.failures.empty();
  return failed || ledger.wasInterrupted() ? kRowFailed : kSuccess;
}

Options loadPluginsAndParse(const std::vector<std::string>& arguments) {
  if (const auto& load = Extensions::global().loadPlugin) {
    std::ranges::for_each(pluginsIn(arguments), load);
  }
  Options options = parseOptions(arguments, Registry::global().options());
  if (!options.plugins.empty()) {
    requireExtensions("--plugin");
  }
  return options;
}

int run(const std::string& programName, const Options& options) {
  if (options.help) {
    constexpr int kWidest = 100;
    const int columns = terminalColumns(STDOUT_FILENO);
    std::cout << helpText(Registry::global().options(),
                          columns > 0 ? std::min(columns, kWidest) : kWidest);
    return kSuccess;
  }
  SelectWorkload* const select = !options.training.models.empty() ? selectModels
                                 : options.overheads              ? selectOverheads
                                                                  : selectOperators;
  if (select == nullptr) {
    refuse("--model: this program has no models; link it with nvfuser_bench::families");
  }
  const std::optional<int> gpu = options.target.empty() ? chooseGpu(options.device) : 0;
  const std::unique_ptr<Workload> workload = select(options, gpu.has_value());
  if (options.listsFamilies || options.listOnly) {
    (options.listsFamilies ? listFamilies : listRows)(workload->rows(), options.format, std::cout);
    return kSuccess;
  }
  return options.target.empty() ? measureAll(programName, *workload, options, gpu)
                                : compileForTarget(*workload, options);
}

}  // namespace

int runBenchmarks(int argc, char** argv) {
  try {
    StandardOutput output;
    const Options options = loadPluginsAndParse({argv + 1, argv + argc});
    // The program's name goes into the JSON, which must be UTF-8.
    const int status = run(validUtf8(argv[0]), options);
    output.finish();
    return status;
  } catch (const std::bad_alloc&) {
    std::cerr << "nvfuser_bench: out of memory; is `ulimit -v` or `ulimit -d` too low?\n";
  } catch (const std::exception& error) {
    std::cerr << "nvfuser_bench: " << validUtf8(error.what()) << '\n';
  }
  return kRefused;
}

}  // namespace nvfuser_bench
