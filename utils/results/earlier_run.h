// Reads the result file that --resume continues.
#pragma once

#include <filesystem>
#include <map>
#include <set>

#include "base/algorithms.h"
#include "utils/devices/device.h"

namespace nvfuser_bench {

// The indentation of an entry within a section of the file, as Google Benchmark writes it.
constexpr int kEntryMargin = 4;

struct EarlierRun {
  struct Entry {
    std::string row;  // For a profiled operator, this is the row that it belongs to.
    std::string json;
  };

  // These five hold the file's entries as JSON text, ready to be written again.
  std::vector<Entry> benchmarks;
  std::vector<Entry> failures;
  std::vector<Entry> samples;
  std::map<std::string, std::string> skipped;  // By row name.
  std::map<std::string, std::string> axes;

  // A kept row's time and roofline in each repetition, or else their medians.
  struct Figures {
    std::vector<double> seconds;
    std::vector<double> rooflines;
  };
  std::map<std::string, Figures> figures;

  std::set<std::string> timed;
  std::set<std::string> failed;

  bool isFinished(const std::string& row) const {
    return timed.contains(row) || failed.contains(row);
  }
  size_t finishedRows() const { return timed.size() + failed.size(); }

  // Removes the rows that need not run from a group that is timed together. A speed-up needs both
  // of its rows in the same rounds, so if any row is still to run, those with a time run again.
  template <class Row, class NameOf>
  void dropFinished(std::vector<Row>& group, NameOf nameOf) const {
    const bool isWhole = allOf(group, [&](const Row& row) { return isFinished(nameOf(row)); });
    std::erase_if(group, [&](const Row& row) { return isWhole || failed.contains(nameOf(row)); });
  }

  // Drops the entries of rows that are about to be timed again.
  void forget(const std::set<std::string>& rows);
};

// Returns an empty run if there is no such file yet. Refuses a file that was written by another
// build, on another device or with other settings.
EarlierRun readEarlierRun(const std::filesystem::path& path, const Context& context);

}  // namespace nvfuser_bench
