#include "utils/results/google_benchmark.h"

#include <cmath>

#include "base/algorithms.h"
#include "base/errors.h"
#include "utils/results/json_reporter.h"
#include "utils/results/profile_rows.h"

namespace nvfuser_bench {

namespace {

using benchmark::BenchmarkReporter;

// Google Benchmark's own CPU time would cover the whole sampling loop. So our host time is passed
// as this counter, for which the library computes statistics too, and the reporter then moves it
// into cpu_time.
constexpr const char* kHostSeconds = "host_seconds";

// Wraps another reporter. It drops the rows that have no time, replaces counters that are not
// finite, and adds the rows of profiled operators.
class CleaningReporter final : public BenchmarkReporter {
 public:
  CleaningReporter(BenchmarkReporter& next, const std::string& format,
                   const GoogleBenchmarkRun& run, const std::vector<int64_t>& rowIndices,
                   std::function<void()> afterRow = nullptr)
      : next_(next),
        addsOperators_(run.options.profile.operators && format != "console"),
        ledger_(run.ledger),
        rowIndices_(rowIndices),
        afterRow_(std::move(afterRow)) {}

  bool ReportContext(const Context& context) override { return next_.ReportContext(context); }
  void Finalize() override {
    next_.Finalize();
    next_.GetOutputStream().flush();
  }

  void ReportRuns(const std::vector<Run>& runs) override {
    if (runs.empty() || ledger_.isDropped(runs[0].run_name.str())) {
      return;
    }
    const Profile* profile = ledger_.profile(runs[0].run_name.str());
    std::vector<Run> cleaned = runs;
    for (Run& run : cleaned) {
      for (auto& [name, counter] : run.counters) {
        // A counter that is always 0 has a coefficient of variation of NaN, which is not JSON.
        counter.value = std::isfinite(counter.value) ? counter.value : 0;
      }
      const bool isRatio = run.aggregate_unit == benchmark::kPercentage;
      run.cpu_accumulated_time =
          run.counters.at(kHostSeconds) * (isRatio ? 1 : static_cast<double>(run.iterations));
      run.counters.erase(kHostSeconds);
      run.family_index = rowIndices_.at(run.family_index);
      // Every row gets these counters, since the first row fixes the columns of a CSV file.
      if (addsOperators_) {
        const bool isSpread = run.aggregate_name == "stddev" || isRatio;
        run.counters.merge(profileCounters(isSpread ? nullptr : profile));
      }
    }
    next_.ReportRuns(cleaned);
    const bool isLast = runs[0].repetitions == 1 || runs[0].run_type == Run::RT_Aggregate;
    if (isLast && addsOperators_ && profile != nullptr && !profile->operators.empty()) {
      next_.ReportRuns(operatorRows(cleaned[0], *profile));
    }
    if (isLast && afterRow_) {
      afterRow_();
    }
  }

 private:
  BenchmarkReporter& next_;
  bool addsOperators_;
  const Ledger& ledger_;
  const std::vector<int64_t>& rowIndices_;
  std::function<void()> afterRow_;
};

class SilentReporter final : public BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& /*runs*/) override {}
};

std::unique_ptr<BenchmarkReporter> makeReporter(const std::string& format,
                                                const std::vector<ListedRow>& rows,
                                                const GoogleBenchmarkRun& run) {
  if (format == "json") {
    return std::make_unique<JsonReporter>(rows, run.ledger, run.earlier, run.regions);
  }
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  if (format == "csv") {
    // NOLINTNEXTLINE(modernize-make-unique): the warning would then arise in a system header
    return std::unique_ptr<BenchmarkReporter>(new benchmark::CSVReporter());
  }
#pragma GCC diagnostic pop
  return std::make_unique<benchmark::ConsoleReporter>(benchmark::ConsoleReporter::OO_None);
}

// From version 1.8 a minimum time needs a unit, and before that it must have none. SkipWithMessage
// came in the same version, so it tells them apart.
template <class State = benchmark::State>
const char* noMinimumTime() {
  if constexpr (requires(State & state) { state.SkipWithMessage(""); }) {
    return "--benchmark_min_time=0s";
  } else {
    return "--benchmark_min_time=0";
  }
}

void initialise(const GoogleBenchmarkRun& run) {
  // Our sampler decides how long a row runs, so Google Benchmark is told to make one call for each
  // repetition. It also never gets the user's output file, which it would truncate before the first
  // row.
  std::vector<std::string> flags{
      run.programName,
      "--benchmark_filter=.",
      "--benchmark_list_tests=false",
      noMinimumTime(),
      "--benchmark_min_warmup_time=0",
      "--benchmark_out=/dev/null",
      "--benchmark_format=console",
      concat("--benchmark_repetitions=", run.options.repetitions),
      concat("--benchmark_enable_random_interleaving=", run.options.interleaves)};
  flags.insert(flags.end(), run.options.googleBenchmarkFlags.begin(),
               run.options.googleBenchmarkFlags.end());
  // Google Benchmark keeps the pointer to the program's name, so that must outlive `flags`.
  std::vector<char*> pointers{const_cast<char*>(run.programName.c_str())};
  for (size_t i = 1; i < flags.size(); ++i) {
    pointers.push_back(flags[i].data());
  }
  int count = static_cast<int>(pointers.size());
  benchmark::SetDefaultTimeUnit(benchmark::kMicrosecond);
  for (const auto& [key, value] : run.context) {
    benchmark::AddCustomContext(key, value);
  }
  benchmark::Initialize(&count, pointers.data());
  internalCheck(count == 1, "Google Benchmark does not know one of its flags");
  // Google Benchmark has read BENCHMARK_CONTEXT itself, and would not let a flag replace its keys.
  for (const auto& [key, value] : run.options.context) {
    (*benchmark::internal::GetGlobalContext())[key] = value;
  }
}

