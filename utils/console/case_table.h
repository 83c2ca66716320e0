#pragma once

#include <functional>

#include "utils/console/columns.h"
#include "utils/console/screen.h"
#include "utils/report/outcome.h"
#include "utils/results/listed_row.h"

namespace nvfuser_bench {

using CaseRows = std::vector<ListedRow>;

// The table of one family in one type. A case has a line for its fused row and for each of the
// user's variants, with the baselines' times beside them.
class CaseTable {
 public:
  CaseTable(const std::vector<CaseRows>& cases, const Options& options, const Screen& screen);

  // Prints the heading too, before the first case and again before it would scroll away.
  void print(const CaseRows& rows, const Ledger& ledger);

 private:
  // A column whose cell comes from the outcome of the line's own row.
  struct Figure {
    Column column;
    std::function<std::string(const Outcome&)> cell;
  };

  std::vector<Figure> chooseFigures(const ListedRow& example, bool hasBaseline) const;
  std::vector<Column> chooseColumns(const std::vector<CaseRows>& cases) const;
  std::string timeCell(const CaseRows& rows, const std::string& variant,
                       const Ledger& ledger) const;
  void printLine(const CaseRows& rows, const ListedRow& row, bool isFirst,
                 const Ledger& ledger) const;
  void printStatistics(const ListedRow& row, const Ledger& ledger) const;

  const Options& options_;
  const Screen& screen_;
  std::string timeUnit_;
  std::vector<std::string> lineVariants_;    // The variants that have a line of their own.
  std::vector<std::string> columnVariants_;  // The baselines that have a column in place of one.
  std::vector<Figure> figures_;
  std::optional<Columns> columns_;
  int printedCases_ = 0;
};

}  // namespace nvfuser_bench
