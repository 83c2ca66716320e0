#include "utils/console/case_table.h"

#include "base/terminal.h"
#include "base/text.h"
#include "utils/console/units.h"

namespace nvfuser_bench {

namespace {

using Need = Column::Need;

constexpr int kMargin = 2;  // It holds the mark of a disturbed line.
constexpr size_t kMostBaselineColumns = 2;
constexpr int kCasesPerHeading = 32;
constexpr int kTimeWidth = 7;

std::string speedupCell(const Outcome& outcome) {
  return outcome.speedup ? spellRatio(outcome.speedup->ratio) : "-";
}

std::string intervalCell(const Outcome& outcome) {
  return outcome.speedup ? spellInterval(*outcome.speedup) : "-";
}

std::string labelCell(const Outcome& outcome) {
  return outcome.disturbance.empty() ? outcome.first->label : "disturbed";
}

std::function<std::string(const Outcome&)> secondsIn(const char* counter) {
  return [counter](const Outcome& outcome) {
    return spellTime(outcome.first->furtherCounters.at(counter));
  };
}

}  // namespace

CaseTable::CaseTable(const std::vector<CaseRows>& cases, const Options& options,
                     const Screen& screen)
    : options_(options), screen_(screen), timeUnit_(options.passedOn("benchmark_time_unit")) {
  const ListedRow& example = cases[0][0];
  if (example.unit && example.unit != benchmark::kMicrosecond) {
    timeUnit_ = benchmark::GetTimeUnitString(*example.unit);
  }
  for (const CaseRows& rows : cases) {
    for (const ListedRow& row : rows) {
      appendUnique(row.isBaseline ? columnVariants_ : lineVariants_, row.variant);
    }
  }
  figures_ = chooseFigures(example, !columnVariants_.empty() && !lineVariants_.empty());
  // A filter can leave a case with baselines alone, which then need lines.
  const auto hasOnlyBaselines = [](const CaseRows& rows) {
    return allOf(rows, std::mem_fn(&ListedRow::isBaseline));
  };
  if (columnVariants_.size() > kMostBaselineColumns || anyOf(cases, hasOnlyBaselines)) {
    lineVariants_ = unionOf(lineVariants_, std::exchange(columnVariants_, {}));
  }
  columns_.emplace(chooseColumns(cases), screen.columns() - kMargin);
}

std::vector<CaseTable::Figure> CaseTable::chooseFigures(const ListedRow& example,
                                                        bool hasBaseline) const {
  const bool isModel = !options_.training.models.empty();
  std::vector<Figure> figures;
  if (hasBaseline || (isModel && contains(lineVariants_, "Eager") && lineVariants_.size() > 1)) {
    figures = {{{"Speed-up"}, speedupCell}, {{"Interval", 9, Need::Important}, intervalCell}};
  }
  if (!isModel && !options_.overheads) {
    figures.push_back({{"Roofline", 0, Need::Useful},
                       [](const Outcome& outcome) { return fixed(outcome.roofline, 2); }});
  }
  if (example.multipliesMatrices && !options_.overheads) {
    figures.push_back({{"TFLOP/s", 0, Need::Extra}, [](const Outcome& outcome) {
                         const double rate = outcome.first->flops / outcome.seconds / 1e12;
                         return rate < 1 ? fixed(rate, 3) : spellNumber(rate);
                       }});
  } else if (!options_.overheads) {
    figures.push_back({{"GB/s", 0, Need::Extra}, [](const Outcome& outcome) {
                         const double rate =
                             static_cast<double>(outcome.first->bytes) / outcome.seconds / 1e9;
                         return rate < 1 ? fixed(rate, 2) : spellNumber(rate);
                       }});
  }
  if (isModel) {
    figures.push_back({{"Memory", 8, Need::Extra},
                       [](const Outcome& outcome) { return spellSize(outcome.first->peakBytes); }});
    figures.push_back({{"Compile", kTimeWidth, Need::Extra}, secondsIn("compile_seconds")});
    figures.push_back({{"Warm-up", kTimeWidth, Need::Extra}, secondsIn("warmup_seconds")});
  } else {
    figures.push_back(
        {{"Schedule", 10, Need::Extra, /*alignsLeft=*/true, /*takesRest=*/true}, labelCell});
  }
  return figures;
}

// The order is: arguments, size, variant, time, the baselines' times, and the figures. printLine()
// follows it.
std::vector<Column> CaseTable::chooseColumns(const std::vector<CaseRows>& cases) const {
  const ListedRow& example = cases[0][0];
  std::vector<Column> columns;
  for (size_t i = 0; i < example.shape.size(); ++i) {
    const auto digits =
        mapped(cases, [&](const CaseRows& rows) { return widthOf(concat(rows[0].shape[i])); });
    columns.push_back(
        {example.axes.empty() ? concat("arg", i + 1) : example.axes[i], std::ranges::max(digits)});
  }
  if (options_.training.models.empty() && !options_.overheads) {
    columns.push_back({"Size", 8, Need::Useful});
  }
  const int timeWidth = kTimeWidth + (timeUnit_.empty() ? 0 : 3);
  if (lineVariants_.size() > 1) {
    columns.push_back({"Row", std::ranges::max(mapped(lineVariants_, widthOf)), Need::Essential,
                       /*alignsLeft=*/true});
  }
  columns.push_back({lineVariants_.size() > 1 ? "Time" : lineVariants_[0], timeWidth});
  for (const std::string& baseline : columnVariants_) {
    columns.push_back({baseline, timeWidth});
  }
  std::ranges::transform(figures_, std::back_inserter(columns), &Figure::column);
  return columns;
}

std::string CaseTable::timeCell(const CaseRows& rows, const std::string& variant,
                                const Ledger& ledger) const {
  const auto row = std::ranges::find(rows, variant, &ListedRow::variant);
  if (row == rows.end()) {
    return "-";
  }
  const auto* repetitions = ledger.measurements(row->name);
  return repetitions != nullptr        ? spellTime(medianSeconds(*repetitions), timeUnit_)
         : ledger.hasFailed(row->name) ? "FAILED"
                                       : "-";
}

void CaseTable::printLine(const CaseRows& rows, const ListedRow& row, bool isFirst,
                          const Ledger& ledger) const {
  auto cells = mapped(row.shape, [&](int64_t size) { return isFirst ? concat(size) : ""; });
  int64_t bytes = 0;
  bool isDoubtful = false;
  bool hasFailure = false;
  for (const ListedRow& other : rows) {
    const bool isShown = &other == &row || contains(columnVariants_, other.variant);
    hasFailure |= isShown && ledger.hasFailed(other.name);
    if (const auto* repetitions = ledger.measurements(other.name)) {
      bytes = repetitions->front().bytes;
      isDoubtful |= isShown && isDisturbed(*repetitions);
    }
  }
  if (options_.training.models.empty() && !options_.overheads) {
    cells.push_back(isFirst && bytes > 0 ? spellSize(bytes) : "");
  }
  if (lineVariants_.size() > 1) {
    cells.push_back(row.variant);
  }
  for (const std::string& variant : unionOf({row.variant}, columnVariants_)) {
    cells.push_back(timeCell(rows, variant, ledger));
  }
  const std::optional<Outcome> outcome = outcomeOf(row.name, ledger);
  for (const Figure& figure : figures_) {
    cells.push_back(outcome ? figure.cell(*outcome) : "");
  }
  screen_.line((isDoubtful ? "! " : "  ") + columns_->line(cells), hasFailure   ? Tone::Failure
                                                                   : isDoubtful ? Tone::Doubt
                                                                                : Tone::Plain);
}

// Describes the samples of all repetitions together, for --statistics.
void CaseTable::printStatistics(const ListedRow& row, const Ledger& ledger) const {
  const auto* repetitions = ledger.measurements(row.name);
  if (repetitions == nullptr) {
    return;
  }
  std::vector<double> times;
  for (const Measurement& each : *repetitions) {
    times.insert(times.end(), each.time.times.begin(), each.time.times.end());
  }
  const Distribution spread = distributionOf(times);
  const auto time = [&](double seconds) { return spellTime(seconds, timeUnit_); };
  screen_.paragraph(2 * kMargin,
                    concat(row.variant, ": ", counted(times.size(), "sample"), " from ",
                           time(spread.least), " to ", time(spread.most), ", mean ",
                           time(spread.mean), ", deviation ", time(spread.deviation)),
                    kMargin);
}

void CaseTable::print(const CaseRows& rows, const Ledger& ledger) {
  if (printedCases_++ % kCasesPerHeading == 0) {
    screen_.section(rows[0].family + (printedCases_ > 1 ? ", continued" : ""));
    screen_.line(std::string(kMargin, ' ') + columns_->heading());
  }
  bool isFirst = true;
  for (const ListedRow& row : rows) {
    if (contains(lineVariants_, row.variant)) {
      printLine(rows, row, std::exchange(isFirst, false), ledger);
    }
  }
  for (size_t i = 0; options_.statistics && i < rows.size(); ++i) {
    printStatistics(rows[i], ledger);
  }
}

}  // namespace nvfuser_bench
