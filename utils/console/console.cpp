#include "utils/console/console.h"

#include "base/terminal.h"
#include "base/text.h"
#include "utils/console/reasons.h"
#include "utils/console/units.h"
#include "utils/console/verdict.h"

namespace nvfuser_bench {

Console::Console(const Screen& screen, const Options& options, const Ledger& ledger,
                 const std::vector<ListedRow>& rows)
    : screen_(screen), options_(options), ledger_(ledger) {
  const ListedRow* last = nullptr;
  for (const ListedRow& row : rows) {
    if (last == nullptr || last->family != row.family) {
      families_.emplace_back(1);
    } else if (last->shape != row.shape) {
      families_.back().emplace_back();
    }
    families_.back().back().push_back(row);
    last = &row;
  }
}

std::string Console::describeSettings(const std::map<std::string, std::string>& context) const {
  size_t cases = 0;
  for (const auto& family : families_) {
    cases += family.size();
  }
  std::vector<std::string> parts{
      counted(cases, "case"),
      options_.shard ? "shard " + context.at("shard") : "",
      options_.verify && !options_.overheads ? "results checked" : "results NOT checked",
      context.at("cache") + " caches",
      options_.repetitions > 1 ? concat("medians of ", options_.repetitions, " repetitions") : "",
      options_.dryRun ? "dry run" : "",
      options_.autotune ? "autotuned" : "",
      options_.profile.nvtx ? "profiled" : ""};
  std::erase(parts, "");
  return join(parts, ", ");
}

void Console::printHeader(const Context& context) const {
  const std::map<std::string, std::string> facts(context.begin(), context.end());
  const auto line = [&](const std::string& text, Tone tone) {
    screen_.line(cut(text, screen_.columns()), tone);
  };
  line(concat(facts.at("device_name"), ", ", counted(std::stoul(facts.at("threads")), "thread"),
              ", LibTorch ", facts.at("libtorch_version")),
       Tone::Heading);
  line(describeSettings(facts), Tone::Plain);
  line(options_.overheads
           ? "HostCall is the host's time for a call. Compile is the time for one kernel."
       : options_.training.models.empty()
           ? "Fused is this project's compiler, not NVIDIA's nvFuser. Intervals are 95%."
           : "Times are for one training step. Speed-ups are over Eager, with 95% intervals.",
       Tone::Plain);
}

void Console::printFinishedCases() {
  const auto isOver = [&](const ListedRow& row) {
    const auto* repetitions = ledger_.measurements(row.name);
    return repetitions != nullptr ? std::ssize(*repetitions) >= options_.repetitions
                                  : ledger_.isDropped(row.name);
  };
  const auto hasRun = [&](const ListedRow& row) {
    return ledger_.measurements(row.name) != nullptr || ledger_.hasFailed(row.name);
  };
  while (nextFamily_ < families_.size() && allOf(families_[nextFamily_][nextCase_], isOver)) {
    const std::vector<CaseRows>& cases = families_[nextFamily_];
    if (nextCase_ == 0) {
      table_.emplace(cases, options_, screen_);
    }
    if (anyOf(cases[nextCase_], hasRun)) {
      table_->print(cases[nextCase_], ledger_);
    }
    nextCase_ = (nextCase_ + 1) % cases.size();
    nextFamily_ += nextCase_ == 0 ? 1 : 0;
  }
}

void Console::printClosing(const std::vector<ListedRow>& selected, const std::string& notes,
                           bool onCuda) const {
  const bool timesOperators = options_.training.models.empty() && !options_.overheads;
  if (timesOperators && options_.workloads.empty()) {  // Each region has a single case.
    printFamilyMeans(selected, ledger_, screen_);
  }
  if (timesOperators) {
    printLosses(selected, ledger_, screen_);
  }
  printLeads(selected, ledger_, screen_);
  std::istringstream lines(notes);
  for (std::string line; std::getline(lines, line);) {
    const auto indent = static_cast<int>(std::min(line.find_first_not_of(' '), line.size()));
    screen_.paragraph(indent, line, 2);
  }
  printCautions(selected, ledger_, onCuda && timesOperators && !options_.profile.once, screen_);
  printLeftOut(selected, ledger_, screen_);
  printFailures(ledger_, screen_);
}

}  // namespace nvfuser_bench
