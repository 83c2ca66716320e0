#include "utils/console/reasons.h"

#include <regex>

#include "base/text.h"
#include "utils/console/units.h"
#include "utils/options/values.h"
#include "utils/report/outcome.h"

namespace nvfuser_bench {

namespace {

// A longer list gives only the number of cases in each family.
constexpr size_t kMostShapes = 12;
constexpr size_t kMostFailedNames = 4;

struct Remark {
  const ListedRow* row;
  std::string reason;
};

// Splits `items` into groups with equal keys, in the order in which the keys first appear.
template <class T, class Key>
std::vector<std::vector<T>> groupedBy(const std::vector<T>& items, Key keyOf) {
  std::map<std::string, size_t> positions;
  std::vector<std::vector<T>> groups;
  for (const T& item : items) {
    const auto [entry, isNew] = positions.emplace(keyOf(item), groups.size());
    (isNew ? groups.emplace_back() : groups[entry->second]).push_back(item);
  }
  return groups;
}

// Reasons that differ only in their figures are one reason.
std::string withoutFigures(const Remark& remark) {
  static const std::regex kFigure(R"(\d[\d.]*(e[-+]\d+)?( ?[KMGTPE]iB)?)");
  return std::regex_replace(remark.reason, kFigure, "#");
}

// Returns the value of the flag that the reason recommends, or 0 if it recommends none.
int64_t recommendedLimit(const Remark& remark) {
  static const std::regex kAdvice(R"(--max_\w+=(\d+([MG]iB)?) brings it back$)");
  std::smatch match;
  return std::regex_search(remark.reason, match, kAdvice) ? parseBytes(match[1]) : 0;
}

std::string describeCases(const std::vector<Remark>& family, bool givesShapes) {
  const auto shapes =
      unionOf({}, mapped(family, [](const Remark& each) { return join(each.row->shape, "x"); }));
  return concat(family[0].row->family, " (",
                givesShapes ? join(shapes, ", ") : concat(shapes.size()), ')');
}

void printRemarks(const std::string& title, const std::vector<Remark>& remarks,
                  const Screen& screen) {
  if (!remarks.empty()) {
    screen.section(title);
  }
  for (const std::vector<Remark>& group : groupedBy(remarks, withoutFigures)) {
    const auto caseOf = [](const Remark& each) {
      return each.row->family + '/' + join(each.row->shape, "/");
    };
    const size_t cases = groupedBy(group, caseOf).size();
    // The limit that brings back the largest case brings back all of them.
    const Remark& shown = *std::ranges::max_element(group, {}, recommendedLimit);
    const bool differ =
        anyOf(group, [&](const Remark& each) { return each.reason != shown.reason; });
    const char* which = !differ || cases == 1         ? ": "
                        : recommendedLimit(shown) > 0 ? ". The largest: "
                                                      : ". The first: ";
    screen.paragraph(2, concat(counted(cases, "case"), which, shown.reason), 2);
    const auto families = groupedBy(group, [](const Remark& each) { return each.row->family; });
    screen.paragraph(4, join(families, ", ", [&](const auto& family) {
                       return describeCases(family, cases <= kMostShapes);
                     }));
  }
}

}  // namespace

void printCautions(const std::vector<ListedRow>& rows, const Ledger& ledger, bool expectsGate,
                   const Screen& screen) {
  std::vector<Remark> disturbances;
  std::vector<Remark> cautions;
  for (const ListedRow& row : rows) {
    const std::optional<Outcome> outcome = outcomeOf(row.name, ledger);
    if (!outcome) {
      continue;
    }
    if (!outcome->disturbance.empty()) {
      disturbances.push_back({&row, outcome->disturbance});
    }
    const std::string& label = outcome->first->label;
    if (label.ends_with("(inaccurate)")) {
      cautions.push_back(
          {&row, row.variant + " is past the check's tolerance, and was timed all the same"});
    }
    if (const size_t start = label.find("attention is not tiled"); start != std::string::npos) {
      const size_t end = std::min(label.find(") (", start), label.size() - 1);
      cautions.push_back({&row, label.substr(start, end - start)});
    }
    if (anyOf(*ledger.measurements(row.name),
              [](const Measurement& each) { return each.time.throttled; })) {
      cautions.push_back({&row, "the GPU throttled its clock"});
    }
    if (expectsGate && !outcome->first->gated) {
      cautions.push_back({&row, "a call could not be gated, so the times include launch latency"});
    }
  }
  printRemarks("Disturbed (!): run these again on a quiet machine", disturbances, screen);
  printRemarks("Cautions", cautions, screen);
}

void printLeftOut(const std::vector<ListedRow>& rows, const Ledger& ledger, const Screen& screen) {
  std::vector<Remark> remarks;
  size_t interrupted = 0;
  for (const UntimedRow& skipped : ledger.skipped()) {
    const auto row = std::ranges::find(rows, skipped.name, &ListedRow::name);
    if (skipped.reason == kInterrupted) {
      ++interrupted;
    } else if (row != rows.end()) {  // A row's profile can be skipped too.
      remarks.push_back({&*row, skipped.reason});
    }
  }
  printRemarks("Left out", remarks, screen);
  if (interrupted > 0) {
    screen.section(concat("Interrupted with ", counted(interrupted, "row"),
                          " still to run; --resume runs them."),
                   Tone::Doubt);
  }
}

void printFailures(const Ledger& ledger, const Screen& screen) {
  if (!ledger.failures().empty()) {
    screen.section("FAILED: " + counted(ledger.failures().size(), "row"), Tone::Failure);
  }
  for (const auto& group : groupedBy(ledger.failures(), std::mem_fn(&UntimedRow::reason))) {
    for (size_t i = 0; i < std::min(group.size(), kMostFailedNames); ++i) {
      const std::string& name = group[i].name;
      screen.paragraph(
          2, name.substr(0, name.size() - (name.ends_with(kManualTime) ? kManualTime.size() : 0)));
    }
    if (group.size() > kMostFailedNames) {
      screen.paragraph(2, concat("and ", group.size() - kMostFailedNames, " more"));
    }
    for (const std::string& line : split(group[0].reason, '\n')) {
      screen.paragraph(4, line);
    }
  }
}

}  // namespace nvfuser_bench
