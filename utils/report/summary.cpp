#include "utils/report/summary.h"

#include "base/algorithms.h"
#include "base/text.h"
#include "utils/report/table.h"

namespace nvfuser_bench {

namespace {

struct Timed {
  double seconds;  // The median over the repetitions.
  const Measurement* first;
};

std::optional<Timed> timeOf(const Row& row, const Ledger& ledger) {
  const std::vector<Measurement>* repetitions = ledger.measurements(row.name);
  if (repetitions == nullptr) {
    return std::nullopt;
  }
  return Timed{medianSeconds(*repetitions), &repetitions->front()};
}

std::optional<Timed> fastestBaseline(const Case& selected, const Ledger& ledger) {
  std::optional<Timed> fastest;
  for (const Row& row : selected.rows) {
    const std::optional<Timed> timed = timeOf(row, ledger);
    if (row.kind == Row::Kind::Baseline && timed &&
        (!fastest || timed->seconds < fastest->seconds)) {
      fastest = timed;
    }
  }
  return fastest;
}

// The table's lines for the rows whose names differ only in their shape, or for all fused rows.
struct Group {
  std::string name;
  std::vector<Line> lines{};
  std::vector<double> speedups{};
  std::vector<double> rooflines{};

  void add(const std::string& rowName, const Timed& timed, const std::optional<Timed>& baseline) {
    rooflines.push_back(timed.first->floorSeconds / timed.seconds);
    if (baseline) {
      speedups.push_back(baseline->seconds / timed.seconds);
    }
    lines.push_back(
        {rowName, fixed(timed.seconds * 1e6, 1), baseline ? fixed(baseline->seconds * 1e6, 1) : "-",
         baseline ? baseline->first->label : "-", baseline ? fixed(speedups.back(), 2) + 'x' : "-",
         fixed(static_cast<double>(timed.first->bytes) / timed.seconds / 1e9, 1),
         fixed(timed.first->flops / timed.seconds / 1e12, 3), fixed(rooflines.back(), 2)});
  }

  Line mean() const {
    return {"Geometric mean, " + name,
            "",
            "",
            "",
            speedups.empty() ? "-" : fixed(geometricMean(speedups), 2) + 'x',
            "",
            "",
            fixed(geometricMean(rooflines), 2)};
  }
};

void printList(const char* heading, const std::vector<UntimedRow>& rows, std::ostream& out) {
  if (!rows.empty()) {
    out << '\n' << heading << ":\n";
  }
  for (const UntimedRow& row : rows) {
    out << "  " << row.name << ": " << row.reason << '\n';
  }
}

}  // namespace

void printSpeedups(const std::vector<Case>& cases, const Ledger& ledger, std::ostream& out) {
  std::vector<std::string> names;
  std::vector<Group> groups;
  Group allFused{"all fused rows"};
  for (const Case& selected : cases) {
    const std::optional<Timed> baseline = fastestBaseline(selected, ledger);
    for (const Row& row : selected.rows) {
      const std::optional<Timed> timed = timeOf(row, ledger);
      if (!timed || row.kind == Row::Kind::Baseline) {
        continue;
      }
      const std::string group = row.name.substr(0, row.name.find('/'));
      if (!contains(names, group)) {
        names.push_back(group);
        groups.push_back({group});
      }
      const std::string name = row.name.substr(0, row.name.size() - kManualTime.size());
      groups[indexOf(names, group)].add(name, *timed, baseline);
      if (row.kind == Row::Kind::Fused) {
        allFused.add(name, *timed, baseline);
      }
    }
  }
  if (groups.empty()) {
    return;
  }
  std::vector<Line> lines{
      {},
      {"Row", "Time (us)", "Baseline (us)", "Baseline", "Speed-up", "GB/s", "TFLOP/s", "Roofline"}};
  for (const Group& group : groups) {
    lines.insert(lines.end(), group.lines.begin(), group.lines.end());
    lines.push_back(group.mean());
    lines.emplace_back();
  }
  lines.pop_back();
  if (groups.size() > 1 && !allFused.lines.empty()) {
    lines.insert(lines.end(), {Line{}, allFused.mean()});
  }
  printTable(lines, out);
}

void printTunings(const Ledger& ledger, std::ostream& out) {
  std::vector<double> gains;
  std::ostringstream details;
  for (const auto& [name, repetitions] : ledger.measured()) {
    const std::vector<compiler::Tuning>& tunings = repetitions.front().tunings;
    for (const compiler::Tuning& tuning : tunings) {
      gains.push_back(tuning.gain);
      if (tuning.gain > 1) {
        details << "  " << fixed(tuning.gain, 2) << "x  "
                << name.substr(0, name.size() - kManualTime.size())
                << (tunings.size() > 1 ? ", " + tuning.kernels : "")
                << "\n         rules: " << tuning.rulesChoice
                << "\n         best:  " << tuning.bestChoice << '\n';
      }
    }
  }
  if (!gains.empty()) {
    out << "\nAutotuned: the rules' choice was the best for " << std::ranges::count(gains, 1.0)
        << " of " << gains.size() << " plans. It took " << fixed(geometricMean(gains), 2)
        << "x the best time on average, and " << fixed(std::ranges::max(gains), 2)
        << "x at worst.\n"
        << details.str();
  }
}

void printUntimedRows(const Ledger& ledger, std::ostream& out) {
  std::vector<UntimedRow> skipped = ledger.skipped();
  const size_t interrupted =
      std::erase_if(skipped, [](const UntimedRow& row) { return row.reason == kInterrupted; });
  printList("Left out", skipped, out);
  printList("FAILED", ledger.failures(), out);
  if (interrupted > 0) {
    out << "\nInterrupted with " << interrupted << " rows still to run; --resume runs them.\n";
  }
}

}  // namespace nvfuser_bench
