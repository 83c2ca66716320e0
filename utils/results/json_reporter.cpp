#include "utils/results/json_reporter.h"

#include <iomanip>

#include "base/json.h"
#include "base/text.h"

namespace nvfuser_bench {

namespace {

std::string jsonUntimedRow(const UntimedRow& row) {
  return jsonLine({{"name", row.name}, {"reason", row.reason}});
}

std::string jsonSamples(const std::string& name, size_t repetition,
                        const std::vector<double>& times) {
  // Ten digits resolve any clock, and keep a file of many samples small.
  const auto microseconds = [](double seconds) {
    return std::stod(concat(std::setprecision(10), seconds * 1e6));
  };
  return jsonLine({{"name", name},
                   {"repetition_index", repetition},
                   {"times_us", mapped(times, microseconds)}});
}

std::string jsonRegion(const RegionEntry& entry) {
  return jsonLine({{"row", entry.row},
                   {"modules", entry.modules},
                   {"calls", entry.calls},
                   {"kind", entry.kind},
                   {"reason", entry.reason},
                   {"workload", entry.workload},
                   {"region", entry.region},
                   {"gain", entry.gain}});
}

// Joins entries that are already JSON into a member of the file. Google Benchmark streams the start
// of the file, so the whole is never one Json value.
std::string section(const char* key, const char* brackets, const std::vector<std::string>& lines) {
  return concat(",\n  \"", key, "\": ", brackets[0], lines.empty() ? "" : "\n    ",
                join(lines, ",\n    "), lines.empty() ? "" : "\n  ", brackets[1]);
}

}  // namespace

bool JsonReporter::ReportContext(const Context& context) {
  const bool goesOn = JSONReporter::ReportContext(context);
  GetOutputStream() << join(earlier_.benchmarks, ",\n", [](const EarlierRun::Entry& entry) {
    return std::string(kEntryMargin, ' ') + entry.json;
  });
  return goesOn;
}

void JsonReporter::ReportRuns(const std::vector<Run>& runs) {
  if (reported_.empty() && !earlier_.benchmarks.empty()) {
    GetOutputStream() << ",\n";
  }
  JSONReporter::ReportRuns(runs);
  const std::string name = runs.at(0).run_name.str();
  if (reported_.insert(name).second && ledger_.measurements(name) != nullptr) {
    const std::vector<Measurement>& repetitions = ledger_.measured().at(name);
    for (size_t i = 0; i < repetitions.size() && !repetitions[i].time.times.empty(); ++i) {
      samples_.push_back(jsonSamples(name, i, repetitions[i].time.times));
    }
  }
}

std::string JsonReporter::ending() const {
  std::vector<std::string> failures =
      mapped(earlier_.failures, std::mem_fn(&EarlierRun::Entry::json));
  std::ranges::transform(ledger_.failures(), std::back_inserter(failures), jsonUntimedRow);
  auto skipped = mapped(earlier_.skipped, [](const auto& entry) { return entry.second; });
  std::ranges::transform(ledger_.skipped(), std::back_inserter(skipped), jsonUntimedRow);
  std::map<std::string, std::string> axes = earlier_.axes;
  for (const ListedRow& row : rows_) {
    if (!reported_.contains(row.name) && !ledger_.isDropped(row.name)) {
      skipped.push_back(jsonUntimedRow({row.name, kInterrupted}));
    }
    if (!axes.contains(row.family)) {
      axes[row.family] = jsonLine(row.axes);
    }
  }
  const auto member = [](const auto& each) { return jsonLine(each.first) + ": " + each.second; };
  return concat("\n  ]", section("failures", "[]", failures), section("skipped", "[]", skipped),
                section("axes", "{}", mapped(axes, member)),
                samples_.empty() ? "" : section("samples", "[]", samples_),
                regions_.empty() ? "" : section("regions", "[]", mapped(regions_, jsonRegion)),
                "\n}\n");
}

}  // namespace nvfuser_bench
