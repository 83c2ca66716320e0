// What a run prints on a terminal, in place of Google Benchmark's rows and the closing tables.
#pragma once

#include "utils/console/case_table.h"
#include "utils/devices/device.h"

namespace nvfuser_bench {

class Console {
 public:
  // `rows` are those that will run, with the rows of a case and the cases of a family together.
  Console(const Screen& screen, const Options& options, const Ledger& ledger,
          const std::vector<ListedRow>& rows);
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;

  void printHeader(const Context& context) const;

  // Prints the cases that have finished since the last call. A case waits for those before it, so
  // that random interleaving does not shuffle the tables.
  void printFinishedCases();

  // `selected` also has the rows that never ran. `notes` is further text, which is wrapped to fit.
  void printClosing(const std::vector<ListedRow>& selected, const std::string& notes,
                    bool onCuda) const;

 private:
  std::string describeSettings(const std::map<std::string, std::string>& context) const;

  Screen screen_;
  const Options& options_;
  const Ledger& ledger_;
  std::vector<std::vector<CaseRows>> families_;
  size_t nextFamily_ = 0;
  size_t nextCase_ = 0;
  std::optional<CaseTable> table_;
};

}  // namespace nvfuser_bench
