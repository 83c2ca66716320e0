#include "utils/report/json_reporter.h"

#include <iomanip>

#include "fusions/compiler/support/text.h"

namespace nvfuser_bench {

namespace {

// Google Benchmark keeps its own quoting private, and it lets control characters through.
std::string jsonString(const std::string& text) {
  const auto escape = [](unsigned char c) {
    return c < ' ' || c == '"' || c == '\\'
               ? concat("\\u", std::hex, std::setfill('0'), std::setw(4), int{c})
               : concat(c);
  };
  return '"' + join(text, "", escape) + '"';
}

std::string jsonList(const std::vector<Absence>& rows) {
  const auto entry = [](const Absence& row) {
    return concat("\n    {\"name\": ", jsonString(row.name),
                  ", \"reason\": ", jsonString(row.reason), '}');
  };
  return concat('[', join(rows, ",", entry), rows.empty() ? "]" : "\n  ]");
}

// Nothing unless the run kept its samples.
std::string jsonSamples(const Ledger& ledger) {
  std::vector<std::string> entries;
  for (const auto& [name, repetitions] : ledger.measured()) {
    for (size_t index = 0; index < repetitions.size(); ++index) {
      if (const std::vector<double>& times = repetitions[index].time.times; !times.empty()) {
        const auto microseconds = [](double seconds) {
          return concat(std::setprecision(10), seconds * 1e6);
        };
        entries.push_back(concat("\n    {\"name\": ", jsonString(name),
                                 ", \"repetition_index\": ", index, ", \"times_us\": [",
                                 join(times, ", ", microseconds), "]}"));
      }
    }
  }
  return entries.empty() ? "" : concat(",\n  \"samples\": [", join(entries, ","), "\n  ]");
}

}  // namespace

void JsonReporter::Finalize() {
  GetOutputStream() << "\n  ],\n  \"failures\": " << jsonList(ledger_.failures())
                    << ",\n  \"skipped\": " << jsonList(ledger_.skipped()) << jsonSamples(ledger_)
                    << "\n}\n";
}

}  // namespace nvfuser_bench
