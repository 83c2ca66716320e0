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

// Spells the speed-up over eager and its interval. Each figure is the median of the repetitions.
std::pair<std::string, std::string> speedupCells(const std::vector<Measurement>& repetitions) {
  if (!allOf(repetitions, [](const Measurement& each) { return each.speedup.has_value(); })) {
    return {"-", "-"};
  }
  const auto spelled = [&](double Speedup::*field) {
    const auto valueOf = [&](const Measurement& each) { return each.speedup.value().*field; };
    return fixed(median(mapped(repetitions, valueOf)), 2);
  };
  return {spelled(&Speedup::ratio) + 'x', spelled(&Speedup::low) + '-' + spelled(&Speedup::high)};
}

}  // namespace

void printSummary(const Job& job, const Ledger& ledger, std::ostream& out) {
  std::vector<Line> table{
      {},
      {concat(job.family(), '/', join(job.shape(), "/")), "Step (us)", "Speed-up", "95% interval",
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
    const auto [speedup, interval] = speedupCells(*repetitions);
    table.push_back({engine.name, fixed(seconds * 1e6, 1), speedup, interval,
                     fixed(first.flops / seconds / 1e12, 3),
                     fixed(first.furtherCounters.at("compile_seconds"), 2),
                     fixed(first.furtherCounters.at("warmup_seconds"), 2),
                     spellBytes(first.peakBytes), first.label});
    printCautions(engine.name, first, cautions);
    if (const auto marked = std::ranges::find_if(*repetitions, &Measurement::isDisturbed);
        marked != repetitions->end()) {
      cautions << engine.name
               << " was disturbed, so its time and speed-up are doubtful: " << marked->disturbance
               << ".\n";
    }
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

void printNotes(const std::vector<Job>& jobs, const Ledger& ledger, std::ostream& out) {
  std::vector<std::string> notes;
  for (const Job& job : jobs) {
    for (const auto& [engine, listed] : job.rows) {
      if (const std::vector<Measurement>* repetitions = ledger.measurements(listed.name)) {
        appendUnique(notes, concat(engine.name, " runs on: ", repetitions->front().label, '\n'));
        std::ostringstream cautions;
        printCautions(engine.name, repetitions->front(), cautions);
        appendUnique(notes, cautions.str());
      }
    }
  }
  out << (notes.empty() ? "" : "\n") << join(notes, "");
}

}  // namespace nvfuser_bench::training
