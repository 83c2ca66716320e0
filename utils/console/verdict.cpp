#include "utils/console/verdict.h"

#include "base/terminal.h"
#include "base/text.h"
#include "utils/console/columns.h"
#include "utils/console/units.h"
#include "utils/report/leads.h"
#include "utils/report/outcome.h"

namespace nvfuser_bench {

namespace {

constexpr size_t kMostLosses = 10;

std::string namedArguments(const ListedRow& row) {
  std::vector<std::string> arguments(row.shape.size());
  for (size_t i = 0; i < row.shape.size(); ++i) {
    arguments[i] = concat(row.axes.empty() ? "" : row.axes[i] + '=', row.shape[i]);
  }
  return join(arguments, " ");
}

using TitledMeans = std::pair<std::string, Means>;

std::vector<TitledMeans> meansOfFamilies(const std::vector<ListedRow>& rows, const Ledger& ledger) {
  std::vector<TitledMeans> families;
  Means allFused;
  std::set<std::string> fusedFamilies;
  for (const ListedRow& row : rows) {
    const std::optional<Outcome> outcome = outcomeOf(row.name, ledger);
    if (!outcome || row.isBaseline) {
      continue;
    }
    const auto found = std::ranges::find(families, row.title(), &TitledMeans::first);
    (found == families.end() ? families.emplace_back(row.title(), Means()) : *found)
        .second.add(*outcome);
    if (row.variant == kFusedVariant) {
      allFused.add(*outcome);
      fusedFamilies.insert(row.family);
    }
  }
  if (fusedFamilies.size() > 1) {
    families.emplace_back("All fused rows", allFused);
  }
  return families;
}

}  // namespace

void printFamilyMeans(const std::vector<ListedRow>& rows, const Ledger& ledger,
                      const Screen& screen) {
  const std::vector<TitledMeans> families = meansOfFamilies(rows, ledger);
  if (families.empty()) {
    return;
  }
  const auto widths = mapped(families, [](const TitledMeans& each) { return widthOf(each.first); });
  const bool anyIsDisturbed =
      anyOf(families, [](const TitledMeans& each) { return each.second.disturbed > 0; });
  const Columns columns(
      {{"Family", std::ranges::max(widths), Column::Need::Essential, /*alignsLeft=*/true},
       {"Large", 0},
       {"Speed-up"},
       {"Roofline", 0, Column::Need::Useful},
       {"Small", 0},
       {"Speed-up"},
       {anyIsDisturbed ? "!" : "", anyIsDisturbed ? 3 : 0}},
      screen.columns() - 2);
  screen.section(concat("Geometric means of large cases (", kLargeCaseBytes / kMiB,
                        " MiB and more) and of small ones"));
  screen.line("  " + columns.heading());
  size_t disturbed = 0;
  for (const auto& [title, means] : families) {
    screen.line(
        "  " +
        columns.line({title, concat(means.large.rooflines.size()),
                      spellMean(means.large.speedups, "x"), spellMean(means.large.rooflines),
                      concat(means.small.rooflines.size()), spellMean(means.small.speedups, "x"),
                      means.disturbed > 0 ? concat(means.disturbed) : ""}));
  }
  for (const ListedRow& row : rows) {
    const auto* repetitions = ledger.measurements(row.name);
    disturbed += !row.isBaseline && repetitions != nullptr && isDisturbed(*repetitions) ? 1 : 0;
  }
  if (disturbed > 0) {
    screen.paragraph(2, concat("The means leave out ", counted(disturbed, "disturbed row"),
                               ", counted under !."));
  }
}

void printLeads(const std::vector<ListedRow>& rows, const Ledger& ledger, const Screen& screen) {
  const std::vector<Line> table = tableOfLeads(rows, ledger);
  if (table.empty()) {
    return;
  }
  std::vector<Column> columns;
  for (size_t i = 0; i < table[0].size(); ++i) {
    const bool isLast = i + 1 == table[0].size();
    const auto widths = mapped(table, [&](const Line& line) { return widthOf(line[i]); });
    columns.push_back({table[0][i], std::ranges::max(widths),
                       isLast ? Column::Need::Useful : Column::Need::Essential,
                       /*alignsLeft=*/i == 0 || isLast});
  }
  const Columns layout(columns, screen.columns() - 2);
  screen.section(kLeadsHeading);
  screen.line("  " + layout.heading());
  for (size_t i = 1; i < table.size(); ++i) {
    screen.line("  " + layout.line(table[i]));
  }
}

void printLosses(const std::vector<ListedRow>& rows, const Ledger& ledger, const Screen& screen) {
  std::vector<std::pair<const ListedRow*, Speedup>> losses;
  size_t judged = 0;
  size_t doubtful = 0;
  for (const ListedRow& row : rows) {
    const std::optional<Outcome> outcome = outcomeOf(row.name, ledger);
    if (row.isBaseline || row.isPeer || !outcome || !outcome->speedup ||
        !outcome->disturbance.empty()) {
      continue;
    }
    ++judged;
    if (outcome->speedup->high < 1) {
      losses.emplace_back(&row, *outcome->speedup);
    } else if (outcome->speedup->ratio < 1) {
      ++doubtful;
    }
  }
  if (judged == 0) {
    return;
  }
  screen.section(concat("Slower than a baseline: ", losses.empty() ? "none" : concat(losses.size()),
                        " of ", counted(judged, "row")));
  std::ranges::stable_sort(losses, {}, [](const auto& loss) { return loss.second.ratio; });
  for (size_t i = 0; i < std::min(losses.size(), kMostLosses); ++i) {
    const auto& [row, speedup] = losses[i];
    const auto baseline = std::ranges::find(rows, speedup.baseline, &ListedRow::name);
    screen.paragraph(
        2,
        concat(spellRatio(speedup.ratio), baseline == rows.end() ? "" : ' ' + baseline->variant,
               ": ", row->title(), ' ', namedArguments(*row)),
        6);
  }
  if (losses.size() > kMostLosses) {
    screen.paragraph(2, concat("And ", losses.size() - kMostLosses, " more, at ",
                               spellRatio(losses[kMostLosses].second.ratio), " or better."));
  }
  if (doubtful > 0) {
    screen.paragraph(2, concat("Not counted: ", counted(doubtful, "row"),
                               " below 1x whose interval reaches 1."));
  }
}

}  // namespace nvfuser_bench