void setCounters(benchmark::State& state, const Measurement& result, bool onCuda) {
  using benchmark::Counter;
  const auto bytes = static_cast<double>(result.bytes);
  const Speedup speedup = result.speedup.value_or(Speedup());
  state.counters = {
      {"bytes_per_second", Counter(bytes, Counter::kIsIterationInvariantRate, Counter::kIs1024)},
      {"bytes", Counter(bytes, Counter::kDefaults, Counter::kIs1024)},
      {"flops", result.flops},
      {"tflops", result.flops / result.time.seconds / 1e12},
      {"roofline", result.floorSeconds / result.time.seconds},
      {"speedup", speedup.ratio},
      {"speedup_low", speedup.low},
      {"speedup_high", speedup.high},
      {"disturbed", result.isDisturbed() ? 1 : 0},
      {"noise", result.time.noise},
      {"max_error", result.maxError},
      {"peak_bytes",
       Counter(static_cast<double>(result.peakBytes), Counter::kDefaults, Counter::kIs1024)},
      {kHostSeconds, result.time.hostSeconds},
  };
  if (!result.time.times.empty()) {
    const Distribution times = distributionOf(result.time.times);
    state.counters["min_us"] = times.least * 1e6;
    state.counters["mean_us"] = times.mean * 1e6;
    state.counters["median_us"] = median(result.time.times) * 1e6;
    state.counters["stddev_us"] = times.deviation * 1e6;
    state.counters["max_us"] = times.most * 1e6;
  }
  if (onCuda) {
    state.counters["gated"] = result.gated ? 1 : 0;
    state.counters["throttled"] = result.time.throttled ? 1 : 0;
    state.counters["sm_clock"] = result.time.clockMHz;
  }
  state.counters.insert(result.furtherCounters.begin(), result.furtherCounters.end());
  state.SetLabel(result.label);
}

// A row that fails still runs its loop, with the iteration count of its earlier repetitions, and
// the reporter drops it. Reporting an error in one repetition would crash Google Benchmark's
// statistics.
void registerRow(const ListedRow& row, size_t number, const GoogleBenchmarkRun& run) {
  const auto repetition = [&, number, done = std::make_shared<size_t>(0),
                           samples = std::make_shared<int64_t>(1)](benchmark::State& state) {
    run.measure(number);
    double seconds = 1;
    if (const auto* measurements = run.ledger.measurements(row.name)) {
      // The ledger may be ahead, since the rows of a case are measured together.
      const Measurement& result = measurements->at((*done)++);
      setCounters(state, result, run.onCuda);
      if (!run.options.peers.empty()) {
        state.counters["lead"] = result.lead.value_or(Speedup()).ratio;
      }
      *samples = result.time.samples;
      seconds = result.time.seconds;
    }
    while (state.KeepRunningBatch(*samples)) {
      state.SetIterationTime(seconds * static_cast<double>(*samples));
    }
  };
  const std::string name = row.name.substr(0, row.name.size() - kManualTime.size());
  auto* registered = benchmark::RegisterBenchmark(name.c_str(), repetition)->UseManualTime();
  if (row.unit && row.unit != benchmark::kMicrosecond) {
    registered->Unit(*row.unit);
  }
}

}  // namespace

std::string runWithGoogleBenchmark(const std::vector<ListedRow>& rows,
                                   const GoogleBenchmarkRun& run) {
  initialise(run);
  // Any plain BENCHMARK() in the program is dropped, since these settings would give it a single
  // iteration.
  benchmark::ClearRegisteredBenchmarks();
  for (size_t number = 0; number < rows.size(); ++number) {
    registerRow(rows[number], number, run);
  }
  const auto rowIndices = mapped(rows, [](const ListedRow& row) { return row.index; });
  // Only Google Benchmark's default console reporter follows its flags for colour and columns.
  const auto forDisplay = run.printsRows ? makeReporter(run.options.format, rows, run)
                                         : std::make_unique<SilentReporter>();
  CleaningReporter display(run.printsRows && run.options.format == "console"
                               ? *benchmark::CreateDefaultDisplayReporter()
                               : *forDisplay,
                           run.options.format, run, rowIndices);

  std::ostringstream text;
  const auto forFile = makeReporter(run.options.outFormat, rows, run);
  forFile->SetOutputStream(&text);
  forFile->SetErrorStream(&text);
  CleaningReporter file(*forFile, run.options.outFormat, run, rowIndices, [&] {
    const auto* json = dynamic_cast<const JsonReporter*>(forFile.get());
    run.checkpoint([&] { return text.str() + (json != nullptr ? json->ending() : ""); });
  });

  // Google Benchmark writes nothing without rows, but an empty shard still needs its file.
  if (rows.empty()) {
    BenchmarkReporter::Context context;
    context.name_field_width = 0;
    for (CleaningReporter* reporter : {&display, &file}) {
      reporter->ReportContext(context);
      reporter->Finalize();
    }
  } else {
    benchmark::RunSpecifiedBenchmarks(&display, &file);
  }
  benchmark::ClearRegisteredBenchmarks();
  return text.str();
}

}  // namespace nvfuser_bench
