// Reads the result file that --resume continues.
#pragma once

#include <filesystem>
#include <map>
#include <set>

#include "utils/devices/device.h"

namespace nvfuser_bench {

// The indentation of an entry within a section of the file, as Google Benchmark writes it.
constexpr int kEntryMargin = 4;

struct EarlierRun {
  // These five hold the file's entries as JSON text, ready to be written again.
  std::vector<std::string> benchmarks;
  std::vector<std::string> failures;
  std::vector<std::string> samples;
  std::map<std::string, std::string> skipped;  // By row name.
  std::map<std::string, std::string> axes;

  std::set<std::string> finished;  // The rows that have a time, or failed.
  // The rows that were timed without the gate. The rest of their case must be too.
  std::set<std::string> ungated;
};

// Returns an empty run if there is no such file yet. Refuses a file that was written by another
// build, on another device or with other settings.
EarlierRun readEarlierRun(const std::filesystem::path& path, const Context& context);

}  // namespace nvfuser_bench
