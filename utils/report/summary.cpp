#include "utils/report/summary.h"

#include "base/algorithms.h"
#include "base/text.h"
#include "utils/report/outcome.h"
#include "utils/report/table.h"

namespace nvfuser_bench {

namespace {

std::optional<Outcome> fastestBaseline(const Case& selected, const Ledger& ledger) {
  std::optional<Outcome> fastest;
  for (const Row& row : selected.rows) {
    const std::optional<Outcome> timed = outcomeOf(row.name, ledger);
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
  Means means{};

  void add(const std::string& rowName, Outcome timed, const std::optional<Outcome>& baseline) {
    if (baseline && !timed.speedup) {  // The two rows were not timed in the same rounds.
      timed.speedup = Speedup{baseline->seconds / timed.seconds};
    }
    means.add(timed);
    lines.push_back(
        {rowName, fixed(timed.seconds * 1e6, 1), baseline ? fixed(baseline->seconds * 1e6, 1) : "-",
         baseline ? baseline->first->label : "-",
         timed.speedup ? fixed(timed.speedup->ratio, 2) + 'x' : "-",
         fixed(static_cast<double>(timed.first->bytes) / timed.seconds / 1e9, 1),
         fixed(timed.first->flops / timed.seconds / 1e12, 3), fixed(timed.roofline, 2)});
  }

  void appendMeans(std::vector<Line>& table) const {
    const auto append = [&](const std::string& title, const Means::Part& part) {
      table.push_back(
          {title, "", "", "", spellMean(part.speedups, "x"), "", "", spellMean(part.rooflines)});
    };
    append("Geometric mean, " + name, means.all);
    if (!means.small.rooflines.empty() && !means.large.rooflines.empty()) {
      append(concat("  cases of ", kLargeCaseBytes / kMiB,
                    " MiB and more: ", means.large.rooflines.size()),
             means.large);
    }
    if (means.disturbed > 0) {
      table.push_back({concat("  leaving out ", means.disturbed, " disturbed")});
    }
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
  std::vector<UntimedRow> disturbed;
  Group allFused{"all fused rows"};
  for (const Case& selected : cases) {
    const std::optional<Outcome> baseline = fastestBaseline(selected, ledger);
    for (const Row& row : selected.rows) {
      const std::optional<Outcome> timed = outcomeOf(row.name, ledger);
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
      if (!timed->disturbance.empty()) {
        disturbed.push_back({row.name, timed->disturbance});
      }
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
    group.appendMeans(lines);
    lines.emplace_back();
  }
  lines.pop_back();
  if (groups.size() > 1 && !allFused.lines.empty()) {
    lines.emplace_back();
    allFused.appendMeans(lines);
  }
  printTable(lines, out);
  printList("Disturbed", disturbed, out);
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
