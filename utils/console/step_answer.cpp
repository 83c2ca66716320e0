#include "utils/console/step_answer.h"

#include "base/terminal.h"
#include "base/text.h"
#include "utils/console/columns.h"
#include "utils/console/units.h"

namespace nvfuser_bench {

namespace {

constexpr size_t kMostRegionsShown = 12;
constexpr size_t kMostReasonsShown = 5;

std::string spellShare(double part, double whole) { return fixed(100 * part / whole, 1) + '%'; }

std::string spellSaving(double seconds) {
  return concat(seconds < 0 ? "-" : "", spellTime(std::abs(seconds)));
}

std::vector<RegionTime> regionsWhere(const StepEstimate& step,
                                     const std::function<bool(const RegionEntry&)>& counts) {
  std::vector<RegionTime> regions = step.regions;
  std::erase_if(regions, [&](const RegionTime& region) { return !counts(*region.entry); });
  return regions;
}

void printRanking(const std::string& title, const std::vector<RegionTime>& regions, double whole,
                  const Screen& screen) {
  if (regions.empty()) {
    return;
  }
  const size_t shown = std::min(regions.size(), kMostRegionsShown);
  int nameWidth = 0;
  for (size_t i = 0; i < shown; ++i) {
    nameWidth = std::max(nameWidth, widthOf(regions[i].entry->region));
  }
  using enum Column::Need;
  const Columns columns({{"Region", nameWidth, Essential, /*alignsLeft=*/true},
                         {"Calls"},
                         {"Share", 6},
                         {"Speed-up"},
                         {"Roofline"},
                         {"Saves", 8},
                         {"Modules", 12, Important, /*alignsLeft=*/true, /*takesRest=*/true}},
                        screen.columns() - 2);
  screen.section(title);
  screen.line("  " + columns.heading());
  double restSaved = 0;
  for (size_t i = 0; i < regions.size(); ++i) {
    const auto& [entry, eager, compiled, floor] = regions[i];
    if (i >= shown) {
      restSaved += eager - compiled;
      continue;
    }
    const auto modules = join(entry->modules, ", ", [](const std::string& module) {
      return module.empty() ? "(the model)" : module;
    });
    screen.line(
        "  " + columns.line({entry->region, concat(entry->calls), spellShare(eager, whole),
                             floor > 0 ? spellRatio(eager / compiled) : "-",
                             floor > 0 ? fixed(floor / compiled, 2) : "-",
                             floor > 0 ? spellSaving(eager - compiled) : "-", printable(modules)}));
  }
  if (regions.size() > shown) {
    screen.line(concat("  And ", regions.size() - shown, " more, which save ",
                       spellSaving(restSaved), ". The report lists all."));
  }
}

void printTotals(const StepEstimate& step, double whole, const Screen& screen) {
  using enum Column::Need;
  const Columns columns({{"", 24, Essential, /*alignsLeft=*/true}, {"Step", 8}, {"Speed-up"}},
                        screen.columns() - 2);
  screen.section(concat("Predicted step of ", step.workload));
  screen.line("  " + columns.heading());
  screen.line("  " + columns.line({"Eager", spellTime(whole), ""}));
  double left = whole;
  for (const auto& [gain, title] : {std::pair(RegionEntry::kFusion, "With the fusions"),
                                    {RegionEntry::kAttention, "and our attention"},
                                    {RegionEntry::kMatrixKernel, "and our matrix kernel"}}) {
    const RegionTime part = step.total([&](const auto& entry) { return entry.gain == gain; });
    if (part.eager > 0) {
      left -= part.saved();
      screen.line("  " + columns.line({title, spellTime(left), spellRatio(whole / left)}));
    }
  }
}

void printUnfused(const StepEstimate& step, double whole, const Screen& screen) {
  const auto isUnsupported = [](const RegionEntry& entry) { return entry.kind == "unsupported"; };
  const double library =
      step.total([](const auto& entry) { return entry.kind == "library"; }).eager;
  screen.paragraph(2, concat("Left to the library: ", spellShare(library, whole),
                             " of the eager step. Unsupported: ",
                             spellShare(step.total(isUnsupported).eager, whole), '.'));
  const std::vector<RegionTime> regions = regionsWhere(step, isUnsupported);
  for (size_t i = 0; i < std::min(regions.size(), kMostReasonsShown); ++i) {
    screen.paragraph(4, concat(spellShare(regions[i].eager, whole), ' ', regions[i].entry->reason),
                     5);
  }
  if (regions.size() > kMostReasonsShown) {
    screen.paragraph(4, concat("And ", regions.size() - kMostReasonsShown, " shorter ones."));
  }
}

void printAnswer(const StepEstimate& step, const Screen& screen) {
  const double whole = step.total([](const RegionEntry& /*entry*/) { return true; }).eager;
  if (whole <= 0) {
    return;
  }
  const auto fuses = [](const RegionEntry& entry) {
    return entry.gain == RegionEntry::kFusion || entry.gain == RegionEntry::kAttention;
  };
  const auto multiplies = [](const auto& entry) {
    return entry.gain == RegionEntry::kMatrixKernel;
  };
  printRanking(concat("Fusions of ", step.workload, ", by the time saved in a step"),
               regionsWhere(step, fuses), whole, screen);
  printRanking("Plain products, where the gain is a better matrix kernel and no fusion",
               regionsWhere(step, multiplies), whole, screen);
  printTotals(step, whole, screen);
  printUnfused(step, whole, screen);
  if (step.untimedRows > 0) {
    screen.paragraph(2, concat("This is only a part of the step: ", step.untimedRows, " of its ",
                               step.rows, " rows have no time."));
  }
}

}  // namespace

void printStepAnswers(const std::vector<RegionEntry>& entries, const Ledger& ledger,
                      const EarlierRun& earlier, const Screen& screen) {
  for (const StepEstimate& step : estimateSteps(entries, ledger, earlier)) {
    printAnswer(step, screen);
  }
}

}  // namespace nvfuser_bench
