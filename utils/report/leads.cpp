#include "utils/report/leads.h"

#include "base/text.h"
#include "utils/report/outcome.h"

namespace nvfuser_bench {

namespace {

struct Leads {
  std::string title;
  std::vector<Speedup> cases{};

  // A disturbed case counts for nothing, but its family still gets a line.
  void add(const Outcome& outcome) {
    if (outcome.disturbance.empty()) {
      cases.push_back(outcome.lead.value());
    }
  }

  Line line(const std::vector<ListedRow>& rows) const {
    if (cases.empty()) {
      return {title, "0", "-", "-", "-", "-"};
    }
    const auto ratios = mapped(cases, std::mem_fn(&Speedup::ratio));
    const Speedup least = std::ranges::min(cases, {}, &Speedup::ratio);
    const ListedRow& rival = *std::ranges::find(rows, least.baseline, &ListedRow::name);
    return {title,
            concat(cases.size()),
            spellMean(ratios, "x"),
            concat(std::ranges::count_if(ratios, [](double ratio) { return ratio < 1; })),
            fixed(least.ratio, 2) + 'x',
            concat(rival.variant, " at ", join(rival.shape, "/"))};
  }
};

}  // namespace

std::vector<Line> tableOfLeads(const std::vector<ListedRow>& rows, const Ledger& ledger) {
  if (!anyOf(rows, [&](const ListedRow& row) {
        return row.isPeer && ledger.measurements(row.name) != nullptr;
      })) {
    return {};
  }
  std::vector<Leads> families;
  Leads allFused{"All fused rows"};
  for (const ListedRow& row : rows) {
    const std::optional<Outcome> outcome = outcomeOf(row.name, ledger);
    if (!outcome || !outcome->lead) {
      continue;
    }
    const auto found = std::ranges::find(families, row.title(), &Leads::title);
    (found == families.end() ? families.emplace_back(Leads{row.title()}) : *found).add(*outcome);
    if (row.variant == kFusedVariant) {
      allFused.add(*outcome);
    }
  }
  if (families.empty()) {
    return {};
  }
  if (families.size() > 1 && !allFused.cases.empty()) {
    families.push_back(allFused);
  }
  std::vector<Line> table{{"Family", "Cases", "Lead", "Behind", "Least", "Against"}};
  for (const Leads& family : families) {
    table.push_back(family.line(rows));
  }
  return table;
}

void printLeads(const std::vector<ListedRow>& rows, const Ledger& ledger, std::ostream& out) {
  if (const std::vector<Line> table = tableOfLeads(rows, ledger); !table.empty()) {
    out << '\n' << kLeadsHeading << ":\n";
    printTable(table, out);
  }
}

}  // namespace nvfuser_bench
