#include "training/measure/summary.h"

#include "base/text.h"
#include "utils/options/values.h"
#include "utils/report/table.h"

namespace nvfuser_bench::training {

namespace {

void printCautions(const char* engine, const Measurement& result, std::ostream& out) {
  if (const double count = result.furtherCounters.at("late_compilations"); count > 0) {
    out << engine << " compiled " << count << " times within its timed steps; more --warmup_steps"
        << " would keep that out.\n";
  }
  const double skipped = result.furtherCounters.at("overflows");
  if (skipped > 0 && result.furtherCounters.at("updates") > 0) {
    out << engine << " skipped " << skipped << " timed updates while its loss scale settled; more"
        << " --warmup_steps would keep that out.\n";
  }
}

}  // namespace

void printSummary(const Job& job, const Ledger& ledger, std::ostream& out) {
  std::vector<Line> table{{},
                          {concat(job.family(), '/', join(job.shape(), "/")), "Step (us)",
                           "TFLOP/s", "Compile (s)", "Warm-up (s)", "Peak memory", "Runs on"}};
  std::ostringstream cautions;
  std::string line;
  std::optional<double> eagerSeconds;
  for (const auto& [engine, listed] : job.rows) {
    const std::vector<Measurement>* repetitions = ledger.measurements(listed.name);
    if (repetitions == nullptr) {
      continue;
    }
    const double seconds = medianSeconds(*repetitions);
    const Measurement& first = repetitions->front();
    table.push_back({engine.name, fixed(seconds * 1e6, 1), fixed(first.flops / seconds / 1e12, 3),
                     fixed(first.furtherCounters.at("compile_seconds"), 2),
                     fixed(first.furtherCounters.at("warmup_seconds"), 2),
                     spellBytes(first.peakBytes), first.label});
    printCautions(engine.name, first, cautions);
    line += concat(' ', engine.name, "-Time(us): ", fixed(seconds * 1e6, 3));
    if (engine.is(makeEager)) {
      eagerSeconds = seconds;
    } else if (eagerSeconds) {
      line += concat(' ', engine.name, "-Speedup: ", fixed(*eagerSeconds / seconds, 2));
    }
  }
  if (!line.empty()) {
    printTable(table, out);
    out << cautions.str() << ">>>" << line << '\n';
  }
}

}  // namespace nvfuser_bench::training
